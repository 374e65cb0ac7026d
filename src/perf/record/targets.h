// Lists the processes and threads that the user asked to record.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"

struct pid_list {
	pid_t *items;
	size_t len, capacity;
};

// All zeros is none.
struct targets {
	struct pid_list roots;  // These processes are recorded with all their descendants.
	VECTOR(char *) cgroups; // So are the members of these folders, and of those below them.
};

// `pid` may be any thread of the process.
struct pgokit_error *targets_add_process(struct targets *targets, pid_t pid);

// `path` is the cgroup's folder, or its name as /proc/PID/cgroup gives it.
struct pgokit_error *targets_add_cgroup(struct targets *targets, const char *path);

// Lists each process once, and never our own.
struct pgokit_error *targets_list(const struct targets *targets, struct pid_list *out);

// Returns the nanoseconds that the cgroups have spent in user code, or 0 if they keep no account.
uint64_t targets_cgroup_user_time(const struct targets *targets);

// The list is empty if the process has gone.
struct pgokit_error *list_threads(pid_t process, struct pid_list *out);

void targets_free(struct targets *targets);
