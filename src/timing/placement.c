#include "timing/placement.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "process/descendants.h"
#include "process/find.h"
#include "process/signals.h"

static const double first_look = 0.002; // in seconds
static const double look_spacing = 1.25;
static const double greatest_share_of_time = 0.2;

static void note_file(struct placement *placement, const char *path)
{
	struct code_file added = { 0 };

	FOR_EACH(file, &placement->files) {
		if (strcmp(file->path, path) == 0) {
			file->is_used[placement->watched_side] = true;
			return;
		}
	}
	added.is_used[placement->watched_side] = true;
	if ((added.path = strdup(path)) && !VECTOR_PUSH(&placement->files, added))
		free(added.path);
}

// A line of /proc/PID/maps looks like this:
//     7f3a1000-7f3a2000 r-xp 00001000 00:2d 1234      /lib/libapp.so
static void note_mapped_code(struct placement *placement, pid_t pid)
{
	char name[sizeof("/proc/-2147483648/maps")];
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	snprintf(name, sizeof(name), "/proc/%d/maps", (int)pid);
	FILE *maps = fopen(name, "re");
	if (!maps)
		return;
	while (getline(&line, &capacity, maps) > 0) {
		const char *permissions = strchr(line, ' '), *path = strchr(line, '/');
		line[strcspn(line, "\n")] = '\0';
		if (permissions && path && strncmp(permissions, " r-xp", strlen(" r-xp")) == 0)
			note_file(placement, path);
	}
	fclose(maps);
}

static void look_at_processes(void *context, double seconds)
{
	struct placement *placement = context;
	AUTO_FREE struct descendants processes = { 0 };

	if (seconds < placement->next_look)
		return;
	placement->next_look = seconds * look_spacing;
	descendants_list(NULL, &processes);
	FOR_EACH(process, &processes)
		note_mapped_code(placement, process->pid);
}

struct supervision placement_watch(struct placement *placement, size_t side,
                                   const struct text_list *command)
{
	AUTO_FREE char *program = find_program(command->items[0]);
	AUTO_FREE char *path = program ? realpath(program, NULL) : NULL;

	placement->watched_side = side;
	placement->next_look = 0;
	if (path) // The command may end before the first look.
		note_file(placement, path);
	return (struct supervision){ .tick = look_at_processes,
		                     .context = placement,
		                     .tick_seconds = first_look };
}

// Returns -1 unless only one of the commands uses the file.
static int open_if_unshared(const struct code_file *file)
{
	struct stat status;

	if (file->is_used[0] == file->is_used[1] || stat(file->path, &status) != 0 ||
	    !S_ISREG(status.st_mode))
		return -1;
	return open(file->path, O_RDONLY | O_CLOEXEC);
}

static void drop_pages(struct placement *placement, int fd)
{
	struct statfs system;

	placement->is_fixed |= fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC;
	fdatasync(fd); // The kernel keeps pages that the linker wrote until they are on the disk.
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

// Otherwise the next run would be timed waiting for the disk.
static void read_pages(struct placement *placement, int fd)
{
	char piece[1 << 16];

	(void)placement;
	while (read(fd, piece, sizeof(piece)) > 0 && !stop_signal_came())
		continue;
}

static void visit_files(struct placement *placement, bool is_backwards,
                        void (*visit)(struct placement *placement, int fd))
{
	const size_t len = placement->files.len;

	for (size_t i = 0; i < len; i++) {
		const int fd =
			open_if_unshared(&placement->files.items[is_backwards ? len - 1 - i : i]);
		if (fd >= 0) {
			visit(placement, fd);
			close(fd);
		}
	}
}

// The kernel hands out the pages that were freed last, so a file that is read again at once gets
// its own pages back. All are therefore dropped first, and read in either order.
void placement_renew(struct placement *placement, double seconds, bool is_backwards)
{
	const double start = clock_seconds();

	if (placement->seconds_spent > greatest_share_of_time * seconds)
		return;
	visit_files(placement, false, drop_pages);
	visit_files(placement, is_backwards, read_pages);
	placement->seconds_spent += clock_seconds() - start;
}

void placement_free(struct placement *placement)
{
	FOR_EACH(file, &placement->files)
		free(file->path);
	free(placement->files.items);
	*placement = (struct placement){ 0 };
}
