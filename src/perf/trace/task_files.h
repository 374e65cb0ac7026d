// What /proc says about a task, which is a thread or a process, and about the kernel.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct task_schedule {
	uint64_t ran;    // in nanoseconds
	uint64_t waited; // the nanoseconds in which it was runnable but had no processor
	uint64_t turns;  // how often it has been given a processor
};

// Returns the number after the label that starts a line of the file, or 0.
uint64_t read_labelled_number(const char *path, const char *label);

// Opens one of the thread's own files, such as "schedstat". Returns -1 if the thread has gone.
int task_open(pid_t thread, const char *name);

// `fd` is the thread's "schedstat". This may be repeated, and fails once the thread has gone.
bool task_read_schedule(int fd, struct task_schedule *out);

// Returns the nanoseconds that the process, and the children that it has waited for, have spent in
// user code. Returns 0 if the process has gone.
uint64_t task_user_time(pid_t process);

// The same for our own children alone.
uint64_t children_user_time(void);

// Returns a number below /proc/sys/kernel, or `fallback` if this kernel lacks the setting.
long kernel_setting(const char *name, long fallback);
