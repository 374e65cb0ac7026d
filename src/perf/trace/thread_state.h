// Reads the registers of an x86-64 thread that is stopped under ptrace.
#pragma once

#include <sys/types.h>

#include "perf/trace/x86/state.h"

#ifdef __x86_64__
#define THREAD_STATE_IS_KNOWN true
#else
#define THREAD_STATE_IS_KNOWN false
#endif

// Returns false if the registers cannot be read, or if the thread is not running 64-bit code.
bool thread_state_read(pid_t thread, struct machine_state *out);
