// The registers of an x86-64 thread as a timer sample gives them, without stopping the thread.
#pragma once

#include "perf/data/synthesize.h"
#include "perf/trace/x86/state.h"

// The value of perf_event_attr.sample_regs_user: the general registers, rip and the flags.
#define SAMPLED_REGISTERS UINT64_C(0xff03ff)

// A sample record with SYNTHESIZED_FIELDS and PERF_SAMPLE_REGS_USER.
struct register_sample {
	struct sample_head head;
	uint64_t abi;
	uint64_t ax, bx, cx, dx, si, di, bp, sp, ip, flags;
	uint64_t r8_to_r15[8];
};

// Marks what a sample lacks as unknown. Returns false if the thread is not running 64-bit code.
bool sampled_state_read(const struct register_sample *sample, struct machine_state *out);
