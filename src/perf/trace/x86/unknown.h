// Tracks which parts of the vector and mask registers hold unknown values.
//
// An instruction that only writes such a register may read unknown values, and its result is then
// unknown too. So a run goes on until an unknown value would reach a general register or the
// flags, or would be read from memory.
//
// A set of bytes has a bit for each. A mask register is either wholly known or wholly unknown.
#pragma once

#include "perf/trace/x86/state.h"

enum {
	MAX_FLOW_INPUTS = 4,
	NO_OUTPUT = UINT8_MAX,
};

// Returns the set of the first `size` bytes of a vector.
static inline uint64_t bytes_below(unsigned size)
{
	return size < VECTOR_SIZE ? (UINT64_C(1) << size) - 1 : UINT64_MAX;
}

// How unknown values pass through one instruction. Registers are numbered as in `unknown_bytes`.
struct unknown_flow {
	uint8_t input_count;
	uint8_t output;      // the register that it writes, or NO_OUTPUT
	bool escapes;        // it also writes to memory, a general register or the flags
	bool is_plain_store; // all that it does is to copy its input to memory
	// If `lane_size` is not 0, this mask register selects lanes of that size. Bytes are then
	// needed only in the selected lanes, and passed only in the others.
	uint8_t mask, lane_size;
	uint8_t inputs[MAX_FLOW_INPUTS];
	uint64_t computed; // the bytes of the output that depend on the needed bytes of all inputs
	struct {
		uint64_t needed;
		uint64_t passed; // each of these affects only the same byte of the output
	} bytes[MAX_FLOW_INPUTS];
};

struct decoded;

// Returns false if the instruction has more vector and mask operands than a flow can describe.
bool unknown_flow_describe(const struct decoded *decoded, struct unknown_flow *out);

// Updates the state for an instruction that is about to run. Returns false, and changes nothing, if
// an unknown value would escape.
bool unknown_flow_apply(const struct unknown_flow *flow, struct machine_state *state);

// These convert `state->unknown` to `state->unknown_bytes`, and back.
void unknown_expand(struct machine_state *state);
void unknown_summarize(struct machine_state *state);
