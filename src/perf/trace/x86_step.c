// Classifies an instruction, and describes its operand in a step. x86_stub.c generates the stubs.
#include "perf/trace/x86_step.h"

#include "perf/trace/x86_stub.h"

enum {
	OPCODE_MOVS = 0xa4,
	OPCODE_STOS = 0xaa,
	STRING_WIDTH_BIT = 0x01, // is set in those two if the elements are wider than a byte
	OPCODE_RET = 0xc3,       // the near return that pops no arguments
	// A Jcc has an opcode from 0x70 to 0x7f, or from 0x80 to 0x8f after an escape byte. The low
	// bits are its condition code.
	LAST_JCC_OPCODE = 0x8f,
	JCC_CONDITION_BITS = 0x0f,
};

// Whether instructions of this category affect nothing but their operands, so that a stub can run
// them.
static bool only_computes(ZydisInstructionCategory category)
{
	static const ZydisInstructionCategory categories[] = {
		ZYDIS_CATEGORY_ADOX_ADCX,   ZYDIS_CATEGORY_AES,       ZYDIS_CATEGORY_AVX,
		ZYDIS_CATEGORY_AVX2,        ZYDIS_CATEGORY_AVX512,    ZYDIS_CATEGORY_AVX512_BITALG,
		ZYDIS_CATEGORY_AVX512_VBMI, ZYDIS_CATEGORY_BINARY,    ZYDIS_CATEGORY_BITBYTE,
		ZYDIS_CATEGORY_BLEND,       ZYDIS_CATEGORY_BMI1,      ZYDIS_CATEGORY_BMI2,
		ZYDIS_CATEGORY_BROADCAST,   ZYDIS_CATEGORY_CMOV,      ZYDIS_CATEGORY_COMPRESS,
		ZYDIS_CATEGORY_CONFLICT,    ZYDIS_CATEGORY_CONVERT,   ZYDIS_CATEGORY_DATAXFER,
		ZYDIS_CATEGORY_EXPAND,      ZYDIS_CATEGORY_GFNI,      ZYDIS_CATEGORY_IFMA,
		ZYDIS_CATEGORY_KMASK,       ZYDIS_CATEGORY_LOGICAL,   ZYDIS_CATEGORY_LOGICAL_FP,
		ZYDIS_CATEGORY_LZCNT,       ZYDIS_CATEGORY_PCLMULQDQ, ZYDIS_CATEGORY_ROTATE,
		ZYDIS_CATEGORY_SEMAPHORE,   ZYDIS_CATEGORY_SETCC,     ZYDIS_CATEGORY_SHA,
		ZYDIS_CATEGORY_SHIFT,       ZYDIS_CATEGORY_SSE,       ZYDIS_CATEGORY_STTNI,
		ZYDIS_CATEGORY_VAES,        ZYDIS_CATEGORY_VBMI2,     ZYDIS_CATEGORY_VFMA,
		ZYDIS_CATEGORY_VPCLMULQDQ,
	};

	for (size_t i = 0; i < sizeof(categories) / sizeof(*categories); i++)
		if (categories[i] == category)
			return true;
	return false;
}

// Fills in the step's address from a memory operand, or from the operand of a lea. Returns false if
// a step cannot describe it: for example if it is implicit, has a vector index, is relative to gs,
// has a 32-bit address, or does not fit the scratch buffer. Zydis gives sizes in bits.
static bool describe_memory(const struct decoded *d, const ZydisDecodedOperand *operand,
                            struct step *step)
{
	bool is_access = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;

	if ((!is_access && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN) ||
	    operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM ||
	    operand->mem.segment == ZYDIS_REGISTER_GS || d->instruction.address_width != 64 ||
	    (is_access && (operand->size < 8 || operand->size > 8 * VECTOR_SIZE)))
		return false;
	step->segment = is_access && operand->mem.segment == ZYDIS_REGISTER_FS ? REGISTER_FS
	                                                                       : REGISTER_ZERO;
	step->needs |= step->segment == REGISTER_FS ? UNKNOWN_FS : 0;
	step->base = general_number(operand->mem.base);
	step->index = general_number(operand->mem.index);
	step->scale = operand->mem.scale;
	step->offset = (uint64_t)operand->mem.disp.value;
	step->memory_size = is_access ? (uint8_t)(operand->size / 8) : 0;
	step->writes_memory = is_written(operand);
	return true;
}

// Fills in the operand of a push, call, branch or jump. Returns false unless it is a 64-bit
// register, memory operand or immediate, and also for a far branch.
static bool describe_value(const struct decoded *d, struct step *step)
{
	const ZydisDecodedOperand *operand = d->operands;

	if (d->instruction.operand_width != 64 ||
	    d->instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return false;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return describe_memory(d, operand, step) && step->memory_size == 8;
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		step->offset = operand->imm.value.u;
		step->base = operand->imm.is_relative ? REGISTER_IP : REGISTER_ZERO;
		return true;
	}
	if (class_of(operand) != ZYDIS_REGCLASS_GPR64)
		return false;
	step->base = general_number(operand->reg.value);
	return true;
}

// Returns whether a stub can run the instruction, and fills in its memory operand and the vector
// register that it writes.
static bool describe_computation(const struct decoded *d, struct step *step)
{
	const ZydisDecodedInstruction *instruction = &d->instruction;
	ZydisMnemonic mnemonic = instruction->mnemonic;
	bool is_legacy = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	// With the bit offset in a register, these can address memory far outside their operand.
	bool can_overrun_operand =
		(mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
	         mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS) &&
		d->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
	// A division can raise SIGFPE, and an extension that this processor lacks raises SIGILL.
	// Such an instruction must not have rsp as an operand, because the signal handler cannot
	// run while rsp holds the traced thread's value.
	bool can_fault = instruction->meta.isa_ext != ZYDIS_ISA_EXT_BASE ||
	                 mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV;

	if (!only_computes(instruction->meta.category) || !instruction->operand_count ||
	    (!is_legacy && instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_VEX &&
	     instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX))
		return false;
	for (size_t i = 0; i < instruction->operand_count; i++) {
		const ZydisDecodedOperand *operand = &d->operands[i];
		ZydisRegisterClass class = class_of(operand);
		if (is_vector(class) || class == ZYDIS_REGCLASS_MASK)
			step->needs |= UNKNOWN_EXTENDED;
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			if (can_overrun_operand || !describe_memory(d, operand, step) ||
			    !step->memory_size)
				return false;
		} else if (is_general(class)) {
			if (can_fault && general_number(operand->reg.value) == REGISTER_SP)
				return false;
		} else if (is_vector(class)) {
			// VEX and EVEX instructions zero the rest of the register they write.
			if (!is_legacy && is_written(operand)) {
				step->destination = (uint8_t)ZydisRegisterGetId(operand->reg.value);
				step->width = (uint8_t)(ZydisRegisterClassGetWidth(
								ZYDIS_MACHINE_MODE_LONG_64, class) /
				                        8);
			}
		} else if (class != ZYDIS_REGCLASS_FLAGS && class != ZYDIS_REGCLASS_MASK &&
		           operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			return false;
		}
	}
	return true;
}

// Of the string instructions, only plain `rep movs` and `rep stos` are supported.
static enum step_kind describe_string(const ZydisDecodedInstruction *instruction, struct step *step)
{
	uint8_t opcode = (uint8_t)(instruction->opcode & ~STRING_WIDTH_BIT);

	step->width = instruction->operand_width / 8;
	if (!(instruction->attributes & ZYDIS_ATTRIB_HAS_REP) ||
	    (instruction->attributes & ZYDIS_ATTRIB_HAS_SEGMENT) ||
	    instruction->address_width != 64)
		return STEP_END;
	return opcode == OPCODE_MOVS ? STEP_COPY : opcode == OPCODE_STOS ? STEP_FILL : STEP_END;
}

static enum step_kind classify(const struct decoded *d, struct step *step)
{
	const ZydisDecodedInstruction *instruction = &d->instruction;

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
	// vzeroupper can be skipped, as compiled code does not read the zeros that it leaves.
	case ZYDIS_MNEMONIC_VZEROUPPER:
		return STEP_NOTHING;
	case ZYDIS_MNEMONIC_LEA:
		step->destination = general_number(d->operands[0].reg.value);
		step->width = instruction->operand_width / 8;
		return step->width >= 4 && describe_memory(d, &d->operands[1], step) ? STEP_ADDRESS
		                                                                     : STEP_END;
	case ZYDIS_MNEMONIC_PUSH:
		return describe_value(d, step) ? STEP_PUSH : STEP_END;
	case ZYDIS_MNEMONIC_POP:
		if (class_of(d->operands) != ZYDIS_REGCLASS_GPR64)
			return STEP_END;
		step->destination = general_number(d->operands[0].reg.value);
		return STEP_POP;
	case ZYDIS_MNEMONIC_LEAVE:
		return STEP_LEAVE;
	case ZYDIS_MNEMONIC_JMP:
		return describe_value(d, step) ? STEP_JUMP : STEP_END;
	case ZYDIS_MNEMONIC_CALL:
		return describe_value(d, step) ? STEP_CALL : STEP_END;
	case ZYDIS_MNEMONIC_RET:
		return instruction->opcode == OPCODE_RET ? STEP_RETURN : STEP_END;
	default:
		break;
	}
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_PREFETCH:
		return STEP_NOTHING;
	case ZYDIS_CATEGORY_STRINGOP:
		return describe_string(instruction, step);
	case ZYDIS_CATEGORY_COND_BR:
		// The other conditional branches, such as loop and jrcxz, have no condition code.
		step->condition = instruction->opcode & JCC_CONDITION_BITS;
		return instruction->opcode <= LAST_JCC_OPCODE && describe_value(d, step)
		               ? STEP_BRANCH
		               : STEP_END;
	default:
		return describe_computation(d, step) ? STEP_COMPUTE : STEP_END;
	}
}

void step_prepare(struct step *step, struct machine_state *state, uint8_t **code)
{
	struct decoded decoded;
	ZydisDecoder decoder;

	step->segment = step->base = step->index = REGISTER_ZERO;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, step->bytes, STEP_WINDOW,
	                                       &decoded.instruction, decoded.operands)))
		return;
	step->length = decoded.instruction.length;
	step->kind = (uint8_t)classify(&decoded, step);
	if (step->kind == STEP_COMPUTE) {
		step->stub = (void (*)(void))*code;
		*code = stub_write(*code, step, &decoded, state);
	}
}
