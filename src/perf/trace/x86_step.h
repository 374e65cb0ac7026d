// A step is one x86-64 instruction, prepared for running on a copy of a thread's state.
//
// Only control flow, stack operations, string operations and addresses are interpreted. An
// instruction that just computes is run natively, in a stub (see x86_stub.c). The stub loads the
// instruction's registers from the copy and stores them back, and redirects its memory operand to a
// scratch buffer. So pgokit does not have to emulate any arithmetic, vector extensions included,
// and no instruction can reach other memory or the kernel.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Indexes into `machine_state.general`. The first 16 are the registers' numbers in machine code.
enum {
	REGISTER_AX = 0,
	REGISTER_CX = 1,
	REGISTER_BX = 3,
	REGISTER_SP = 4,
	REGISTER_BP = 5,
	REGISTER_SI = 6,
	REGISTER_DI = 7,
	REGISTER_R12 = 12,
	REGISTER_R13 = 13,
	REGISTER_R14 = 14,
	REGISTER_R15 = 15,
	REGISTER_IP = 16,
	REGISTER_FS = 17,   // the base address of the fs segment
	REGISTER_ZERO = 18, // always 0; stands for a part that an address lacks
	REGISTER_COUNT = 19,
};

enum {
	VECTOR_SIZE = 64, // bytes in a zmm register
	STEP_WINDOW = 16, // bytes; one more than the longest instruction
	MAX_STUB_SIZE = 512,
};

// Parts of `machine_state.unknown`.
#define UNKNOWN_EXTENDED ((UINT64_C(1) << 48) - 1) // all vector, mask and x87 registers
#define UNKNOWN_FS (UINT64_C(1) << 48)

struct machine_state {
	alignas(VECTOR_SIZE)
		uint8_t operand[VECTOR_SIZE]; // the scratch buffer for a memory operand
	uint8_t vectors[32][VECTOR_SIZE];
	uint64_t masks[8]; // AVX-512's k0 to k7
	uint64_t general[REGISTER_COUNT];
	uint64_t flags;     // rflags, of which only the arithmetic flags matter
	uint64_t unknown;   // the registers whose values are not known
	uint64_t own_stack; // where a stub saves its own rsp if the instruction uses that register
};

enum step_kind {
	STEP_END,     // a system call, or anything else that cannot be followed
	STEP_NOTHING, // a nop, fence, prefetch or the like
	STEP_COMPUTE, // run by a stub
	STEP_ADDRESS, // lea
	STEP_PUSH,
	STEP_POP,
	STEP_LEAVE,
	STEP_BRANCH, // a conditional jump
	STEP_JUMP,
	STEP_CALL,
	STEP_RETURN,
	STEP_COPY, // rep movs
	STEP_FILL, // rep stos
};

struct step {
	// The instruction and the bytes after it. The step depends on nothing else, not even on the
	// instruction's address.
	uint8_t bytes[STEP_WINDOW];
	void (*stub)(void);
	uint64_t needs; // the registers that must be known, as in `machine_state.unknown`
	// The operand is segment + base + index * scale + offset, or the memory at that address if
	// `memory_size` is not 0. `segment`, `base` and `index` are indexes into `general`.
	uint64_t offset;
	uint8_t segment, base, index, scale;
	uint8_t memory_size; // in bytes; 0 if there is no memory operand
	bool writes_memory;
	uint8_t kind, length; // an `enum step_kind`, and the instruction's size in bytes
	uint8_t condition;    // a branch's condition code, from the low bits of its opcode
	// The general register that a lea or pop writes, or the vector register that a VEX or EVEX
	// instruction writes.
	uint8_t destination;
	// The size in bytes of the result of a lea or of such a vector instruction; the rest of the
	// register becomes zero. For a string instruction, this is the size of an element.
	uint8_t width;
};

// Fills in a step that is zeroed except for its `bytes`. An instruction that is invalid or
// unsupported gives STEP_END. If the step needs a stub, this writes one at `*code` and advances
// `*code` by at most MAX_STUB_SIZE. `*code` must be within 2 GiB of `state`.
void step_prepare(struct step *step, struct machine_state *state, uint8_t **code);
