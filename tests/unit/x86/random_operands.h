// Random operands that are safe to read and to write.
#pragma once

#include "assembler.h"
#include "forms.h"

// All accesses fall into a small part of the data, so that loads often meet earlier stores. That
// part lies across the end of a page.
uint8_t *random_place(const struct assembler *a, uint64_t *seed);

// The number of any general register but the stack pointer.
unsigned random_register(uint64_t *seed);

// This may first assemble instructions that prepare the address. They leave the flags alone.
ZydisEncoderOperand random_memory(struct assembler *a, uint64_t *seed, unsigned size,
                                  ZydisInstructionAttributes *prefixes);

// An instruction of that form. Not every one can be encoded: ah does not go with r8, for instance.
ZydisEncoderRequest random_instruction(struct assembler *a, uint64_t *seed,
                                       const struct form *form);
