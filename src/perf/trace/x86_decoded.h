// An instruction as Zydis decodes it, and the questions about its operands that both x86_step.c and
// x86_stub.c ask.
#pragma once

#include <Zydis/Zydis.h>

#include "perf/trace/x86_step.h"

// The operands include the implicit ones, such as the flags, or rax and rdx for a division.
struct decoded {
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
	if (reg == ZYDIS_REGISTER_NONE || reg == ZYDIS_REGISTER_RIP)
		return reg == ZYDIS_REGISTER_RIP ? REGISTER_IP : REGISTER_ZERO;
	return (uint8_t)ZydisRegisterGetId(
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg));
}

static inline bool is_written(const ZydisDecodedOperand *operand)
{
	return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}
