// Reads the registers of an x86-64 thread that is stopped under ptrace.
#pragma once

#include <sys/types.h>

#include "perf/trace/x86_step.h"

#ifdef __x86_64__
#define THREAD_STATE_IS_KNOWN true
#else
#define THREAD_STATE_IS_KNOWN false
#endif

// Returns false if the registers cannot be read, if the thread is not running 64-bit code, or if
// its direction flag is set, which compiled code normally keeps clear.
bool thread_state_read(pid_t thread, struct machine_state *out);
