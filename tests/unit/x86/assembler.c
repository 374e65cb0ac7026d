#include "assembler.h"

#include "../unit.h"

static const ZydisAccessedFlagsMask arithmetic_flags = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF |
                                                       ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
                                                       ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;

ZydisEncoderOperand in_memory(ZydisRegister base, ZydisRegister index, unsigned scale,
                              int64_t displacement, unsigned size)
{
	return (ZydisEncoderOperand){
		.type = ZYDIS_OPERAND_TYPE_MEMORY,
		.mem = { base, index, (uint8_t)scale, displacement, (uint16_t)size },
	};
}

ZydisEncoderOperand at_address(const void *address, unsigned size)
{
	return in_memory(ZYDIS_REGISTER_RIP, ZYDIS_REGISTER_NONE, 0, (intptr_t)address, size);
}

ZydisEncoderOperand in_register(ZydisRegister name)
{
	return (ZydisEncoderOperand){ .type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name };
}

ZydisEncoderOperand constant(int64_t value)
{
	return (ZydisEncoderOperand){ .type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value };
}

ZydisRegister general_register(unsigned number, unsigned size)
{
	// Zydis lists ah to bh after the first four bytes.
	if (size == 1)
		return ZYDIS_REGISTER_AL + number + (number < 4 ? 0 : 4);
	return number + (size == 2   ? ZYDIS_REGISTER_AX
	                 : size == 4 ? ZYDIS_REGISTER_EAX
	                             : ZYDIS_REGISTER_RAX);
}

static bool add(struct assembler *a, const uint8_t *bytes, size_t size)
{
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	assert_true(ZYAN_SUCCESS(
		ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction)));
	assert_int_equal(instruction.length, size);
	// Zydis likes the moves between rax and a bare address, which compilers do not write.
	if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV && (instruction.opcode & 0xfc) == 0xa0)
		return false;
	const ZydisAccessedFlags *flags = instruction.cpu_flags;
	if (flags->tested & arithmetic_flags & ~a->defined_flags)
		return false;
	// A count of zero leaves the flags as they were, whether they were defined or not.
	if (instruction.meta.category != ZYDIS_CATEGORY_SHIFT &&
	    instruction.meta.category != ZYDIS_CATEGORY_ROTATE)
		a->defined_flags |= flags->modified | flags->set_0 | flags->set_1;
	a->defined_flags &= ~flags->undefined;

	assert_true(a->size + size <= CHILD_CODE_SIZE);
	memcpy(a->memory->code + a->size, bytes, size);
	a->lengths[a->size] = instruction.length;
	a->size += instruction.length;
	return true;
}

bool assemble_request(struct assembler *a, ZydisEncoderRequest request)
{
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZyanUSize size = sizeof(bytes);

	request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
	while (request.operand_count < ZYDIS_ENCODER_MAX_OPERANDS &&
	       request.operands[request.operand_count].type != ZYDIS_OPERAND_TYPE_UNUSED)
		request.operand_count++;
	return ZYAN_SUCCESS(ZydisEncoderEncodeInstructionAbsolute(
		       &request, bytes, &size, (uintptr_t)a->memory->code + a->size)) &&
	       add(a, bytes, size);
}

void assemble(struct assembler *a, ZydisMnemonic mnemonic, const ZydisEncoderOperand *operands)
{
	ZydisEncoderRequest request = { .mnemonic = mnemonic };

	memcpy(request.operands, operands, sizeof(request.operands));
	if (!assemble_request(a, request))
		fail_msg("cannot assemble %s", ZydisMnemonicGetString(mnemonic));
}

void assemble_bytes(struct assembler *a, const uint8_t *bytes, size_t size)
{
	if (!add(a, bytes, size))
		fail_msg("the instruction at %u tests a flag that is not defined", a->size);
}

void assemble_link(struct assembler *a, uint32_t end, uint32_t target)
{
	uint32_t distance = target - end;

	memcpy(a->memory->code + end - sizeof(distance), &distance, sizeof(distance));
}

const char *disassemble(const struct child_memory *memory, uint64_t address)
{
	static ZydisDisassembledInstruction instruction;
	uint64_t offset = address - (uintptr_t)memory->code;

	if (offset >= CHILD_CODE_SIZE ||
	    ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, address,
	                                      memory->code + offset, CHILD_CODE_SIZE - offset,
	                                      &instruction)))
		return "no instruction";
	return instruction.text;
}
