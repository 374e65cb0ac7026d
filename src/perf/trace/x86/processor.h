// Direct use of this thread's own processor state. On other architectures these do nothing.
//
// pgokit's own code has no use for the x87 unit or for floating-point arithmetic during a run. So
// the traced thread's x87 registers and MXCSR are loaded once, and stubs use them in place.
#pragma once

#include "perf/trace/x86/state.h"

enum {
	MXCSR_FLAGS = 0x3f, // the exceptions that have happened
	MXCSR_MASK_SHIFT = 7,
	MXCSR_MASKS = MXCSR_FLAGS << MXCSR_MASK_SHIFT, // the exceptions that do not trap
	X87_DEFAULT_CONTROL = 0x37f,
};

void processor_save_fpu(struct fpu_state *out);
void processor_load_fpu(const struct fpu_state *fpu);

uint32_t processor_mxcsr(void);
void processor_set_mxcsr(uint32_t mxcsr);
uint16_t processor_x87_status(void);

// These run rdtsc, rdtscp for the processor's number, and xgetbv for XCR0.
uint64_t processor_time(void);
uint32_t processor_number(void);
uint64_t processor_enabled_state(void);
