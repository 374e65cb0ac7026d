// One x86-64 instruction, prepared for running on a copy of a thread's state.
//
// Only control flow, the stack and addresses are interpreted. Anything that just computes is run by
// this processor, in a stub that loads the instruction's registers from the copy and stores them
// back, with its memory operand pointed at a scratch buffer. So no instruction's arithmetic is
// written out here, vector extensions included, and none can reach other memory or the kernel.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Indexes into `general`, which starts in the order of the encoding.
enum {
	REGISTER_AX = 0,
	REGISTER_CX = 1,
	REGISTER_SP = 4,
	REGISTER_BP = 5,
	REGISTER_SI = 6,
	REGISTER_DI = 7,
	REGISTER_IP = 16,
	REGISTER_FS = 17, // its base
	REGISTER_ZERO = 18,
	REGISTER_COUNT = 19,
};

enum {
	VECTOR_SIZE = 64,
	STEP_WINDOW = 16, // bytes; one more than the longest instruction
	MAX_STUB_SIZE = 512,
};

struct machine_state {
	alignas(VECTOR_SIZE) uint8_t operand[VECTOR_SIZE];
	uint8_t vectors[32][VECTOR_SIZE];
	uint64_t masks[8];
	uint64_t general[REGISTER_COUNT];
	uint64_t flags; // only those that arithmetic sets matter
	uint64_t own_stack;
};

enum step_kind {
	STEP_END, // a system call, or anything else that cannot be followed
	STEP_NOTHING,
	STEP_COMPUTE,
	STEP_ADDRESS, // lea
	STEP_PUSH,
	STEP_POP,
	STEP_LEAVE,
	STEP_BRANCH,
	STEP_JUMP,
	STEP_CALL,
	STEP_RETURN,
	STEP_COPY, // rep movs
	STEP_FILL, // rep stos
};

struct step {
	uint8_t bytes[STEP_WINDOW]; // The step depends on nothing else, not even on its address.
	void (*stub)(void);
	// The operand is this sum, or the memory there.
	uint64_t offset;
	uint8_t segment, base, index, scale;
	uint8_t memory_size; // 0 if there is no memory operand
	bool writes_memory;
	uint8_t kind, length;
	uint8_t condition;   // of a branch, as encoded
	uint8_t destination; // of lea and pop, or the vector register that is written
	uint8_t width;       // in bytes, of that result or of a string's items; above it are zeros
};

// Fills in a step from its `bytes`. A stub is written at `*code`, which moves on by at most
// MAX_STUB_SIZE and must be within 2 GiB of the state.
void step_prepare(struct step *step, struct machine_state *state, uint8_t **code);
