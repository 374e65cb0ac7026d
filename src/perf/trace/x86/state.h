// A copy of the registers of an x86-64 thread.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Indexes into `machine_state.general`. The first 16 are the registers' numbers in machine code.
enum {
	REGISTER_AX = 0,
	REGISTER_CX = 1,
	REGISTER_DX = 2,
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
	REGISTER_ZERO = 18, // always 0; stands for a part that an operand lacks
	// These two pass values between the steps of one instruction.
	REGISTER_ADDRESS = 19,
	REGISTER_VALUE = 20,
	REGISTER_COUNT = 21,
};

// Bits of rflags.
enum {
	CARRY_BIT = 0,
	PARITY_BIT = 2,
	AUXILIARY_CARRY_BIT = 4,
	ZERO_BIT = 6,
	SIGN_BIT = 7,
	DIRECTION_BIT = 10,
	OVERFLOW_BIT = 11,
	ARITHMETIC_FLAGS = 1 << CARRY_BIT | 1 << PARITY_BIT | 1 << AUXILIARY_CARRY_BIT |
	                   1 << ZERO_BIT | 1 << SIGN_BIT | 1 << OVERFLOW_BIT,
};

enum {
	XMM_SIZE = 16,
	YMM_SIZE = 32,
	VECTOR_SIZE = 64, // bytes in a zmm register
	VECTOR_COUNT = 32,
	MASK_COUNT = 8,
	// Where vector and mask registers are numbered together, the masks come last.
	FIRST_MASK = VECTOR_COUNT,
	VECTOR_AND_MASK_COUNT = VECTOR_COUNT + MASK_COUNT,
};

// Parts of `machine_state.unknown`.
#define UNKNOWN_VECTORS_AND_MASKS ((UINT64_C(1) << VECTOR_AND_MASK_COUNT) - 1) // a bit for each
// The x87 stack as it was before the run. MXCSR and the x87 control word are then the defaults.
#define UNKNOWN_X87 (UINT64_C(1) << 40)
#define UNKNOWN_X87_CONDITION (UINT64_C(1) << 41) // the result of the last x87 comparison
#define UNKNOWN_EXTENDED (UNKNOWN_VECTORS_AND_MASKS | UNKNOWN_X87 | UNKNOWN_X87_CONDITION)
#define UNKNOWN_FS (UINT64_C(1) << 48)

// The x87 unit and MXCSR, in the format of fxsave.
struct fpu_state {
	alignas(16) uint16_t control;
	uint16_t status;
	uint8_t tags; // a bit for each register of the stack that is in use
	uint8_t last_instruction[19];
	uint32_t mxcsr, mxcsr_mask;
	uint8_t stack[8][16];
	uint8_t unused[352];
};

struct machine_state {
	alignas(VECTOR_SIZE)
		uint8_t operand[VECTOR_SIZE]; // the scratch buffer for a memory operand
	uint8_t vectors[VECTOR_COUNT][VECTOR_SIZE];
	uint64_t masks[MASK_COUNT]; // AVX-512's k0 to k7
	uint64_t general[REGISTER_COUNT];
	uint64_t flags;     // rflags; during a run, only the arithmetic flags are kept here
	uint64_t unknown;   // the registers whose values are not known, or not wholly
	uint64_t own_stack; // where a stub saves its own rsp if the instruction uses that register
	// Which bytes of each vector and mask register are unknown; see unknown.h. A run sets these
	// from `unknown` when it starts.
	uint64_t unknown_bytes[VECTOR_AND_MASK_COUNT];
	struct fpu_state fpu;
};
