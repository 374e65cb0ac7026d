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

static void read_afresh(struct placement *placement, int fd)
{
	char piece[1 << 16];
	struct statfs system;

	if (fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC) {
		placement->is_fixed = true;
		return;
	}
	fdatasync(fd); // The kernel keeps pages that the linker wrote until they are on the disk.
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	// Otherwise the next run would be timed waiting for the disk.
	while (read(fd, piece, sizeof(piece)) > 0 && !stop_signal_came())
		continue;
}

void placement_renew(struct placement *placement, double seconds)
{
	const double start = clock_seconds();
	struct stat status;

	if (placement->seconds_spent > greatest_share_of_time * seconds)
		return;
	FOR_EACH(file, &placement->files) {
		if (file->is_used[0] == file->is_used[1] || stat(file->path, &status) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		const int fd = open(file->path, O_RDONLY | O_CLOEXEC);
		if (fd >= 0) {
			read_afresh(placement, fd);
			close(fd);
		}
	}
	placement->seconds_spent += clock_seconds() - start;
}

void placement_free(struct placement *placement)
{
	FOR_EACH(file, &placement->files)
		free(file->path);
	free(placement->files.items);
	*placement = (struct placement){ 0 };
}
