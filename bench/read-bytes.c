// Reads every file of a folder and discards the bytes: the least that a merge can cost.

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Small enough to stay in the L2 cache, large enough to need few system calls.
static char chunk[128 * 1024];

static int read_file(int folder, const char *name)
{
	ssize_t len;

	int fd = openat(folder, name, O_RDONLY);
	if (fd < 0)
		return -1;
	do
		len = read(fd, chunk, sizeof(chunk));
	while (len > 0);
	return close(fd) || len < 0 ? -1 : 0;
}

int main(int argc, char **argv)
{
	const struct dirent *entry;

	if (argc != 2) {
		fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
		return EXIT_FAILURE;
	}
	DIR *folder = opendir(argv[1]);
	if (!folder) {
		perror(argv[1]);
		return EXIT_FAILURE;
	}
	while ((entry = readdir(folder))) {
		if (entry->d_name[0] != '.' && read_file(dirfd(folder), entry->d_name)) {
			perror(entry->d_name);
			return EXIT_FAILURE;
		}
	}
	closedir(folder);
	return EXIT_SUCCESS;
}
