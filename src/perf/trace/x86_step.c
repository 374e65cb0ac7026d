#include "perf/trace/x86_step.h"

#include <Zydis/Zydis.h>
#include <string.h>

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct stub {
	uint8_t *next;
	struct machine_state *state;
	const struct decoded *decoded;
};

#define EMIT(stub, ...)                                                                            \
	emit(stub, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

static void emit(struct stub *stub, const uint8_t *bytes, size_t size)
{
	memcpy(stub->next, bytes, size);
	stub->next += size;
}

// The ModRM byte and offset for a place in the state; `rest` bytes of the instruction follow.
static void emit_place(struct stub *stub, unsigned reg, const void *place, size_t rest)
{
	EMIT(stub, (uint8_t)((reg & 7) << 3 | 5));
	int32_t offset =
		(int32_t)((intptr_t)place - (intptr_t)(stub->next + sizeof(offset) + rest));
	emit(stub, (const uint8_t *)&offset, sizeof(offset));
}

static void move_general(struct stub *stub, unsigned number, const uint64_t *place, bool stores)
{
	EMIT(stub, number & 8 ? 0x4c : 0x48, stores ? 0x89 : 0x8b);
	emit_place(stub, number, place, 0);
}

static void move_vector(struct stub *stub, unsigned number, unsigned bits, bool stores)
{
	uint8_t low_bank = number & 8 ? 0 : 0x80;

	if (stub->decoded->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		EMIT(stub, number & 8 ? 0x44 : 0x40, 0x0f);
	else if (number < 16 && bits < 512)
		EMIT(stub, 0xc5, low_bank | (bits == 256 ? 0x7c : 0x78));
	else
		EMIT(stub, 0x62, low_bank | (number & 16 ? 0x61 : 0x71), 0x7c,
		     (uint8_t)(bits / 256 << 5 | 8));
	EMIT(stub, stores ? 0x11 : 0x10); // movups
	emit_place(stub, number, stub->state->vectors[number], 0);
}

static ZydisRegisterClass class_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER
	               ? ZydisRegisterGetClass(operand->reg.value)
	               : ZYDIS_REGCLASS_INVALID;
}

static bool is_general(ZydisRegisterClass class)
{
	return class >= ZYDIS_REGCLASS_GPR8 && class <= ZYDIS_REGCLASS_GPR64;
}

static bool is_vector(ZydisRegisterClass class)
{
	return class >= ZYDIS_REGCLASS_XMM && class <= ZYDIS_REGCLASS_ZMM;
}

static uint8_t general_number(ZydisRegister reg)
{
	if (reg == ZYDIS_REGISTER_NONE || reg == ZYDIS_REGISTER_RIP)
		return reg == ZYDIS_REGISTER_RIP ? REGISTER_IP : REGISTER_ZERO;
	return (uint8_t)ZydisRegisterGetId(
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg));
}

static bool is_written(const ZydisDecodedOperand *operand)
{
	return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

static void move_registers(struct stub *stub, bool stores)
{
	for (size_t i = 0; i < stub->decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &stub->decoded->operands[i];
		ZydisRegisterClass class = class_of(operand);
		if (class == ZYDIS_REGCLASS_INVALID || (stores && !is_written(operand)))
			continue;
		unsigned number = is_general(class)
		                          ? general_number(operand->reg.value)
		                          : (uint8_t)ZydisRegisterGetId(operand->reg.value);
		if (is_general(class)) {
			move_general(stub, number, &stub->state->general[number], stores);
		} else if (is_vector(class)) {
			move_vector(stub, number,
			            ZydisRegisterClassGetWidth(ZYDIS_MACHINE_MODE_LONG_64, class),
			            stores);
		} else if (class == ZYDIS_REGCLASS_MASK) {
			EMIT(stub, 0xc4, 0xe1, 0xf8, stores ? 0x91 : 0x90); // kmovq
			emit_place(stub, number, &stub->state->masks[number], 0);
		}
	}
}

// With its memory operand, if any, replaced by the scratch buffer.
static void emit_instruction(struct stub *stub, const struct step *step)
{
	const ZydisDecodedInstruction *instruction = &stub->decoded->instruction;
	size_t modrm = instruction->raw.modrm.offset;
	size_t rest = (size_t)(instruction->raw.imm[0].size + instruction->raw.imm[1].size) / 8;

	if (!step->memory_size) {
		emit(stub, step->bytes, step->length);
		return;
	}
	for (size_t i = 0; i < modrm; i++) {
		bool is_segment = i < instruction->raw.prefix_count &&
		                  (step->bytes[i] == 0x64 || step->bytes[i] == 0x65);
		EMIT(stub, is_segment ? 0x3e : step->bytes[i]);
	}
	emit_place(stub, instruction->raw.modrm.reg, stub->state->operand, rest);
	emit(stub, step->bytes + step->length - rest, rest);
}

// Whether the flags that the instruction leaves depend on those before it.
static bool needs_flags(const ZydisDecodedInstruction *instruction)
{
	const ZydisAccessedFlags *flags = instruction->cpu_flags;
	ZydisAccessedFlagsMask written =
		flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
	ZydisAccessedFlagsMask tested_by_branches = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF |
	                                            ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF |
	                                            ZYDIS_CPUFLAG_OF;

	// A shift by nothing keeps them.
	return flags->tested || (~written & tested_by_branches) ||
	       instruction->meta.category == ZYDIS_CATEGORY_SHIFT;
}

static void write_stub(struct stub *stub, const struct step *step)
{
	static const uint8_t preserved[] = { 3, 5, 12, 13, 14, 15 };
	const struct decoded *d = stub->decoded;
	bool uses_flags = false, writes_flags = false;
	unsigned used = 0;

	for (size_t i = 0; i < d->instruction.operand_count; i++) {
		ZydisRegisterClass class = class_of(&d->operands[i]);
		used |= is_general(class) ? 1U << general_number(d->operands[i].reg.value) : 0;
		uses_flags |= class == ZYDIS_REGCLASS_FLAGS;
		writes_flags |= class == ZYDIS_REGCLASS_FLAGS && is_written(&d->operands[i]);
	}
	for (size_t i = 0; i < sizeof(preserved); i++)
		if (used >> preserved[i] & 1)
			EMIT(stub, 0x40 | preserved[i] >> 3, 0x50 | (preserved[i] & 7)); // push
	if (uses_flags && needs_flags(&d->instruction)) {
		EMIT(stub, 0xff); // push
		emit_place(stub, 6, &stub->state->flags, 0);
		EMIT(stub, 0x9d); // popf
	}
	if (used >> REGISTER_SP & 1)
		move_general(stub, REGISTER_SP, &stub->state->own_stack, true);
	move_registers(stub, false);
	emit_instruction(stub, step);
	move_registers(stub, true);
	if (used >> REGISTER_SP & 1)
		move_general(stub, REGISTER_SP, &stub->state->own_stack, false);
	if (writes_flags) {
		EMIT(stub, 0x9c, 0x8f); // pushf, pop
		emit_place(stub, 0, &stub->state->flags, 0);
	}
	for (size_t i = sizeof(preserved); i--;)
		if (used >> preserved[i] & 1)
			EMIT(stub, 0x40 | preserved[i] >> 3, 0x58 | (preserved[i] & 7)); // pop
	if (d->instruction.avx.vector_length > 128)
		EMIT(stub, 0xc5, 0xf8, 0x77); // vzeroupper
	EMIT(stub, 0xc3);
}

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

// False if the operand is of a kind that a step cannot describe.
static bool take_memory(const struct decoded *d, const ZydisDecodedOperand *operand,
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
	step->base = general_number(operand->mem.base);
	step->index = general_number(operand->mem.index);
	step->scale = operand->mem.scale;
	step->offset = (uint64_t)operand->mem.disp.value;
	step->memory_size = is_access ? (uint8_t)(operand->size / 8) : 0;
	step->writes_memory = is_written(operand);
	return true;
}

// The 64-bit operand of a push, call, branch or jump.
static bool take_value(const struct decoded *d, struct step *step)
{
	const ZydisDecodedOperand *operand = d->operands;

	if (d->instruction.operand_width != 64 ||
	    d->instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return false;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return take_memory(d, operand, step) && step->memory_size == 8;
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

static bool take_computation(const struct decoded *d, struct step *step)
{
	const ZydisDecodedInstruction *instruction = &d->instruction;
	ZydisMnemonic mnemonic = instruction->mnemonic;
	bool is_legacy = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	// A bit's number can lead far outside the operand.
	bool can_stray = (mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
	                  mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS) &&
	                 d->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
	// A fault could not be handled with the other program's stack pointer in place.
	bool can_fault = instruction->meta.isa_ext != ZYDIS_ISA_EXT_BASE ||
	                 mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV;

	if (!only_computes(instruction->meta.category) || !instruction->operand_count ||
	    (!is_legacy && instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_VEX &&
	     instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX))
		return false;
	for (size_t i = 0; i < instruction->operand_count; i++) {
		const ZydisDecodedOperand *operand = &d->operands[i];
		ZydisRegisterClass class = class_of(operand);
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			if (can_stray || !take_memory(d, operand, step) || !step->memory_size)
				return false;
		} else if (is_general(class)) {
			if (can_fault && general_number(operand->reg.value) == REGISTER_SP)
				return false;
		} else if (is_vector(class)) {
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

static enum step_kind take_string(const ZydisDecodedInstruction *instruction, struct step *step)
{
	uint8_t opcode = instruction->opcode & 0xfe;

	step->width = instruction->operand_width / 8;
	if (!(instruction->attributes & ZYDIS_ATTRIB_HAS_REP) ||
	    (instruction->attributes & ZYDIS_ATTRIB_HAS_SEGMENT) ||
	    instruction->address_width != 64)
		return STEP_END;
	return opcode == 0xa4 ? STEP_COPY : opcode == 0xaa ? STEP_FILL : STEP_END;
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
	case ZYDIS_MNEMONIC_VZEROUPPER: // Compilers do not read the zeros that it leaves.
		return STEP_NOTHING;
	case ZYDIS_MNEMONIC_LEA:
		step->destination = general_number(d->operands[0].reg.value);
		step->width = instruction->operand_width / 8;
		return step->width >= 4 && take_memory(d, &d->operands[1], step) ? STEP_ADDRESS
		                                                                 : STEP_END;
	case ZYDIS_MNEMONIC_PUSH:
		return take_value(d, step) ? STEP_PUSH : STEP_END;
	case ZYDIS_MNEMONIC_POP:
		if (class_of(d->operands) != ZYDIS_REGCLASS_GPR64)
			return STEP_END;
		step->destination = general_number(d->operands[0].reg.value);
		return STEP_POP;
	case ZYDIS_MNEMONIC_LEAVE:
		return STEP_LEAVE;
	case ZYDIS_MNEMONIC_JMP:
		return take_value(d, step) ? STEP_JUMP : STEP_END;
	case ZYDIS_MNEMONIC_CALL:
		return take_value(d, step) ? STEP_CALL : STEP_END;
	case ZYDIS_MNEMONIC_RET:
		return instruction->opcode == 0xc3 ? STEP_RETURN : STEP_END;
	default:
		break;
	}
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_PREFETCH:
		return STEP_NOTHING;
	case ZYDIS_CATEGORY_STRINGOP:
		return take_string(instruction, step);
	case ZYDIS_CATEGORY_COND_BR: // Those from 0x90 on test no flags.
		step->condition = instruction->opcode & 15;
		return instruction->opcode < 0x90 && take_value(d, step) ? STEP_BRANCH : STEP_END;
	default:
		return take_computation(d, step) ? STEP_COMPUTE : STEP_END;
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
		struct stub stub = { *code, state, &decoded };
		write_stub(&stub, step);
		step->stub = (void (*)(void))*code;
		*code = stub.next;
	}
}
