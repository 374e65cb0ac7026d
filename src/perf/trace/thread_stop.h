// Holds a preempted thread under ptrace for a moment, for the registers that a sample lacks.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct thread_stop {
	pid_t thread;
	bool is_own_child; // Its exit status must then be left for the caller to collect.
	int signal;        // that it was about to receive, or 0
};

// Whether stopping the thread cannot disturb the process's other threads.
bool thread_stop_is_harmless(pid_t process, pid_t thread);

// Returns true if the thread has stopped in user code; thread_stop_end() must then follow.
// Otherwise the thread has been let go again.
bool thread_stop_begin(struct thread_stop *stop);

void thread_stop_end(const struct thread_stop *stop);
