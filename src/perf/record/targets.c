#include "perf/record/targets.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/path.h"
#include "base/numbers.h"
#include "base/table.h"
#include "perf/trace/task_files.h"

#define MEMBERS_FILE "cgroup.procs"

struct listing {
	struct pid_list *processes;
	struct table seen;
};

struct pgokit_error *targets_add_process(struct targets *targets, pid_t pid)
{
	char path[40];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	pid_t process = (pid_t)read_labelled_number(path, "Tgid:");
	if (!process)
		return error_new(ERROR_USAGE, "there is no process %d", pid);
	return VECTOR_PUSH(&targets->roots, process) ? NULL : error_no_memory();
}

struct pgokit_error *targets_add_cgroup(struct targets *targets, const char *path)
{
	// The path as given, and then the places where cgroup v2 and systemd's v1 are mounted.
	static const char *const roots[] = { "", "/sys/fs/cgroup", "/sys/fs/cgroup/unified",
		                             "/sys/fs/cgroup/systemd" };

	for (size_t i = 0; *path && i < ARRAY_LEN(roots); i++) {
		AUTO_FREE char *folder = path_join(str_from(roots[i]), path);
		AUTO_FREE char *members = folder ? path_join(str_from(folder), MEMBERS_FILE) : NULL;
		if (!members || !VECTOR_RESERVE(&targets->cgroups, targets->cgroups.len + 1))
			return error_no_memory();
		if (access(members, R_OK) == 0) {
			targets->cgroups.items[targets->cgroups.len++] = TAKE(folder);
			return NULL;
		}
		if (errno != ENOENT && errno != ENOTDIR)
			return error_system(errno, "%s", members);
	}
	return error_new(ERROR_USAGE,
	                 "'%s' is not a cgroup; give a folder below /sys/fs/cgroup, or a path as "
	                 "/proc/PID/cgroup or 'systemctl show -p ControlGroup UNIT' prints it",
	                 path);
}

// A cgroup lists a process of another PID namespace as 0.
static bool add_process(struct listing *listing, pid_t pid)
{
	if (pid <= 0 || pid == getpid() || table_has(&listing->seen, (uint64_t)pid))
		return true;
	return table_include(&listing->seen, (uint64_t)pid) && VECTOR_PUSH(listing->processes, pid);
}

// Processes and cgroups can go at any moment, so a missing file is an empty one.
static struct pgokit_error *add_listed(struct listing *listing, const char *path, char separator)
{
	AUTO_FREE char *word = NULL;
	FILE *file = fopen(path, "re");
	size_t capacity = 0;
	bool has_memory = true;

	if (!file)
		return errno_is_shortage(errno) ? error_system(errno, "%s", path) : NULL;
	while (has_memory && getdelim(&word, &capacity, separator, file) > 0)
		has_memory = add_process(listing, (pid_t)strtol(word, NULL, 10));
	fclose(file);
	return has_memory ? NULL : error_no_memory();
}

struct pgokit_error *list_threads(pid_t process, struct pid_list *out)
{
	char path[40];

	snprintf(path, sizeof(path), "/proc/%d/task", process);
	AUTO(folder_close) DIR *folder = opendir(path);
	if (!folder)
		return errno_is_shortage(errno) ? error_system(errno, "%s", path) : NULL;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.' &&
		    !VECTOR_PUSH(out, (pid_t)strtol(entry->d_name, NULL, 10)))
			return error_no_memory();
	return NULL;
}

static struct pgokit_error *add_children(struct listing *listing, pid_t process)
{
	AUTO_FREE struct pid_list threads = { 0 };
	struct pgokit_error *err = list_threads(process, &threads);
	char path[64];

	for (size_t i = 0; !err && i < threads.len; i++) {
		snprintf(path, sizeof(path), "/proc/%d/task/%d/children", process,
		         threads.items[i]);
		err = add_listed(listing, path, ' ');
	}
	return err;
}

static struct pgokit_error *add_members(struct listing *listing, const char *cgroup)
{
	AUTO_FREE char *members = path_join(str_from(cgroup), MEMBERS_FILE);
	struct pgokit_error *err = members ? add_listed(listing, members, '\n') : error_no_memory();
	AUTO(folder_close) DIR *folder = opendir(cgroup);

	for (const struct dirent *entry; !err && folder && (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;
		AUTO_FREE char *below = path_join(str_from(cgroup), entry->d_name);
		err = below ? add_members(listing, below) : error_no_memory();
	}
	return err;
}

struct pgokit_error *targets_list(const struct targets *targets, struct pid_list *out)
{
	struct listing listing = { .processes = out };
	struct pgokit_error *err = NULL;

	FOR_EACH(root, &targets->roots)
		if (!err && !add_process(&listing, *root))
			err = error_no_memory();
	for (size_t i = 0; !err && i < out->len; i++)
		err = add_children(&listing, out->items[i]);
	for (size_t i = 0; !err && i < targets->cgroups.len; i++)
		err = add_members(&listing, targets->cgroups.items[i]);
	table_free(&listing.seen);
	return err;
}

// One cgroup may lie within another, so their times are not added up.
uint64_t targets_cgroup_user_time(const struct targets *targets)
{
	uint64_t longest = 0;

	FOR_EACH(cgroup, &targets->cgroups) {
		AUTO_FREE char *path = path_join(str_from(*cgroup), "cpu.stat");
		longest = max_u64(longest,
		                  path ? 1000 * read_labelled_number(path, "user_usec ") : 0);
	}
	return longest;
}

void targets_free(struct targets *targets)
{
	FOR_EACH(cgroup, &targets->cgroups)
		free(*cgroup);
	free((void *)targets->cgroups.items);
	free(targets->roots.items);
	*targets = (struct targets){ 0 };
}
