// Generates stubs: small functions that run one x86-64 instruction natively on a `machine_state`.
#pragma once

#include "perf/trace/x86/decoded.h"

enum {
	MAX_STUB_SIZE = 512
};

// Writes the stub for an instruction at `code`, and returns the address after it. The stub
// takes at most MAX_STUB_SIZE bytes. It works only at that address and only on `state`, which must
// be within 2 GiB of it.
uint8_t *stub_write(uint8_t *code, const struct decoded *decoded, struct machine_state *state);
