// Translates x86-64 instructions into steps, which run on a copy of a thread's state.
//
// Control flow, memory accesses and the commonest integer instructions become a few simple steps
// each. Any other instruction that just computes becomes one step that runs it natively; see
// computation.h. Steps do not depend on the address of their code.
#pragma once

#include "perf/trace/x86/computation.h"

enum {
	MAX_INSTRUCTION_SIZE = 15,
	MAX_STEPS_PER_INSTRUCTION = 8,
};

// The comments name the fields of `struct step`. "The address" is base + index * scale +
// displacement, and "the value" is source + immediate. `size` is that of the operands.
enum step_kind {
	STEP_NOTHING, // a nop, fence, prefetch or the like
	// These set all of `destination`.
	STEP_ADDRESS,     // to the address
	STEP_MOVE,        // to the value
	STEP_SIGN_EXTEND, // to the value, with its sign extended
	STEP_LOAD,        // to the memory at the address
	STEP_CONSTANT,    // to `immediate` in the upper half and `displacement` in the lower
	STEP_POP,
	STEP_MERGE, // puts the value in the low bytes of `destination`
	STEP_STORE, // puts the value at the address
	STEP_PUSH,
	// These combine `base` with the value, and set `destination` and the flags.
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_INCREMENT, // adds, but keeps the carry
	STEP_AND,
	STEP_OR,
	STEP_XOR,
	STEP_SHIFT_LEFT,
	STEP_SHIFT_RIGHT,
	STEP_SHIFT_SIGNED,
	STEP_SET_IF,  // sets the low byte of `destination` to whether `condition` holds
	STEP_MOVE_IF, // cmov from `source`
	STEP_COMPUTE, // runs `computation`, whose memory operand is at the address

	// These go to the address, and are the last steps of their blocks.
	STEP_BRANCH, // if `condition` holds
	STEP_JUMP,
	STEP_CALL,
	STEP_RETURN, // has no address, but pops `displacement` further bytes
	STEP_LOOP,   // `variant` is an `enum loop_variant`, and `size` is that of the counter

	// The rest are rare.
	STEP_END,         // a system call, or anything else that cannot be followed
	STEP_REQUIRE_FS,  // ends the run if the base of fs is unknown
	STEP_CHARGE,      // counts as `immediate` further instructions
	STEP_PAUSE,       // only lets time pass
	STEP_BIT_ADDRESS, // moves `destination` on to the word that holds bit number `source`
	STEP_BIT,         // tests bit `source` of `destination`; `variant` is an `enum bit_variant`
	STEP_STRING,      // see `string`
	STEP_GATHER,      // see `lanes`
	STEP_SCATTER,
	STEP_ZERO_VECTORS, // clears the first 16 vector registers, all but xmm if `variant` is set
	STEP_READ_TIME,    // rdtsc, or rdtscp if `variant` is set
	STEP_READ_XCR,     // xgetbv
	// These copy a special register to `destination`, or from `source`.
	STEP_READ_FLAGS,
	STEP_WRITE_FLAGS,
	STEP_READ_MXCSR,
	STEP_WRITE_MXCSR,
	STEP_SET_DIRECTION, // to `variant`
};

// These are in the order of their opcodes.
enum loop_variant {
	LOOP_WHILE_UNEQUAL,
	LOOP_WHILE_EQUAL,
	LOOP_PLAIN,
	LOOP_SKIP, // jrcxz
};

enum bit_variant {
	BIT_KEEP,
	BIT_SET,
	BIT_CLEAR,
	BIT_FLIP,
};

// These are the opcodes for elements of one byte.
enum string_operation {
	STRING_COPY = 0xa4,
	STRING_COMPARE = 0xa6,
	STRING_STORE = 0xaa,
	STRING_LOAD = 0xac,
	STRING_SCAN = 0xae,
};

// Steps are small because a run usually starts with none of them in the processor's caches.
struct step {
	uint8_t kind;  // an `enum step_kind`
	uint8_t start; // the offset of the instruction in its block
	uint8_t size;  // in bytes
	// Indexes into `machine_state.general`. REGISTER_IP holds the address of the block.
	uint8_t destination, source, base, index;
	uint8_t scale;
	int32_t displacement;
	union {
		int32_t immediate;
		uint32_t computation; // an index into `computations.items`
		uint8_t condition;    // a condition code, as in the low bits of an opcode
		uint8_t variant;
		struct {
			uint8_t operation; // an `enum string_operation`
			bool repeats, while_equal;
		} string;
		// In a gather or scatter, `destination` is the vector of data, `index` is the
		// vector of indexes, and `source` is the vector or mask register that selects
		// lanes.
		struct {
			uint8_t count, index_size;
		} lanes;
	};
};

struct translation {
	struct step steps[MAX_STEPS_PER_INSTRUCTION];
	uint8_t step_count;
	uint8_t length;  // of the instruction, or 0 if the bytes are not one
	uint16_t delay;  // see delay.h
	bool ends_block; // it may branch, end the run, or count as several instructions
};

// Translates the instruction at the start of the `size` bytes, which are `start` bytes into their
// block. An instruction that is invalid or unsupported gives STEP_END. `computations` must have
// room for one more.
void step_translate(const uint8_t *bytes, size_t size, uint8_t start,
                    struct computations *computations, struct translation *out);
