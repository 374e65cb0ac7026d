#include "base/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/io/path.h"
#include "base/memory.h"
#include "base/numbers.h"

#define ACCESS_LIST "system.posix_acl_access"

enum {
	MAX_LINKS = 40,
	NEW_FILE_MODE = 0666,
};

// One byte, so that writing it cannot be torn.
static const struct str unfinished_mark = { "\0", 1 };

// The functions that return an int give 0 or an errno value.
int output_write_all(int fd, struct str bytes)
{
	while (bytes.len) {
		ssize_t written = write(fd, bytes.data, bytes.len);
		if (written >= 0)
			bytes = str_skip(bytes, (size_t)written);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

static int close_after(int fd, int failure)
{
	return close(fd) != 0 && !failure ? errno : failure;
}

// Unlike realpath(), this also follows a link to a file that does not exist yet.
static int follow_links(const char *path, char target[PATH_MAX])
{
	char link[PATH_MAX];

	if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
		return ENAMETOOLONG;
	for (int depth = 0; depth < MAX_LINKS; depth++) {
		ssize_t len = readlink(target, link, sizeof(link));
		if (len <= 0)
			return 0;
		size_t kept = link[0] == '/' ? 0 : path_folder(target).len;
		if (kept + (size_t)len >= PATH_MAX)
			return ENAMETOOLONG;
		memcpy(target + kept, link, (size_t)len);
		target[kept + (size_t)len] = '\0';
	}
	return ELOOP;
}

static bool name_locked_temporary(const char *target, char temporary[PATH_MAX])
{
	return snprintf(temporary, PATH_MAX, "%.*s" OUTPUT_TEMPORARY_PREFIX "%s",
	                (int)path_folder(target).len, target, path_name(target)) < PATH_MAX;
}

void output_delete_leftover(const char *path)
{
	char target[PATH_MAX], temporary[PATH_MAX];

	if (follow_links(path, target) == 0 && name_locked_temporary(target, temporary) &&
	    access(temporary, F_OK) == 0)
		unlink(temporary);
}

// Gives an unnamed file a name. Linux allows that without privilege only by way of /proc.
static int link_unnamed(int unnamed, const char *path)
{
	char name[sizeof("/proc/self/fd/2147483647")];

	snprintf(name, sizeof(name), "/proc/self/fd/%d", unnamed);
	return linkat(AT_FDCWD, name, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

// The new contents of a file. If `unnamed` is not negative, that file already holds the bytes, and
// linking it into the folder saves a copy.
struct contents {
	struct str bytes;
	int unnamed;
};

// Returns a descriptor, or -1. An unnamed file that cannot be linked, such as one from tmpfile(),
// is dropped from `contents`, so that its bytes are copied instead.
static int create(const char *path, struct contents *contents)
{
	if (contents->unnamed >= 0) {
		int fd = fcntl(contents->unnamed, F_DUPFD_CLOEXEC, 0);
		if (fd < 0 || link_unnamed(fd, path) == 0)
			return fd;
		close(fd);
		contents->unnamed = -1;
	}
	// Not mkstemp(): the umask must decide a new file's permissions.
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
}

static int create_beside(const char *target, enum output_sharing sharing, struct contents *contents,
                         char temporary[PATH_MAX], int *fd)
{
	for (unsigned attempt = 0;; attempt++) {
		if (snprintf(temporary, PATH_MAX, "%.*s" OUTPUT_TEMPORARY_PREFIX "%ld-%u",
		             (int)path_folder(target).len, target, (long)getpid(),
		             attempt) >= PATH_MAX)
			return ENAMETOOLONG;
		if (sharing == OUTPUT_LOCKED && attempt == 0 &&
		    !name_locked_temporary(target, temporary))
			return ENAMETOOLONG;
		if ((*fd = create(temporary, contents)) >= 0)
			return 0;
		if (errno != EEXIST)
			return errno;
	}
}

// With an access control list, the group's bits of the mode mean something else. So the new file
// must have the old one's list, or like it have none.
static bool copy_access_list(const char *target, int fd, char list[XATTR_SIZE_MAX])
{
	ssize_t size = getxattr(target, ACCESS_LIST, list, XATTR_SIZE_MAX);

	if (size >= 0)
		return fsetxattr(fd, ACCESS_LIST, list, (size_t)size, 0) == 0;
	if (errno == ENODATA)
		return fremovexattr(fd, ACCESS_LIST) == 0 || errno == ENODATA;
	return errno == ENOTSUP || errno == ENOSYS;
}

// Some file systems refuse or ignore these calls and give all files one owner and mode, so only the
// outcome counts.
static int copy_access(const char *target, const struct stat *old, int fd)
{
	AUTO_FREE char *list = malloc(XATTR_SIZE_MAX);
	struct stat now;

	if (!list)
		return ENOMEM;
	if (!copy_access_list(target, fd, list))
		return EPERM;
	fchmod(fd, old->st_mode & ALLPERMS);
	// Changing the owner clears the set-user-ID and set-group-ID bits.
	if (fchown(fd, old->st_uid, old->st_gid) == 0 && (old->st_mode & (S_ISUID | S_ISGID)))
		fchmod(fd, old->st_mode & ALLPERMS);
	bool is_kept = fstat(fd, &now) == 0 && now.st_uid == old->st_uid &&
	               now.st_gid == old->st_gid && now.st_mode == old->st_mode;
	return is_kept ? 0 : EPERM;
}

bool output_is_mount_point(const char *path)
{
#ifdef STATX_ATTR_MOUNT_ROOT
	struct statx status;

	return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
	       (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
#else
	(void)path;
	return false; // The rename will tell.
#endif
}

// A folder that is read-only or sticky, or a file that is a mount point.
static bool forbids_renaming(int failure)
{
	return failure == EACCES || failure == EPERM || failure == EROFS || failure == EBUSY ||
	       failure == EXDEV;
}

static int replace(const char *path, enum output_sharing sharing, const struct stat *old,
                   struct contents contents)
{
	char target[PATH_MAX], temporary[PATH_MAX];
	int failure, fd = -1;

	// The folder around a bind-mounted file may be on a disk with no room for a copy.
	if (old && output_is_mount_point(path))
		return EBUSY;
	if ((failure = follow_links(path, target)) ||
	    (failure = create_beside(target, sharing, &contents, temporary, &fd)))
		return failure;
	if (old)
		failure = copy_access(target, old, fd);
	if (!failure && contents.unnamed < 0)
		failure = output_write_all(fd, contents.bytes);
	// Without this, a power cut could leave an empty file in the place of the old one.
	if (!failure && old && fsync(fd) != 0)
		failure = errno;
	failure = close_after(fd, failure);
	if (!failure && rename(temporary, target) != 0)
		failure = errno;
	if (failure)
		unlink(temporary);
	return failure;
}

// Finds out before the old contents are touched whether the new ones fit.
static int reserve_room(int fd, size_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
		return EFBIG;
	if (size && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) != 0 &&
	    errno_is_full_disk(errno))
		return errno;
	return 0;
}

static int write_durably(int fd, size_t offset, struct str bytes)
{
	int failure = lseek(fd, (off_t)offset, SEEK_SET) < 0 ? errno : output_write_all(fd, bytes);

	return !failure && fsync(fd) != 0 ? errno : failure;
}

// The mark goes in first, and the true first byte last.
static int overwrite(int fd, struct str bytes)
{
	const struct str head = { bytes.data, (size_t)min_u64(bytes.len, unfinished_mark.len) };
	int failure;

	if ((failure = reserve_room(fd, bytes.len)) ||
	    (failure = write_durably(fd, 0, unfinished_mark)))
		return failure;
	if (ftruncate(fd, (off_t)bytes.len) != 0)
		return errno;
	if ((failure = write_durably(fd, head.len, str_skip(bytes, head.len))))
		return failure;
	return write_durably(fd, 0, head);
}

// An interruption waits until the file is whole, and no temporary one is left.
static sigset_t hold_interruptions(void)
{
	sigset_t held, previous;

	sigemptyset(&held);
	sigaddset(&held, SIGHUP);
	sigaddset(&held, SIGINT);
	sigaddset(&held, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &held, &previous);
	return previous;
}

static void release_interruptions(const sigset_t *previous)
{
	pthread_sigmask(SIG_SETMASK, previous, NULL);
}

struct pgokit_error *output_error(int failure, const char *path)
{
	if (failure == ENOMEM)
		return error_no_memory();
	return failure ? error_system(failure, "Could not write %s",
	                              strcmp(path, "-") == 0 ? "to standard output" : path)
	               : NULL;
}

static struct pgokit_error *try_replacing(const char *path, enum output_sharing sharing,
                                          struct contents contents, bool *is_replaced)
{
	AUTO(release_interruptions) sigset_t previous = hold_interruptions();
	struct stat old;
	bool exists = stat(path, &old) == 0;

	*is_replaced = false;
	if (exists && access(path, W_OK) != 0)
		return output_error(errno, path);
	int failure = replace(path, sharing, exists ? &old : NULL, contents);
	*is_replaced = !failure;
	return exists && forbids_renaming(failure) ? NULL : output_error(failure, path);
}

struct pgokit_error *output_replace(const char *path, enum output_sharing sharing, struct str bytes,
                                    bool *is_replaced)
{
	return try_replacing(path, sharing, (struct contents){ bytes, -1 }, is_replaced);
}

struct pgokit_error *output_overwrite(const char *path, struct str bytes)
{
	AUTO(release_interruptions) sigset_t previous = hold_interruptions();
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	return output_error(fd < 0 ? errno : close_after(fd, overwrite(fd, bytes)), path);
}

struct pgokit_error *output_write_regular(const char *path, enum output_sharing sharing,
                                          struct str bytes)
{
	bool is_replaced;
	struct pgokit_error *err = output_replace(path, sharing, bytes, &is_replaced);

	return err || is_replaced ? err : output_overwrite(path, bytes);
}

int output_open_unnamed(const char *path)
{
	char target[PATH_MAX];

	// The folder around a bind-mounted file may be on a disk with no room for a copy.
	if (output_is_mount_point(path) || follow_links(path, target) != 0)
		return -1;
	AUTO_FREE char *folder = path_join(path_folder(target), ".");
	return folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_FILE_MODE) : -1;
}

struct pgokit_error *output_write_from_unnamed(const char *path, int unnamed)
{
	struct stat status;
	bool is_replaced;

	if (fstat(unnamed, &status) != 0)
		return output_error(errno, path);
	// No other process can shorten a file without a name, so mapping it is safe. Its pages are
	// read only if it has to be copied.
	size_t size = (size_t)status.st_size;
	void *mapped = mmap(NULL, size, PROT_READ, MAP_SHARED, unnamed, 0);
	if (mapped == MAP_FAILED)
		return output_error(errno, path);
	const struct contents contents = { { mapped, size }, unnamed };
	struct pgokit_error *err = try_replacing(path, OUTPUT_UNLOCKED, contents, &is_replaced);
	if (!err && !is_replaced)
		err = output_overwrite(path, contents.bytes);
	munmap(mapped, size);
	return err;
}

bool output_is_unfinished(struct str contents)
{
	return contents.len && contents.data[0] == unfinished_mark.data[0];
}

// A descriptor's name stands for the open file, which renaming would not reach.
static bool is_written_directly(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 &&
	       (!S_ISREG(status.st_mode) || str_starts_with(str_from(path), "/dev/fd/") ||
	        str_starts_with(str_from(path), "/proc/") || strcmp(path, "/dev/stderr") == 0);
}

static bool is_standard_output(const char *path)
{
	return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

struct pgokit_error *output_open_direct(const char *path, int *fd)
{
	*fd = -1;
	if (is_standard_output(path))
		*fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (is_written_directly(path))
		*fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	else
		return NULL;
	return *fd < 0 ? output_error(errno, path) : NULL;
}

struct pgokit_error *output_write(const char *path, const struct buffer *contents)
{
	const struct str bytes = buffer_contents(contents);
	struct pgokit_error *err;
	int fd;

	if (contents->failed)
		return error_no_memory();
	if (is_standard_output(path))
		return output_error(output_write_all(STDOUT_FILENO, bytes), path);
	if ((err = output_open_direct(path, &fd)))
		return err;
	return fd < 0 ? output_write_regular(path, OUTPUT_UNLOCKED, bytes)
	              : output_error(close_after(fd, output_write_all(fd, bytes)), path);
}

bool output_is_temporary(const char *path)
{
	return str_starts_with(str_from(path_name(path)), OUTPUT_TEMPORARY_PREFIX);
}

bool output_is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	if (!a || !b)
		return false;
	if (stat(a, &first) != 0 || stat(b, &second) != 0)
		return strcmp(a, b) == 0;
	return S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

struct pgokit_error *output_check_writable(const char *path)
{
	if (!path || strcmp(path, "-") == 0 || access(path, W_OK) == 0)
		return NULL;
	if (errno == ENOENT) {
		AUTO_FREE char *folder = path_join(path_folder(path), ".");
		if (!folder)
			return error_no_memory();
		if (access(folder, W_OK) == 0)
			return NULL;
	}
	return output_error(errno, path);
}

struct pgokit_error *output_check_spares(const char *output, const char *input)
{
	if (!output || strcmp(output, "-") == 0 ||
	    !output_is_same_file(output, strcmp(input, "-") == 0 ? "/dev/stdin" : input))
		return NULL;
	return error_new(ERROR_USAGE, "%s: the output would replace the input", output);
}
