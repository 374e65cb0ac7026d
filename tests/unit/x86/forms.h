// The computing instructions that random programs are made of. None of them can fault.
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stddef.h>

enum extension {
	SSE2, // Every x86-64 processor has this much.
	SSE4,
	BMI2,
	AVX2,
	AVX512,
};

// Each letter of `operands` stands for one of them:
//   r  a general register        m  that, or memory       M  memory
//   v  a vector register         w  that, or memory       W  aligned memory
//   i  a signed byte             u  a count below 64      c  the register cl
//   k  a mask register           K  the mask that selects the elements of the result
// A digit or x after a letter gives that operand a size of its own, in bytes; x is 16.
struct form {
	ZydisMnemonic mnemonic;
	const char *operands;
	unsigned sizes; // in bytes; the sum of those that the instruction can have
	enum extension extension;
};

enum {
	MAX_FORMS = 256
};

extern const struct form forms[];
extern const size_t form_count;

bool processor_has(enum extension extension);
