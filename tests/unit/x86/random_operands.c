#include "random_operands.h"

#include "../random.h"

enum {
	STACK_POINTER = 4,
	SPREAD = 256,
};

uint8_t *random_place(const struct assembler *a, uint64_t *seed)
{
	return a->memory->data + CHILD_PAGE - SPREAD / 2 + random_below(seed, SPREAD);
}

unsigned random_register(uint64_t *seed)
{
	unsigned number = random_below(seed, 15);

	return number + (number >= STACK_POINTER);
}

ZydisEncoderOperand random_memory(struct assembler *a, uint64_t *seed, unsigned size,
                                  ZydisInstructionAttributes *prefixes)
{
	const ZydisRegister none = ZYDIS_REGISTER_NONE;
	uint8_t *place = random_place(a, seed);
	ZydisRegister base = general_register(random_register(seed), 8);
	ZydisRegister index = general_register(random_register(seed), 8);
	ZydisRegister source = general_register(random_register(seed), 1);
	unsigned scale = 1U << random_below(seed, 4);
	int64_t displacement = (int64_t)random_below(seed, 600) - 300;

	switch (random_below(seed, 6)) {
	case 0:
		return at_address(place, size);
	case 1:
		// This stays below the stack pointer, where nothing is needed any more.
		return in_memory(ZYDIS_REGISTER_RSP, none, 0, -64 - (int)random_below(seed, 64),
		                 size);
	case 2:
		*prefixes |= ZYDIS_ATTRIB_HAS_SEGMENT_FS;
		return in_memory(none, none, 0, place - a->memory->data, size);
	case 3:
		*prefixes |= ZYDIS_ATTRIB_HAS_SEGMENT_FS;
		ASSEMBLE(a, MOVSX, in_register(base), in_register(source));
		return in_memory(base, none, 0, place - a->memory->data, size);
	default:
		ASSEMBLE(a, MOVSX, in_register(index), in_register(source));
		ASSEMBLE(a, LEA, in_register(base), at_address(place - displacement, 8));
		return base == index ? in_memory(base, none, 0, displacement, size)
		                     : in_memory(base, index, scale, displacement, size);
	}
}

static ZydisEncoderOperand random_general(uint64_t *seed, unsigned size)
{
	if (size == 1 && random_below(seed, 4) == 0)
		return in_register(ZYDIS_REGISTER_AH + random_below(seed, 4));
	return in_register(general_register(random_register(seed), size));
}

static ZydisEncoderOperand random_vector(uint64_t *seed, unsigned size, enum extension extension)
{
	ZydisRegister first = size == 64   ? ZYDIS_REGISTER_ZMM0
	                      : size == 32 ? ZYDIS_REGISTER_YMM0
	                                   : ZYDIS_REGISTER_XMM0;

	return in_register(first + random_below(seed, extension == AVX512 ? 32 : 16));
}

static ZydisEncoderOperand random_operand(struct assembler *a, uint64_t *seed, char letter,
                                          unsigned size, enum extension extension,
                                          ZydisInstructionAttributes *prefixes)
{
	if (letter == 'M' || ((letter == 'm' || letter == 'w') && random_below(seed, 2)))
		return random_memory(a, seed, size, prefixes);
	switch (letter) {
	case 'r':
	case 'm':
		return random_general(seed, size);
	case 'v':
	case 'w':
		return random_vector(seed, size, extension);
	case 'W': {
		uint8_t *place = random_place(a, seed);
		return at_address(place - (uintptr_t)place % size, size);
	}
	case 'i':
		return constant((int64_t)random_below(seed, 256) - 128);
	case 'u':
		return constant(random_below(seed, 64));
	case 'c':
		return in_register(ZYDIS_REGISTER_CL);
	default:
		return in_register(ZYDIS_REGISTER_K0 + random_below(seed, 8));
	}
}

ZydisEncoderRequest random_instruction(struct assembler *a, uint64_t *seed, const struct form *form)
{
	ZydisEncoderRequest request = { .mnemonic = form->mnemonic };
	ZydisEncoderOperand *operand = request.operands;
	unsigned size;

	do
		size = 1U << random_below(seed, 7);
	while (!(form->sizes & size));
	for (const char *next = form->operands; *next;) {
		char letter = *next++;
		unsigned own_size = *next == 'x'                   ? 16
		                    : *next >= '1' && *next <= '8' ? (unsigned)(*next - '0')
		                                                   : 0;
		next += own_size != 0;
		*operand++ = random_operand(a, seed, letter, own_size ? own_size : size,
		                            form->extension, &request.prefixes);
	}
	return request;
}
