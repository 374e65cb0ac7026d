#include "perf/trace/x86/step.h"

#include "perf/trace/x86/decoded.h"
#include "perf/trace/x86/delay.h"

enum {
	STRING_WIDTH_BIT = 0x01, // is set in an opcode if the elements are wider than a byte
	CONDITION_BITS = 0x0f,   // of the opcode of a jcc, setcc or cmovcc
	OPCODE_FIRST_LOOP = 0xe0,
	PREFIX_REPNE = 0xf2,
	PREFIX_REP = 0xf3,
	// How many ordinary instructions run in the time of one of these, roughly. They are as slow
	// here as in the thread, so a loop of them must not get a full run's worth of turns.
	CPUID_COST = 2000,
	RANDOM_COST = 200,
};

struct translator {
	const struct decoded *decoded;
	struct translation *out;
	uint8_t start;
	uint8_t size; // of the instruction's operands, in bytes
};

// A place in memory, as the fields of a step describe it.
struct place {
	uint8_t base, index, scale;
	int32_t displacement;
};

// An operand that a step can read: a register plus a constant.
struct value {
	uint8_t source;
	int32_t immediate;
};

static struct step *add(struct translator *t, enum step_kind kind, unsigned destination,
                        unsigned size)
{
	struct step *step = &t->out->steps[t->out->step_count++];

	*step = (struct step){
		.kind = (uint8_t)kind,
		.start = t->start,
		.size = (uint8_t)size,
		.destination = (uint8_t)destination,
		.source = REGISTER_ZERO,
		.base = REGISTER_ZERO,
		.index = REGISTER_ZERO,
	};
	return step;
}

static struct step *at(struct step *step, struct place place)
{
	step->base = place.base;
	step->index = place.index;
	step->scale = place.scale;
	step->displacement = place.displacement;
	return step;
}

static struct step *with(struct step *step, struct value value)
{
	step->source = value.source;
	step->immediate = value.immediate;
	return step;
}

static struct place place_in(uint8_t base)
{
	return (struct place){ .base = base, .index = REGISTER_ZERO };
}

static struct value value_in(uint8_t source)
{
	return (struct value){ .source = source };
}

static void add_constant(struct translator *t, unsigned destination, uint64_t value)
{
	struct step *step = add(t, STEP_CONSTANT, destination, 8);

	step->displacement = (int32_t)value;
	step->immediate = (int32_t)(value >> 32);
}

// Describes base + index * scale + displacement, where rip stands for the next instruction.
static struct place add_sum(struct translator *t, struct place place, int64_t displacement)
{
	if (place.base == REGISTER_IP)
		displacement += t->start + t->decoded->instruction.length;
	place.displacement = (int32_t)displacement;
	if (place.displacement == displacement)
		return place;
	// Only an address without an index can be this large.
	add_constant(t, REGISTER_ADDRESS, (uint64_t)displacement);
	return (struct place){ place.base, REGISTER_ADDRESS, 1, 0 };
}

// Describes a memory operand, or the operand of a lea. An unusual one takes steps of its own.
static struct place add_place(struct translator *t, const ZydisDecodedOperand *operand)
{
	struct place place = { general_number(operand->mem.base),
		               general_number(operand->mem.index), operand->mem.scale, 0 };

	place = add_sum(t, place, operand->mem.disp.value);
	if (t->decoded->instruction.address_width == 32) {
		at(add(t, STEP_ADDRESS, REGISTER_ADDRESS, 4), place);
		place = place_in(REGISTER_ADDRESS);
	}
	if (operand->mem.segment != ZYDIS_REGISTER_FS || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return place;
	add(t, STEP_REQUIRE_FS, REGISTER_VALUE, 0);
	if (place.index != REGISTER_ZERO) {
		at(add(t, STEP_ADDRESS, REGISTER_ADDRESS, 8), place);
		place = place_in(REGISTER_ADDRESS);
	}
	return (struct place){ place.base, REGISTER_FS, 1, place.displacement };
}

// Describes a register or an immediate, or loads a memory operand. Only the bytes that the operand
// has are meaningful in the result.
static struct value add_value(struct translator *t, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (struct value){ REGISTER_ZERO, (int32_t)operand->imm.value.s };
	if (!is_memory(operand))
		return value_in(general_number(operand->reg.value));
	struct place place = add_place(t, operand);
	at(add(t, STEP_LOAD, REGISTER_VALUE, size_of(operand)), place);
	return value_in(REGISTER_VALUE);
}

// Writes to a register or to memory, as a mov does.
static void add_assignment(struct translator *t, const ZydisDecodedOperand *target,
                           struct value value)
{
	unsigned size = size_of(target);

	if (is_memory(target)) {
		struct place place = add_place(t, target);
		with(at(add(t, STEP_STORE, REGISTER_VALUE, size), place), value);
	} else {
		with(add(t, size < 4 ? STEP_MERGE : STEP_MOVE, general_number(target->reg.value),
		         size),
		     value);
	}
}

// Translates mov, movzx, movsx and movsxd.
static bool translate_move(struct translator *t, bool is_signed)
{
	const ZydisDecodedOperand *target = t->decoded->operands, *source = target + 1;
	bool is_constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (is_memory(target) || (size_of(target) < 4 && size_of(target) == size_of(source))) {
		add_assignment(t, target, add_value(t, source));
		return true;
	}
	if (size_of(target) < 4 || size_of(source) > size_of(target))
		return false;
	uint8_t destination = general_number(target->reg.value);
	if (is_constant) {
		add_constant(t, destination,
		             t->size == 8 ? source->imm.value.u : (uint32_t)source->imm.value.u);
	} else if (is_memory(source) && !is_signed) {
		struct place place = add_place(t, source);
		at(add(t, STEP_LOAD, destination, size_of(source)), place);
	} else {
		struct value value = add_value(t, source);
		with(add(t, is_signed ? STEP_SIGN_EXTEND : STEP_MOVE, destination, size_of(source)),
		     value);
		if (is_signed && size_of(target) == 4)
			add_assignment(t, target, value_in(destination));
	}
	return true;
}

// Combines the first operand with `value`. A comparison or test does not write its result.
static bool add_arithmetic(struct translator *t, enum step_kind kind, struct value value)
{
	const ZydisDecodedOperand *target = t->decoded->operands;
	unsigned size = size_of(target);

	if (!is_memory(target)) {
		uint8_t number = general_number(target->reg.value);
		with(add(t, kind, is_written(target) ? number : REGISTER_VALUE, size), value)
			->base = number;
		return true;
	}
	struct place place = add_place(t, target);
	at(add(t, STEP_LOAD, REGISTER_VALUE, size), place);
	with(add(t, kind, REGISTER_VALUE, size), value)->base = REGISTER_VALUE;
	if (is_written(target))
		at(add(t, STEP_STORE, REGISTER_VALUE, size), place)->source = REGISTER_VALUE;
	return true;
}

static bool translate_binary(struct translator *t, enum step_kind kind)
{
	return add_arithmetic(t, kind, add_value(t, &t->decoded->operands[1]));
}

// The flags follow special rules for other counts than these, which are left to the processor.
static bool translate_shift(struct translator *t, enum step_kind kind)
{
	const ZydisDecodedOperand *count = &t->decoded->operands[1];

	return count->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && count->imm.value.u > 0 &&
	       count->imm.value.u < t->decoded->operands[0].size && translate_binary(t, kind);
}

// With the bit's number in a register, these can address memory far outside their operand.
static bool translate_bit(struct translator *t, enum bit_variant variant)
{
	const ZydisDecodedOperand *target = t->decoded->operands, *bit = target + 1;

	if (!is_memory(target) || bit->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return false;
	struct place place = add_place(t, target), word = place_in(REGISTER_ADDRESS);
	struct value number = value_in(general_number(bit->reg.value));
	at(add(t, STEP_ADDRESS, REGISTER_ADDRESS, 8), place);
	with(add(t, STEP_BIT_ADDRESS, REGISTER_ADDRESS, t->size), number);
	at(add(t, STEP_LOAD, REGISTER_VALUE, t->size), word);
	with(add(t, STEP_BIT, REGISTER_VALUE, t->size), number)->variant = (uint8_t)variant;
	if (variant != BIT_KEEP)
		at(add(t, STEP_STORE, REGISTER_VALUE, t->size), word)->source = REGISTER_VALUE;
	return true;
}

// Translates setcc and cmovcc.
static bool translate_conditional(struct translator *t)
{
	const ZydisDecodedOperand *target = t->decoded->operands;
	struct step *step;

	if (is_memory(target))
		return false;
	if (t->decoded->instruction.meta.category == ZYDIS_CATEGORY_SETCC) {
		step = add(t, STEP_SET_IF, general_number(target->reg.value), 1);
	} else {
		struct value value = add_value(t, target + 1);
		step = with(add(t, STEP_MOVE_IF, general_number(target->reg.value), t->size),
		            value);
	}
	step->condition = t->decoded->instruction.opcode & CONDITION_BITS;
	return true;
}

// Translates the instructions that are common enough to be worth interpreting, although a stub
// could run most of them. Adds no steps if it returns false.
static bool translate_integer(struct translator *t)
{
	const struct decoded *d = t->decoded;

	for (size_t i = 0; i < d->instruction.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &d->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (!is_general(class_of(operand)) || (operand->reg.value >= ZYDIS_REGISTER_AH &&
		                                        operand->reg.value <= ZYDIS_REGISTER_BH)))
			return false;
	}
	switch (d->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
		return translate_move(t, false);
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		return translate_move(t, true);
	case ZYDIS_MNEMONIC_ADD:
		return translate_binary(t, STEP_ADD);
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_CMP:
		return translate_binary(t, STEP_SUBTRACT);
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_TEST:
		return translate_binary(t, STEP_AND);
	case ZYDIS_MNEMONIC_OR:
		return translate_binary(t, STEP_OR);
	case ZYDIS_MNEMONIC_XOR:
		return translate_binary(t, STEP_XOR);
	case ZYDIS_MNEMONIC_INC:
		return add_arithmetic(t, STEP_INCREMENT, (struct value){ REGISTER_ZERO, 1 });
	case ZYDIS_MNEMONIC_DEC:
		return add_arithmetic(t, STEP_INCREMENT, (struct value){ REGISTER_ZERO, -1 });
	case ZYDIS_MNEMONIC_SHL:
		return translate_shift(t, STEP_SHIFT_LEFT);
	case ZYDIS_MNEMONIC_SHR:
		return translate_shift(t, STEP_SHIFT_RIGHT);
	case ZYDIS_MNEMONIC_SAR:
		return translate_shift(t, STEP_SHIFT_SIGNED);
	case ZYDIS_MNEMONIC_BT:
		return translate_bit(t, BIT_KEEP);
	case ZYDIS_MNEMONIC_BTS:
		return translate_bit(t, BIT_SET);
	case ZYDIS_MNEMONIC_BTR:
		return translate_bit(t, BIT_CLEAR);
	case ZYDIS_MNEMONIC_BTC:
		return translate_bit(t, BIT_FLIP);
	default:
		return (d->instruction.meta.category == ZYDIS_CATEGORY_SETCC ||
		        d->instruction.meta.category == ZYDIS_CATEGORY_CMOV) &&
		       translate_conditional(t);
	}
}

static bool translate_lea(struct translator *t)
{
	const ZydisDecodedOperand *target = t->decoded->operands;
	struct place place = add_place(t, target + 1);

	at(add(t, STEP_ADDRESS, t->size < 4 ? REGISTER_VALUE : general_number(target->reg.value),
	       t->size),
	   place);
	if (t->size < 4)
		add_assignment(t, target, value_in(REGISTER_VALUE));
	return true;
}

// Translates the instructions that push or pop one word.
static bool translate_stack(struct translator *t)
{
	const ZydisDecodedOperand *operand = t->decoded->operands;
	ZydisMnemonic mnemonic = t->decoded->instruction.mnemonic;

	if (t->size != 8 || class_of(operand) == ZYDIS_REGCLASS_SEGMENT)
		return false;
	if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
		struct value value = add_value(t, operand);
		with(add(t, STEP_PUSH, REGISTER_VALUE, 8), value);
	} else if (mnemonic == ZYDIS_MNEMONIC_PUSHFQ) {
		add(t, STEP_READ_FLAGS, REGISTER_VALUE, 8);
		add(t, STEP_PUSH, REGISTER_VALUE, 8)->source = REGISTER_VALUE;
	} else if (mnemonic == ZYDIS_MNEMONIC_POPFQ) {
		add(t, STEP_POP, REGISTER_VALUE, 8);
		add(t, STEP_WRITE_FLAGS, REGISTER_VALUE, 8)->source = REGISTER_VALUE;
	} else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		add(t, STEP_MOVE, REGISTER_SP, 8)->source = REGISTER_BP;
		add(t, STEP_POP, REGISTER_BP, 8);
	} else if (is_memory(operand)) {
		add(t, STEP_POP, REGISTER_VALUE, 8);
		add_assignment(t, operand, value_in(REGISTER_VALUE));
	} else {
		add(t, STEP_POP, general_number(operand->reg.value), 8);
	}
	return true;
}

// Zydis has no attribute for a prefix that the manuals give no meaning.
static bool has_prefix(const ZydisDecodedInstruction *instruction, uint8_t prefix)
{
	for (size_t i = 0; i < instruction->raw.prefix_count; i++)
		if (instruction->raw.prefixes[i].value == prefix)
			return true;
	return false;
}

static bool translate_branch(struct translator *t, enum step_kind kind)
{
	const ZydisDecodedInstruction *instruction = &t->decoded->instruction;
	const ZydisDecodedOperand *operand = t->decoded->operands;
	bool is_immediate = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	// Processors disagree on what an operand size prefix does here, unless REX.W overrides it.
	// xbegin and iret are in the categories of branches, but have no branch type.
	if (((instruction->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !instruction->raw.rex.W) ||
	    (instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_SHORT &&
	     instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NEAR) ||
	    instruction->meta.isa_ext == ZYDIS_ISA_EXT_RTM)
		return false;
	t->out->ends_block = true;
	if (kind == STEP_RETURN) {
		add(t, kind, REGISTER_VALUE, 8)->displacement =
			is_immediate ? (uint16_t)operand->imm.value.u : 0;
		return true;
	}
	struct place target = is_immediate ? add_sum(t, place_in(REGISTER_IP), operand->imm.value.s)
	                                   : place_in(add_value(t, operand).source);
	struct step *step =
		at(add(t, kind, REGISTER_VALUE, instruction->address_width / 8), target);
	if (kind == STEP_BRANCH && instruction->opcode >= OPCODE_FIRST_LOOP) {
		step->kind = STEP_LOOP;
		step->variant = (uint8_t)(instruction->opcode - OPCODE_FIRST_LOOP);
		// On some processors, these prefixes change the condition.
		return !has_prefix(instruction, PREFIX_REP) &&
		       !has_prefix(instruction, PREFIX_REPNE);
	}
	if (kind == STEP_BRANCH)
		step->condition = instruction->opcode & CONDITION_BITS;
	return true;
}

static bool translate_string(struct translator *t)
{
	const ZydisDecodedInstruction *instruction = &t->decoded->instruction;
	ZydisInstructionAttributes attributes = instruction->attributes;
	struct step *step = add(t, STEP_STRING, REGISTER_VALUE, t->size);
	uint8_t operation = (uint8_t)(instruction->opcode & ~STRING_WIDTH_BIT);
	bool compares = operation == STRING_COMPARE || operation == STRING_SCAN;

	step->string.operation = operation;
	step->string.while_equal = attributes & ZYDIS_ATTRIB_HAS_REPE;
	step->string.repeats = attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
	                                     ZYDIS_ATTRIB_HAS_REPNE);
	t->out->ends_block = step->string.repeats;
	// The manuals do not say what repne does to an instruction that compares nothing.
	if (!compares && has_prefix(instruction, PREFIX_REPNE))
		return false;
	return !(attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) && instruction->address_width == 64;
}

static bool translate_lanes(struct translator *t, enum step_kind kind)
{
	const struct decoded *d = t->decoded;
	bool has_mask_register = d->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
	const ZydisDecodedOperand *data = &d->operands[kind == STEP_GATHER ? 0 : 2];
	const ZydisDecodedOperand *mask = &d->operands[has_mask_register ? 1 : 2];
	const ZydisDecodedOperand *memory =
		&d->operands[kind == STEP_SCATTER ? 0 : 1 + has_mask_register];

	// The prefetching forms have no vector of data.
	if (d->instruction.operand_count != 3 || !is_vector(class_of(data)) || !is_memory(memory) ||
	    memory->mem.segment == ZYDIS_REGISTER_FS || d->instruction.address_width != 64)
		return false;
	struct step *step = add(t, kind, vector_or_mask_number(data->reg.value), size_of(memory));
	at(step, (struct place){ general_number(memory->mem.base),
	                         vector_or_mask_number(memory->mem.index), memory->mem.scale,
	                         (int32_t)memory->mem.disp.value });
	step->source = vector_or_mask_number(mask->reg.value);
	step->lanes.index_size = d->instruction.opcode & 1 ? 8 : 4;
	step->lanes.count =
		(uint8_t)min_u64(register_size(data->reg.value) / step->size,
	                         register_size(memory->mem.index) / step->lanes.index_size);
	return true;
}

static bool translate_computation(struct translator *t, struct computations *computations)
{
	const struct decoded *d = t->decoded;
	struct place place = place_in(REGISTER_ZERO);
	uint32_t index;

	if (!computations_find(computations, d, &index))
		return false;
	for (size_t i = 0; i < d->instruction.operand_count; i++)
		if (is_memory(&d->operands[i]))
			place = add_place(t, &d->operands[i]);
	at(add(t, STEP_COMPUTE, REGISTER_VALUE, 0), place)->computation = index;
	return true;
}

static bool translate_slow_computation(struct translator *t, struct computations *computations,
                                       int32_t cost)
{
	t->out->ends_block = true;
	add(t, STEP_CHARGE, REGISTER_VALUE, 0)->immediate = cost;
	return translate_computation(t, computations);
}

static bool translate_by_category(struct translator *t, struct computations *computations)
{
	switch (t->decoded->instruction.meta.category) {
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_CLDEMOTE:
	case ZYDIS_CATEGORY_CLFLUSHOPT:
	case ZYDIS_CATEGORY_CLWB:
		return add(t, STEP_NOTHING, REGISTER_VALUE, 0);
	case ZYDIS_CATEGORY_COND_BR:
		return translate_branch(t, STEP_BRANCH);
	case ZYDIS_CATEGORY_STRINGOP:
		return translate_string(t);
	case ZYDIS_CATEGORY_AVX2GATHER:
	case ZYDIS_CATEGORY_GATHER:
		return translate_lanes(t, STEP_GATHER);
	case ZYDIS_CATEGORY_SCATTER:
		return translate_lanes(t, STEP_SCATTER);
	case ZYDIS_CATEGORY_RDRAND:
	case ZYDIS_CATEGORY_RDSEED:
		return translate_slow_computation(t, computations, RANDOM_COST);
	default:
		return translate_integer(t) || translate_computation(t, computations);
	}
}

static bool translate(struct translator *t, struct computations *computations)
{
	const ZydisDecodedOperand *operand = t->decoded->operands;
	ZydisMnemonic mnemonic = t->decoded->instruction.mnemonic;

	if (t->decoded->instruction.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS)
		return false;
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
	case ZYDIS_MNEMONIC_CLFLUSH:
	// These do nothing in a thread without a shadow stack. With one, the code that they guard
	// only unwinds that stack.
	case ZYDIS_MNEMONIC_RDSSPD:
	case ZYDIS_MNEMONIC_RDSSPQ:
		return add(t, STEP_NOTHING, REGISTER_VALUE, 0);
	case ZYDIS_MNEMONIC_PAUSE:
		// With REX.B, some processors take this for an xchg.
		return !t->decoded->instruction.raw.rex.B && add(t, STEP_PAUSE, REGISTER_VALUE, 0);
	case ZYDIS_MNEMONIC_LEA:
		return translate_lea(t);
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_PUSHFQ:
	case ZYDIS_MNEMONIC_POPFQ:
	case ZYDIS_MNEMONIC_LEAVE:
		return translate_stack(t);
	case ZYDIS_MNEMONIC_JMP:
		return translate_branch(t, STEP_JUMP);
	case ZYDIS_MNEMONIC_CALL:
		return translate_branch(t, STEP_CALL);
	case ZYDIS_MNEMONIC_RET:
		return translate_branch(t, STEP_RETURN);
	case ZYDIS_MNEMONIC_VZEROUPPER:
	case ZYDIS_MNEMONIC_VZEROALL:
		add(t, STEP_ZERO_VECTORS, REGISTER_VALUE, 0)->variant =
			mnemonic == ZYDIS_MNEMONIC_VZEROUPPER;
		return true;
	case ZYDIS_MNEMONIC_RDTSC:
	case ZYDIS_MNEMONIC_RDTSCP:
		add(t, STEP_READ_TIME, REGISTER_VALUE, 0)->variant =
			mnemonic == ZYDIS_MNEMONIC_RDTSCP;
		return true;
	case ZYDIS_MNEMONIC_CLD:
	case ZYDIS_MNEMONIC_STD:
		add(t, STEP_SET_DIRECTION, REGISTER_VALUE, 0)->variant =
			mnemonic == ZYDIS_MNEMONIC_STD;
		return true;
	case ZYDIS_MNEMONIC_XGETBV:
		return add(t, STEP_READ_XCR, REGISTER_VALUE, 0);
	case ZYDIS_MNEMONIC_CPUID:
		return translate_slow_computation(t, computations, CPUID_COST);
	case ZYDIS_MNEMONIC_RDFSBASE:
		add(t, STEP_REQUIRE_FS, REGISTER_VALUE, 0);
		add_assignment(t, operand, value_in(REGISTER_FS));
		return true;
	case ZYDIS_MNEMONIC_STMXCSR:
	case ZYDIS_MNEMONIC_VSTMXCSR:
		add(t, STEP_READ_MXCSR, REGISTER_VALUE, 4);
		add_assignment(t, operand, value_in(REGISTER_VALUE));
		return true;
	case ZYDIS_MNEMONIC_LDMXCSR:
	case ZYDIS_MNEMONIC_VLDMXCSR: {
		struct value value = add_value(t, operand);
		return with(add(t, STEP_WRITE_MXCSR, REGISTER_VALUE, 4), value);
	}
	default:
		return translate_by_category(t, computations);
	}
}

void step_translate(const uint8_t *bytes, size_t size, uint8_t start,
                    struct computations *computations, struct translation *out)
{
	struct decoded decoded = { .bytes = bytes };
	struct translator t = { &decoded, out, start, 0 };
	ZydisDecoder decoder;

	*out = (struct translation){ 0 };
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded.instruction,
	                                        decoded.operands))) {
		out->length = decoded.instruction.length;
		out->delay = instruction_delay(&decoded.instruction);
		t.size = decoded.instruction.operand_width / 8;
		if (translate(&t, computations))
			return;
	}
	out->step_count = 0;
	out->ends_block = true;
	add(&t, STEP_END, REGISTER_VALUE, 0);
}
