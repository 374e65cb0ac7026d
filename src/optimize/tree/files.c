#include "optimize/tree/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/output.h"
#include "base/io/path.h"
#include "base/numbers.h"
#include "process/signals.h"

enum {
	CHUNK_SIZE = 64 << 10,
	// The kernel copies this much at a time, so that a stop signal is noticed soon.
	KERNEL_CHUNK_SIZE = 16 << 20,
};

struct pgokit_error *error_if_stopped(void)
{
	return stop_signal_came() ? error_new(ERROR_SYSTEM, "stopped by a signal") : NULL;
}

static void close_descriptor(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

// Fills the chunk unless the file ends first, so that chunks do not depend on how reads are split.
static ssize_t read_chunk(int fd, char chunk[CHUNK_SIZE])
{
	size_t len = 0;

	while (len < CHUNK_SIZE) {
		ssize_t count = read(fd, chunk + len, CHUNK_SIZE - len);
		if (count == 0)
			break;
		if (count > 0)
			len += (size_t)count;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)len;
}

static struct pgokit_error *open_regular(const char *path, int *fd)
{
	struct stat status;

	// Without O_NONBLOCK, opening a FIFO would wait for a writer.
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (*fd < 0 || fstat(*fd, &status))
		return error_system(errno, "cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s is not a regular file", path);
	return NULL;
}

struct pgokit_error *file_hash_with_head(const char *path, uint64_t *out, struct file_head *head)
{
	AUTO(close_descriptor) int fd = -1;
	struct pgokit_error *err = open_regular(path, &fd);
	char chunk[CHUNK_SIZE];

	*out = 0;
	head->len = 0;
	while (!err) {
		ssize_t len = read_chunk(fd, chunk);
		if (len < 0)
			return error_system(errno, "cannot read %s", path);
		if (!head->len) {
			head->len = (size_t)min_u64((uint64_t)len, sizeof(head->bytes));
			memcpy(head->bytes, chunk, head->len);
		}
		*out = mix_u64(*out) ^ str_hash((struct str){ chunk, (size_t)len });
		if (len < CHUNK_SIZE)
			break;
		err = error_if_stopped();
	}
	return err;
}

struct pgokit_error *file_hash(const char *path, uint64_t *out)
{
	struct file_head head;

	return file_hash_with_head(path, out, &head);
}

// Returns false, with errno set, on failure.
static bool copy_contents(int from, int to)
{
	char chunk[CHUNK_SIZE];

	if (ioctl(to, FICLONE, from) == 0)
		return true;
	// Not every file system lets the kernel copy. The second loop goes on from wherever this
	// one ends, and meets any real failure again.
	while (!stop_signal_came() &&
	       copy_file_range(from, NULL, to, NULL, KERNEL_CHUNK_SIZE, 0) > 0)
		continue;
	while (!stop_signal_came()) {
		ssize_t len = read_chunk(from, chunk);
		if (len <= 0)
			return len == 0;
		if (output_write_all(to, (struct str){ chunk, (size_t)len }) != 0)
			return false;
	}
	errno = EINTR;
	return false;
}

struct pgokit_error *file_copy_as(const char *from, const char *to, mode_t mode,
                                  struct timespec modified)
{
	AUTO(close_descriptor) int source = -1;
	struct pgokit_error *err = open_regular(from, &source);
	if (err)
		return err;

	AUTO_FREE char *temporary = path_join(path_folder(to), OUTPUT_TEMPORARY_PREFIX "XXXXXX");
	if (!temporary)
		return error_no_memory();
	int copy = mkostemp(temporary, O_CLOEXEC);
	if (copy < 0)
		return error_system(errno, "cannot write %s", to);

	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, modified };
	int failure = 0;
	if (!copy_contents(source, copy) || fchmod(copy, mode & ACCESSPERMS) ||
	    futimens(copy, times))
		failure = errno;
	if (close(copy) && !failure)
		failure = errno;
	if (!failure && rename(temporary, to))
		failure = errno;
	if (!failure)
		return NULL;
	unlink(temporary);
	return error_system(failure, "cannot copy %s to %s", from, to);
}

struct pgokit_error *file_copy(const char *from, const char *to)
{
	struct stat status;

	if (stat(from, &status))
		return error_system(errno, "cannot read %s", from);
	return file_copy_as(from, to, status.st_mode, status.st_mtim);
}

bool path_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

bool is_link(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

char *link_read(const char *path)
{
	char target[PATH_MAX];
	ssize_t len = readlink(path, target, sizeof(target));

	return len < 0 ? NULL : strndup(target, (size_t)len);
}

struct pgokit_error *link_replace(const char *target, const char *path)
{
	if (symlink(target, path) == 0)
		return NULL;
	if (errno != EEXIST)
		return error_system(errno, "cannot make the link %s", path);

	char name[sizeof(OUTPUT_TEMPORARY_PREFIX "link-2147483647")];
	snprintf(name, sizeof(name), OUTPUT_TEMPORARY_PREFIX "link-%d", getpid());
	AUTO_FREE char *temporary = path_join(path_folder(path), name);
	if (!temporary)
		return error_no_memory();
	// A killed process may have had the same number.
	unlink(temporary);
	if (symlink(target, temporary) == 0 && rename(temporary, path) == 0)
		return NULL;
	int failure = errno;
	unlink(temporary);
	return error_system(failure, "cannot make the link %s", path);
}

const char *folder_next_name(DIR *folder)
{
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(folder);
		if (!entry)
			return NULL;
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			return entry->d_name;
	}
}

struct pgokit_error *folder_create_in_place(const char *path, mode_t mode)
{
	struct stat status;
	bool exists = lstat(path, &status) == 0;

	if (exists && S_ISDIR(status.st_mode))
		return NULL;
	// The mode is set apart, so that the umask does not change it.
	if ((exists && unlink(path)) || mkdir(path, S_IRWXU) ||
	    chmod(path, (mode & ACCESSPERMS) | S_IRWXU))
		return error_system(errno, "cannot make the folder %s", path);
	return NULL;
}

static struct pgokit_error *copy_children(const char *from, const char *to);

static struct pgokit_error *copy_child(const char *from, const char *to)
{
	struct stat status;

	if (lstat(from, &status))
		return error_system(errno, "cannot read %s", from);
	if (S_ISREG(status.st_mode))
		return file_copy_as(from, to, status.st_mode, status.st_mtim);
	if (S_ISLNK(status.st_mode)) {
		AUTO_FREE char *target = link_read(from);
		return target ? link_replace(target, to)
		              : error_system(errno, "cannot read %s", from);
	}
	if (!S_ISDIR(status.st_mode))
		return NULL;
	struct pgokit_error *err = folder_create_in_place(to, status.st_mode);
	return err ? err : copy_children(from, to);
}

static struct pgokit_error *copy_children(const char *from, const char *to)
{
	AUTO(folder_close) DIR *folder = opendir(from);

	for (const char *name; folder && (name = folder_next_name(folder));) {
		AUTO_FREE char *original = path_join(str_from(from), name);
		AUTO_FREE char *copy = path_join(str_from(to), name);
		struct pgokit_error *err =
			original && copy ? error_if_stopped() : error_no_memory();
		if (err || (err = copy_child(original, copy)))
			return err;
	}
	return errno ? error_system(errno, "cannot read %s", from) : NULL;
}

struct pgokit_error *folder_copy(const char *from, const char *to)
{
	struct pgokit_error *err = folder_create_all(to);

	return err ? err : copy_children(from, to);
}

static struct pgokit_error *remove_children(const char *path)
{
	AUTO(folder_close) DIR *folder = opendir(path);

	for (const char *name; folder && (name = folder_next_name(folder));) {
		AUTO_FREE char *child = path_join(str_from(path), name);
		struct pgokit_error *err = child ? folder_remove(child) : error_no_memory();
		if (err)
			return err;
	}
	return errno ? error_system(errno, "cannot remove %s", path) : NULL;
}

// This ignores stop signals, because it also tidies up after one.
struct pgokit_error *folder_remove(const char *path)
{
	struct stat status;

	if (lstat(path, &status))
		return errno == ENOENT || errno == ENOTDIR
		               ? NULL
		               : error_system(errno, "cannot remove %s", path);
	if (S_ISDIR(status.st_mode)) {
		if ((status.st_mode & S_IRWXU) != S_IRWXU)
			chmod(path, S_IRWXU);
		struct pgokit_error *err = remove_children(path);
		if (err)
			return err;
	}
	return remove(path) && errno != ENOENT ? error_system(errno, "cannot remove %s", path)
	                                       : NULL;
}
