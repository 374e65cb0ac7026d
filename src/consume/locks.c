#include "consume/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/io/path.h"
#include "consume/file_system.h"

// Creates and locks a lock file, and returns 0 or an errno value. Each holder deletes the file on
// release, so the file may be unlinked by the time that it is locked. In that case this tries
// again.
static int take_lock_file(const char *path, int (*lock)(int fd), struct lock_file *out)
{
	AUTO_FREE char *copy = strdup(path);

	while (copy) {
		struct stat held, named;
		int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
		if (fd < 0)
			return errno;
		int failure = lock(fd) == 0 && fstat(fd, &held) == 0 ? 0 : errno;
		if (!failure && stat(path, &named) == 0 && file_is_unchanged(&held, &named)) {
			*out = (struct lock_file){ .path = TAKE(copy),
				                   .fd = fd,
				                   .must_stay = held.st_size > 0 };
			return 0;
		}
		close(fd);
		if (failure)
			return failure;
	}
	return ENOMEM;
}

void lock_file_release(struct lock_file *lock)
{
	if (!lock->path)
		return;
	if (!lock->must_stay)
		unlink(lock->path);
	close(lock->fd);
	free(lock->path);
	*lock = (struct lock_file){ 0 };
}

static int wait_for_lock(int fd)
{
	return flock(fd, LOCK_EX);
}

struct pgokit_error *lock_total(const char *lock_path, const char *total, struct lock_file *out)
{
	int failure = take_lock_file(lock_path, wait_for_lock, out);

	return failure ? error_system(failure, "Could not lock %s by creating %s", total, lock_path)
	               : NULL;
}

struct pgokit_error *lock_mounted_total(const char *total, int *fd)
{
	if (*fd >= 0 || !output_is_mount_point(total))
		return NULL;
	*fd = open(total, O_RDWR | O_CLOEXEC);
	return *fd >= 0 && wait_for_lock(*fd) == 0
	               ? NULL
	               : error_system(errno, "Could not lock %s", total);
}

static struct pgokit_error *folder_is_in_use(struct str folder)
{
	return error_new(ERROR_USAGE, "another pgokit is consuming files in %.*s",
	                 STR_ARGS(folder));
}

// Unlike flock(), a record lock can be tested without taking it, and NFS servers see it too.
static int try_record_lock(int fd)
{
	int result = fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });

	if (result != 0 && errno == EACCES)
		errno = EAGAIN;
	return result;
}

bool file_is_write_locked(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

struct pgokit_error *folder_lock_check_free(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return errno_is_shortage(errno) ? error_system(errno, "Could not open %s", path)
		                                : NULL;
	bool is_held = file_is_write_locked(fd);
	close(fd);
	return is_held ? folder_is_in_use((struct str){ path, path_folder(path).len - 1 }) : NULL;
}

// Takes an exclusive flock() on the folder itself, which needs no disk space. It also takes a
// shared lock on each ancestor, which keeps out any consumer of that ancestor. If the folder itself
// cannot be locked, although no other consumer holds it, `*failure` is set to the errno value.
static struct pgokit_error *lock_directories(const char *folder, struct folder_lock *out,
                                             int *failure)
{
	AUTO_FREE char *path = strdup(folder);

	if (!path)
		return error_no_memory();
	for (int kind = LOCK_EX; *path; kind = LOCK_SH, path[path_folder(path).len - 1] = '\0') {
		int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0 && (kind == LOCK_EX || errno_is_shortage(errno)))
			return error_system(errno, "Could not lock directory %s", path);
		if (fd >= 0 && !VECTOR_PUSH(&out->folders, fd)) {
			close(fd);
			return error_no_memory();
		}
		if (fd < 0 || flock(fd, kind | LOCK_NB) == 0)
			continue;
		if (errno == EWOULDBLOCK)
			return folder_is_in_use(str_from(path));
		if (kind == LOCK_EX)
			*failure = errno;
	}
	return NULL;
}

// Fails if a consumer holds the lock file of an ancestor of `folder` or, with `includes_own`, of
// `folder` itself. found_files_list() checks the lock files in subfolders.
static struct pgokit_error *check_lock_files_above(struct str folder, bool includes_own)
{
	struct pgokit_error *err = NULL;
	struct str name;

	for (bool is_checked = includes_own; !err && folder.len; is_checked = true) {
		AUTO(buffer_free) struct buffer path = { 0 };
		buffer_printf(&path, "%.*s/" FOLDER_LOCK_NAME "%c", (int)folder.len, folder.data,
		              0);
		if (is_checked && !(err = buffer_error(&path)))
			err = folder_lock_check_free(path.data);
		str_split_last(folder, '/', &folder, &name);
	}
	return err;
}

// Other hosts do not see a lock on a folder, so on a shared file system a lock file is used too.
struct pgokit_error *lock_folder(const char *folder, const struct warnings *warnings,
                                 struct folder_lock *out)
{
	AUTO(buffer_free) struct buffer file_path = { 0 };
	AUTO_FREE char *path = realpath(folder, NULL);
	int folder_failure = 0, file_failure = 0;
	struct pgokit_error *err;

	if (!path)
		return error_system(errno, "Could not open directory %s", folder);
	buffer_printf(&file_path, "%s/" FOLDER_LOCK_NAME "%c", path, 0);
	if ((err = buffer_error(&file_path)) ||
	    (err = lock_directories(path, out, &folder_failure)))
		return err;
	if (folder_failure || file_system_is_shared(file_system_of(out->folders.items[0])))
		file_failure = take_lock_file(file_path.data, try_record_lock, &out->file);
	if (file_failure == EAGAIN)
		return folder_is_in_use(str_from(path));
	if ((err = check_lock_files_above(str_from(path), !out->file.path)))
		return err;
	if (file_failure && folder_failure)
		return error_system(folder_failure, "Could not lock directory %s", folder);
	if (file_failure)
		warning(warnings,
		        "%s: cannot keep out consumers on other hosts, so run none there with "
		        "another total; could not lock %s: %s",
		        folder, file_path.data, strerror(file_failure));
	return NULL;
}

void folder_lock_release(struct folder_lock *lock)
{
	lock_file_release(&lock->file);
	FOR_EACH(fd, &lock->folders)
		close(*fd);
	free(lock->folders.items);
	*lock = (struct folder_lock){ 0 };
}
