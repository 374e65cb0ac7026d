#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

#define TEMPORARY_PREFIX ".pgokit-tmp-"

enum {
	MAX_LINKS = 40
};

// The functions here return 0 or an errno value.
static int write_all(int fd, struct str bytes)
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

static size_t folder_len(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (size_t)(slash - path) + 1 : 0;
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
		size_t kept = link[0] == '/' ? 0 : folder_len(target);
		if (kept + (size_t)len >= PATH_MAX)
			return ENAMETOOLONG;
		memcpy(target + kept, link, (size_t)len);
		target[kept + (size_t)len] = '\0';
	}
	return ELOOP;
}

static int create_beside(const char *target, char temporary[PATH_MAX], int *fd)
{
	for (unsigned attempt = 0;; attempt++) {
		if (snprintf(temporary, PATH_MAX, "%.*s" TEMPORARY_PREFIX "%ld-%u",
		             (int)folder_len(target), target, (long)getpid(), attempt) >= PATH_MAX)
			return ENAMETOOLONG;
		// Not mkstemp(): the umask must decide a new file's permissions.
		*fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (*fd >= 0)
			return 0;
		if (errno != EEXIST)
			return errno;
	}
}

static int replace(const char *path, const struct stat *old, struct str bytes)
{
	char target[PATH_MAX], temporary[PATH_MAX];
	int failure, fd = -1;

	if ((failure = follow_links(path, target)) ||
	    (failure = create_beside(target, temporary, &fd)))
		return failure;
	if (old)
		fchmod(fd, old->st_mode & 0777); // Some file systems have no permissions to keep.
	failure = write_all(fd, bytes);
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

// An interruption waits until the temporary file is gone.
static int replace_uninterrupted(const char *path, const struct stat *old, struct str bytes)
{
	sigset_t held, previous;

	sigemptyset(&held);
	sigaddset(&held, SIGHUP);
	sigaddset(&held, SIGINT);
	sigaddset(&held, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &held, &previous);
	int failure = replace(path, old, bytes);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return failure;
}

static int write_file(const char *path, struct str bytes)
{
	struct stat old;

	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return write_all(STDOUT_FILENO, bytes);
	if (stat(path, &old) != 0)
		return replace_uninterrupted(path, NULL, bytes);
	// A descriptor's name stands for the open file, which renaming would not reach.
	bool is_descriptor = str_starts_with(str_from(path), "/dev/fd/") ||
	                     str_starts_with(str_from(path), "/proc/") ||
	                     strcmp(path, "/dev/stderr") == 0;
	if (S_ISREG(old.st_mode) && !is_descriptor)
		return access(path, W_OK) == 0 ? replace_uninterrupted(path, &old, bytes) : errno;
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	return fd < 0 ? errno : close_after(fd, write_all(fd, bytes));
}

struct pgokit_error *output_write(const char *path, const struct buffer *contents)
{
	if (contents->failed)
		return error_no_memory();
	int failure = write_file(path, buffer_contents(contents));
	if (!failure)
		return NULL;
	return error_system(failure, "Could not write %s",
	                    strcmp(path, "-") == 0 ? "to standard output" : path);
}

bool output_is_temporary(const char *path)
{
	return str_starts_with(str_from(path + folder_len(path)), TEMPORARY_PREFIX);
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

struct pgokit_error *output_check_spares(const char *output, const char *input)
{
	if (!output || strcmp(output, "-") == 0 ||
	    !output_is_same_file(output, strcmp(input, "-") == 0 ? "/dev/stdin" : input))
		return NULL;
	return error_new(ERROR_USAGE, "%s: the output would replace the input", output);
}
