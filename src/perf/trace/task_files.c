#include "perf/trace/task_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"

// Fields of /proc/PID/stat, as proc(5) numbers them.
enum {
	STAT_NAME = 2,
	STAT_USER_TIME = 14,
	STAT_CHILDREN_USER_TIME = 16,
};

int task_open(pid_t thread, const char *name)
{
	char path[80];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", thread, thread, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

// Fills `text` with the start of the file, as a C string. Returns false if that is empty.
static bool read_start(int fd, char *text, size_t size)
{
	ssize_t len = pread(fd, text, size - 1, 0);

	text[len > 0 ? len : 0] = '\0';
	return len > 0;
}

static bool read_path(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;
	bool has_text = read_start(fd, text, size);
	close(fd);
	return has_text;
}

uint64_t read_labelled_number(const char *path, const char *label)
{
	FILE *file = fopen(path, "re");
	uint64_t number = 0;
	char line[256];

	while (file && !number && fgets(line, sizeof(line), file))
		if (strncmp(line, label, strlen(label)) == 0)
			number = strtoull(line + strlen(label), NULL, 10);
	if (file)
		fclose(file);
	return number;
}

bool task_read_schedule(int fd, struct task_schedule *out)
{
	char text[80], *next;

	if (!read_start(fd, text, sizeof(text)) || !(next = strchr(text, ' ')))
		return false;
	out->ran = strtoull(text, NULL, 10);
	out->waited = strtoull(next, &next, 10);
	out->turns = strtoull(next, NULL, 10);
	return true;
}

uint64_t task_user_time(pid_t process)
{
	struct str name, fields, field;
	uint64_t ticks = 0, value;
	char path[40], text[1024];

	snprintf(path, sizeof(path), "/proc/%d/stat", process);
	if (!read_path(path, text, sizeof(text)) ||
	    !str_split_last(str_from(text), ')', &name, &fields))
		return 0;
	// `fields` starts with a space, so its first field is the empty remainder of the name.
	for (int number = STAT_NAME; str_split(fields, ' ', &field, &fields); number++)
		if ((number == STAT_USER_TIME || number == STAT_CHILDREN_USER_TIME) &&
		    str_to_u64(field, 10, &value))
			ticks += value;
	return ticks * (SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t children_user_time(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (uint64_t)usage.ru_utime.tv_sec * SECOND_NS +
	       (uint64_t)usage.ru_utime.tv_usec * 1000;
}

long kernel_setting(const char *name, long fallback)
{
	char path[80], text[32];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	return read_path(path, text, sizeof(text)) ? strtol(text, NULL, 10) : fallback;
}
