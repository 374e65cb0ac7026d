// Preloaded, this makes a local disk act like another file system, or like a failing one. Each of
// these variables holds a number:
//
//   FILE_SYSTEM_TYPE               what fstatfs() reports
//   LEASE_ERROR                    the errno value of every F_SETLEASE
//   RECORD_LOCK_ERROR              the same for F_OFD_SETLK
//   FOLDER_LOCK_ERROR              the same for flock() on a folder; 0 succeeds but locks nothing
//   OPEN_ERROR, OPEN_FAILURES      the errno value of opening a .profraw file, and how often
//   READ_ERROR, READ_FAILURES      the same for reading a raw profile
//   RENAME_ERROR, RENAME_FAILURES  the same for renaming a .profraw file
//   UNNAMED_ERROR                  the errno value of O_TMPFILE; a folder named "full" is full
//   SYNC_ERROR                     the errno value of every fsync() on a folder
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static long setting(const char *name)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 10) : 0;
}

static int fail_with(const char *name)
{
	errno = (int)setting(name);
	return errno ? -1 : 0;
}

int fstatfs64(int fildes, struct statfs64 *buf)
{
	int result = REAL(fstatfs64)(fildes, buf);

	if (setting("FILE_SYSTEM_TYPE"))
		buf->f_type = setting("FILE_SYSTEM_TYPE");
	return result;
}

int fcntl64(int fd, int cmd, ...)
{
	va_list arguments;

	va_start(arguments, cmd);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);
	if (cmd == F_SETLEASE && setting("LEASE_ERROR"))
		return fail_with("LEASE_ERROR");
	if (cmd == F_OFD_SETLK && setting("RECORD_LOCK_ERROR"))
		return fail_with("RECORD_LOCK_ERROR");
	return REAL(fcntl64)(fd, cmd, argument);
}

static bool is_folder(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

int fsync(int fd)
{
	return setting("SYNC_ERROR") && is_folder(fd) ? fail_with("SYNC_ERROR") : REAL(fsync)(fd);
}

int flock(int fd, int operation)
{
	if (getenv("FOLDER_LOCK_ERROR") && is_folder(fd))
		return fail_with("FOLDER_LOCK_ERROR");
	return REAL(flock)(fd, operation);
}

int open64(const char *file, int oflag, ...)
{
	static _Atomic long attempts;
	bool is_unnamed = (oflag & O_TMPFILE) == O_TMPFILE;
	mode_t mode = 0;

	if (oflag & O_CREAT || is_unnamed) {
		va_list arguments;
		va_start(arguments, oflag);
		mode = va_arg(arguments, mode_t);
		va_end(arguments);
	}
	if (is_unnamed && setting("UNNAMED_ERROR"))
		return strstr(file, "/full/") ? REAL(open64)("/dev/full", O_RDWR)
		                              : fail_with("UNNAMED_ERROR");
	if (strstr(file, ".profraw") && attempts++ < setting("OPEN_FAILURES"))
		return fail_with("OPEN_ERROR");
	return REAL(open64)(file, oflag, mode);
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
	static _Atomic long attempts;
	ssize_t result = REAL(pread64)(fd, buf, nbytes, offset);
	bool is_raw = result >= 8 && memcmp(buf, "\x81rforpl\xff", 8) == 0;

	return is_raw && attempts++ < setting("READ_FAILURES") ? fail_with("READ_ERROR") : result;
}

int rename(const char *old, const char *new)
{
	static long attempts;

	if (strstr(old, ".profraw") && attempts++ < setting("RENAME_FAILURES"))
		return fail_with("RENAME_ERROR");
	return REAL(rename)(old, new);
}
