// The registers of an x86-64 thread that is stopped under ptrace.
#pragma once

#include <sys/types.h>

#include "perf/trace/x86_step.h"

#ifdef __x86_64__
#define THREAD_STATE_IS_KNOWN true
#else
#define THREAD_STATE_IS_KNOWN false
#endif

// False if they cannot be read, or the thread is not in the state that compiled 64-bit code keeps.
bool thread_state_read(pid_t thread, struct machine_state *out);
