// Writes x86-64 instructions into a child's memory, and keeps notes about each.
#pragma once

#include <Zydis/Zydis.h>

#include "stepped_child.h"

struct assembler {
	struct child_memory *memory;
	uint32_t size; // of the code so far
	// The flags that the manuals promise a value for here. Only those may be tested.
	ZydisAccessedFlagsMask defined_flags;
	// By the offset at which an instruction starts.
	uint8_t lengths[CHILD_CODE_SIZE];
};

// A displacement from rip is given as the address that it is to reach.
ZydisEncoderOperand in_memory(ZydisRegister base, ZydisRegister index, unsigned scale,
                              int64_t displacement, unsigned size);
ZydisEncoderOperand at_address(const void *address, unsigned size);
ZydisEncoderOperand in_register(ZydisRegister name);
ZydisEncoderOperand constant(int64_t value);

// `number` is as encoded, and `size` is in bytes. Bytes are the low ones.
ZydisRegister general_register(unsigned number, unsigned size);

// False if there is no ordinary instruction like that, or if it would test a flag that is not
// defined.
bool assemble_request(struct assembler *a, ZydisEncoderRequest request);

// The test fails if these are refused.
void assemble(struct assembler *a, ZydisMnemonic mnemonic, const ZydisEncoderOperand *operands);
void assemble_bytes(struct assembler *a, const uint8_t *bytes, size_t size);

#define ASSEMBLE(a, mnemonic, ...)                                                                 \
	assemble(a, ZYDIS_MNEMONIC_##mnemonic,                                                     \
	         (const ZydisEncoderOperand[ZYDIS_ENCODER_MAX_OPERANDS]){ __VA_ARGS__ })
#define ASSEMBLE_BYTES(a, ...)                                                                     \
	assemble_bytes(a, (const uint8_t[]){ __VA_ARGS__ },                                        \
	               sizeof((const uint8_t[]){ __VA_ARGS__ }))

// Sets the 32-bit distance with which the instruction before `end` finishes.
void assemble_link(struct assembler *a, uint32_t end, uint32_t target);

// The text of the instruction at that address, for a message. The next call overwrites it.
const char *disassemble(const struct child_memory *memory, uint64_t address);
