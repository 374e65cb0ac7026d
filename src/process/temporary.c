#include "process/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io/path.h"
#include "base/memory.h"

enum {
	MAX_OPEN_FOLDERS = 8
};

struct pgokit_error *temporary_folder_create(char **out)
{
	const char *parent = path_of_temporary_files();
	AUTO_FREE char *absolute = realpath(parent, NULL);
	AUTO_FREE char *path = absolute ? path_join(str_from(absolute), "pgokit-XXXXXX") : NULL;
	if (!path || !mkdtemp(path))
		return error_system(errno, "cannot make a temporary directory in %s", parent);
	*out = TAKE(path);
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

void temporary_folder_remove(const char *path)
{
	nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

struct pgokit_error *memory_file_create(struct memory_file *file, bool is_inherited)
{
	int first = memfd_create("pgokit", MFD_CLOEXEC);

	// If a standard stream is closed, the file must not take its number, or redirecting a
	// child's streams would replace it.
	file->fd = first < 0 ? -1
	                     : fcntl(first, is_inherited ? F_DUPFD : F_DUPFD_CLOEXEC,
	                             STDERR_FILENO + 1);
	int failure = errno;
	if (first >= 0)
		close(first);
	if (file->fd < 0)
		return error_system(failure, "cannot make a temporary file");
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
	return NULL;
}

void memory_file_close(struct memory_file *file)
{
	if (memory_file_is_open(file))
		close(file->fd);
	*file = (struct memory_file){ 0 };
}
