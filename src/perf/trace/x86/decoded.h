// An instruction as Zydis decodes it, and the questions about its operands that several files
// ask.
#pragma once

#include <Zydis/Zydis.h>

#include "base/numbers.h"
#include "perf/trace/x86/state.h"

// The operands include the implicit ones, such as the flags, or rax and rdx for a division.
struct decoded {
	const uint8_t *bytes;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

// Returns ZYDIS_REGCLASS_INVALID if the operand is not a register.
static inline ZydisRegisterClass class_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER
	               ? ZydisRegisterGetClass(operand->reg.value)
	               : ZYDIS_REGCLASS_INVALID;
}

static inline bool is_general(ZydisRegisterClass class)
{
	return class >= ZYDIS_REGCLASS_GPR8 && class <= ZYDIS_REGCLASS_GPR64;
}

static inline bool is_vector(ZydisRegisterClass class)
{
	return class >= ZYDIS_REGCLASS_XMM && class <= ZYDIS_REGCLASS_ZMM;
}

// Returns the index into `machine_state.general` of the 64-bit register that contains `reg`. An
// absent register, such as the index of an address that has none, gives REGISTER_ZERO.
static inline uint8_t general_number(ZydisRegister reg)
{
	if (reg == ZYDIS_REGISTER_NONE)
		return REGISTER_ZERO;
	if (reg == ZYDIS_REGISTER_RIP || reg == ZYDIS_REGISTER_EIP)
		return REGISTER_IP;
	return (uint8_t)ZydisRegisterGetId(
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg));
}

static inline uint8_t vector_or_mask_number(ZydisRegister reg)
{
	return (uint8_t)(ZydisRegisterGetId(reg) +
	                 (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_MASK ? FIRST_MASK : 0));
}

// Zydis gives sizes in bits, and these two give them in bytes.
static inline uint8_t register_size(ZydisRegister reg)
{
	return (uint8_t)(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8);
}

static inline unsigned size_of(const ZydisDecodedOperand *operand)
{
	return operand->size / 8U;
}

static inline bool is_memory(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

// Zydis 4.0 lists the flags as an operand that is only read for cmc, adcx and adox, so this does
// not go by the operands.
static inline ZydisAccessedFlagsMask written_flags(const ZydisDecodedInstruction *instruction)
{
	const ZydisAccessedFlags *flags = instruction->cpu_flags;

	return flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
}

static inline bool is_written(const ZydisDecodedOperand *operand)
{
	return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}
