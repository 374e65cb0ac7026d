#include "random_program.h"

#include "../random.h"
#include "../unit.h"
#include "random_operands.h"

enum {
	FUNCTIONS = 6,
	STATEMENTS = 24, // in a function, not counting nested ones
	MAX_DEPTH = 2,
	MAX_TRIES = 100,
};

struct writer {
	struct random_program *program;
	struct assembler *a;
	uint64_t seed;
	// A function calls only those before it, so the stack stays small.
	uint32_t functions[FUNCTIONS];
	unsigned function_count;
	unsigned depth;
};

#define REGISTER(name) in_register(ZYDIS_REGISTER_##name)

static void write_statement(struct writer *w);

static uint32_t below(struct writer *w, uint64_t limit)
{
	return random_below(&w->seed, limit);
}

static ZydisEncoderOperand any_register(struct writer *w)
{
	return in_register(general_register(random_register(&w->seed), 8));
}

static ZydisEncoderOperand on_stack(int offset)
{
	return in_memory(ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_NONE, 0, offset, 8);
}

// Says what the last instruction is an example of.
static void mark(struct writer *w, size_t topic)
{
	w->program->topics[w->a->size] = (uint16_t)topic;
}

// Where ways join, nothing is known about the flags.
static uint32_t label(struct writer *w)
{
	w->a->defined_flags = 0;
	return w->a->size;
}

static void write_block(struct writer *w)
{
	// The block is never empty, so that a branch around it can be seen.
	ASSEMBLE_BYTES(w->a, 0x90);
	w->depth++;
	for (uint32_t left = 1 + below(w, 2); left; left--)
		write_statement(w);
	w->depth--;
}

static void write_comparison(struct writer *w)
{
	static const struct form compare = { ZYDIS_MNEMONIC_CMP, "mr", 1 + 2 + 4 + 8, SSE2 };

	// Random numbers are hardly ever equal, unless they are the same one.
	if (below(w, 6) == 0) {
		ZydisEncoderOperand same = any_register(w);
		ASSEMBLE(w->a, CMP, same, same);
		return;
	}
	while (!assemble_request(w->a, random_instruction(w->a, &w->seed, &compare)))
		;
}

// Chooses a condition. It tests what the instructions before it have left, if that is defined.
static uint8_t write_condition(struct writer *w)
{
	enum {
		O = ZYDIS_CPUFLAG_OF,
		C = ZYDIS_CPUFLAG_CF,
		Z = ZYDIS_CPUFLAG_ZF,
		S = ZYDIS_CPUFLAG_SF,
		P = ZYDIS_CPUFLAG_PF,
	};
	static const unsigned tested[] = { O, C, Z, C | Z, S, P, S | O, S | O | Z };
	uint8_t condition = (uint8_t)below(w, 16);

	if (tested[condition / 2] & ~w->a->defined_flags)
		write_comparison(w);
	return condition;
}

static void write_computation(struct writer *w)
{
	size_t form;

	do
		form = below(w, form_count);
	while (!processor_has(forms[form].extension));
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		ZydisEncoderRequest request = random_instruction(w->a, &w->seed, &forms[form]);
		if (assemble_request(w->a, request)) {
			bool is_local = request.prefixes & ZYDIS_ATTRIB_HAS_SEGMENT_FS;
			mark(w, is_local ? TOPIC_THREAD_LOCAL : TOPIC_FORM + form);
			return;
		}
		write_comparison(w); // It may have needed the carry.
	}
	fail_msg("cannot assemble %s", ZydisMnemonicGetString(forms[form].mnemonic));
}

// Without fresh values, the registers would drift to zero.
static void write_constant(struct writer *w)
{
	ZydisEncoderOperand target = any_register(w);

	ASSEMBLE(w->a, MOV, target, constant((int64_t)random_bits(&w->seed)));
}

static void write_if(struct writer *w)
{
	uint8_t condition = write_condition(w);

	if (w->depth < MAX_DEPTH && below(w, 2)) {
		ASSEMBLE_BYTES(w->a, 0x0f, 0x80 | condition, 0, 0, 0, 0);
		mark(w, TOPIC_BRANCH + condition);
		uint32_t branch = w->a->size;
		write_block(w);
		assemble_link(w->a, branch, label(w));
	} else {
		ASSEMBLE_BYTES(w->a, 0x70 | condition, 3);
		mark(w, TOPIC_BRANCH + condition);
		ASSEMBLE_BYTES(w->a, 0x48, 0xf7, 0xd0); // not rax
	}
}

static void write_use_of_flags(struct writer *w)
{
	uint8_t condition = write_condition(w);
	uint8_t target = (uint8_t)below(w, 4), source = (uint8_t)below(w, 8);

	if (below(w, 2)) {
		ASSEMBLE_BYTES(w->a, 0x0f, 0x90 | condition, 0xc0 | source);
		mark(w, TOPIC_SET + condition);
	} else {
		// The prefix chooses between 32 and 64 bits, and makes the source one of r8 to r15.
		ASSEMBLE_BYTES(w->a, below(w, 2) ? 0x49 : 0x41, 0x0f, 0x40 | condition,
		               (uint8_t)(0xc0 | target << 3 | source));
		mark(w, TOPIC_MOVE_IF + condition);
	}
}

static void write_lea(struct writer *w)
{
	unsigned size = below(w, 2) ? 8 : 4;
	ZydisRegister base = general_register(below(w, 16), 8), index = any_register(w).reg.value;
	unsigned scale = 1U << below(w, 4);
	ZydisEncoderOperand sum = in_memory(base, index, scale, (int32_t)random_bits(&w->seed), 8);

	ASSEMBLE(w->a, LEA, in_register(general_register(random_register(&w->seed), size)), sum);
	mark(w, TOPIC_LEA);
}

static void write_division(struct writer *w)
{
	bool is_signed = below(w, 2);
	unsigned size = below(w, 2) ? 8 : 4;
	ZydisEncoderOperand divisor = in_register(general_register(8 + below(w, 8), size));

	// With a positive divisor and a dividend of one word, the quotient always fits.
	ASSEMBLE(w->a, SHR, divisor, constant(1 + below(w, 30)));
	ASSEMBLE(w->a, OR, divisor, constant(1));
	if (is_signed)
		ASSEMBLE_BYTES(w->a, size == 8 ? 0x48 : 0x40, 0x99); // cqo or cdq
	else
		ASSEMBLE(w->a, XOR, REGISTER(EDX), REGISTER(EDX));
	if (is_signed)
		ASSEMBLE(w->a, IDIV, divisor);
	else
		ASSEMBLE(w->a, DIV, divisor);
	mark(w, TOPIC_DIVIDE);
}

static void write_string(struct writer *w)
{
	uint8_t *source = random_place(w->a, &w->seed), *target = random_place(w->a, &w->seed);
	bool copies = below(w, 2), is_long = below(w, 4) == 0;
	uint8_t opcode = copies ? 0xa4 : 0xaa;

	// Most copies overlap, in either direction. A long one is some hundreds of bytes.
	ASSEMBLE(w->a, LEA, REGISTER(RSI), at_address(source - (is_long ? below(w, 512) : 0), 8));
	ASSEMBLE(w->a, LEA, REGISTER(RDI), at_address(target, 8));
	ASSEMBLE(w->a, MOV, REGISTER(ECX), constant(below(w, 10) + (is_long ? 30 : 0)));
	switch (is_long ? 3 : below(w, 4)) {
	case 0:
		ASSEMBLE_BYTES(w->a, 0xf3, opcode);
		break;
	case 1:
		ASSEMBLE_BYTES(w->a, 0x66, 0xf3, opcode + 1);
		break;
	case 2:
		ASSEMBLE_BYTES(w->a, 0xf3, opcode + 1);
		break;
	default:
		ASSEMBLE_BYTES(w->a, 0xf3, 0x48, opcode + 1);
	}
	mark(w, copies ? TOPIC_COPY : TOPIC_FILL);
}

static void write_special(struct writer *w)
{
	unsigned number = below(w, SPECIAL_STATEMENTS);

	special_statement_write(w->a, &w->seed, number);
	ASSEMBLE_BYTES(w->a, 0x90);
	mark(w, TOPIC_SPECIAL + number);
}

static void write_push_and_pop(struct writer *w)
{
	ZydisEncoderRequest push = { .mnemonic = ZYDIS_MNEMONIC_PUSH };
	uint32_t choice = below(w, 3);

	push.operands[0] = choice == 0   ? in_register(general_register(below(w, 16), 8))
	                   : choice == 1 ? constant((int32_t)random_bits(&w->seed))
	                                 : random_memory(w->a, &w->seed, 8, &push.prefixes);
	assert_true(assemble_request(w->a, push));
	write_block(w);
	ASSEMBLE(w->a, POP, any_register(w));
	mark(w, TOPIC_PUSH_AND_POP);
}

static void write_loop(struct writer *w)
{
	ASSEMBLE(w->a, PUSH, constant(1 + below(w, 3)));
	uint32_t top = label(w);
	write_block(w);
	ASSEMBLE(w->a, DEC, on_stack(0));
	ASSEMBLE(w->a, JNZ, constant((intptr_t)(w->a->memory->code + top)));
	mark(w, TOPIC_LOOP);
	ASSEMBLE(w->a, ADD, REGISTER(RSP), constant(8));
	mark(w, TOPIC_STACK_ARITHMETIC);
}

// The table is of four addresses, and lies in the code right after the jump.
static void write_switch(struct writer *w)
{
	struct assembler *a = w->a;
	uint32_t exits[4];

	ASSEMBLE(a, MOV, REGISTER(RDX), any_register(w));
	ASSEMBLE(a, AND, REGISTER(EDX), constant(3));
	ASSEMBLE_BYTES(a, 0x48, 0x8d, 0x35, 0, 0, 0, 0); // lea rsi, [rip + distance]
	uint32_t lea = a->size;
	ZydisEncoderOperand entry = in_memory(ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDX, 8, 0, 8);
	if (below(w, 2)) {
		ASSEMBLE(a, MOV, REGISTER(R11), entry);
		entry = REGISTER(R11);
	}
	ASSEMBLE(a, JMP, entry);
	mark(w, TOPIC_JUMP_TABLE);
	uint8_t *table = a->memory->code + a->size;
	assemble_link(a, lea, a->size);
	a->size += 4 * sizeof(uint64_t);
	for (size_t i = 0; i < 4; i++) {
		store_le64(table + i * sizeof(uint64_t), (uintptr_t)a->memory->code + label(w));
		write_block(w);
		ASSEMBLE_BYTES(a, 0xe9, 0, 0, 0, 0);
		exits[i] = a->size;
	}
	ASSEMBLE_BYTES(a, 0xcc); // int3
	for (size_t i = 0; i < 4; i++)
		assemble_link(a, exits[i], label(w));
}

static void write_call(struct writer *w, unsigned function)
{
	const uint8_t *callee = w->a->memory->code + w->functions[function];
	ZydisEncoderOperand pointer = any_register(w);

	if (below(w, 2)) {
		ASSEMBLE(w->a, CALL, constant((intptr_t)callee));
		mark(w, TOPIC_CALL);
	} else {
		ASSEMBLE(w->a, LEA, pointer, at_address(callee, 8));
		// This slot is the one that the call itself then overwrites.
		ASSEMBLE(w->a, MOV, on_stack(-8), pointer);
		ASSEMBLE(w->a, CALL, below(w, 2) ? pointer : on_stack(-8));
		mark(w, TOPIC_INDIRECT_CALL);
	}
	label(w);
}

static void write_any_call(struct writer *w)
{
	if (w->function_count)
		write_call(w, below(w, w->function_count));
}

static void write_statement(struct writer *w)
{
	static const struct {
		void (*write)(struct writer *w);
		unsigned weight;
		bool nests;
	} kinds[] = {
		{ write_computation, 40, false }, { write_special, 4, false },
		{ write_if, 26, false },          { write_use_of_flags, 8, false },
		{ write_constant, 6, false },     { write_lea, 3, false },
		{ write_division, 2, false },     { write_string, 2, false },
		{ write_any_call, 1, true },      { write_push_and_pop, 3, true },
		{ write_loop, 2, true },          { write_switch, 3, true },
	};
	uint32_t choice = below(w, 100);
	size_t kind = 0;

	while (choice >= kinds[kind].weight)
		choice -= kinds[kind++].weight;
	kinds[kinds[kind].nests && w->depth == MAX_DEPTH ? 0 : kind].write(w);
}

static void write_function(struct writer *w)
{
	uint32_t start = label(w);

	ASSEMBLE_BYTES(w->a, 0xf3, 0x0f, 0x1e, 0xfa); // endbr64
	ASSEMBLE(w->a, PUSH, REGISTER(RBP));
	ASSEMBLE(w->a, MOV, REGISTER(RBP), REGISTER(RSP));
	ASSEMBLE(w->a, SUB, REGISTER(RSP), constant(8 * below(w, 16)));
	// The frame pointer is put aside, so that the body can use every register.
	ASSEMBLE(w->a, PUSH, REGISTER(RBP));
	for (int i = 0; i < STATEMENTS; i++)
		write_statement(w);
	ASSEMBLE(w->a, POP, REGISTER(RBP));
	ASSEMBLE_BYTES(w->a, 0xc9);
	mark(w, TOPIC_LEAVE);
	ASSEMBLE_BYTES(w->a, 0xc3);
	ASSEMBLE_BYTES(w->a, 0xcc); // int3
	w->functions[w->function_count++] = start;
}

// The child's vector registers start with whatever this process had in them.
static void load_vectors(struct writer *w)
{
	for (unsigned i = 0; i < (processor_has(AVX512) ? 32 : 16); i++) {
		const uint8_t *place = w->a->memory->data + 64 * i;
		if (processor_has(AVX512)) {
			ASSEMBLE(w->a, VMOVUPS, in_register(ZYDIS_REGISTER_ZMM0 + i), REGISTER(K0),
			         at_address(place, 64));
			if (i < 8)
				ASSEMBLE(w->a, KMOVQ, in_register(ZYDIS_REGISTER_K0 + i),
				         at_address(place, 8));
		} else if (processor_has(AVX2)) {
			ASSEMBLE(w->a, VMOVUPS, in_register(ZYDIS_REGISTER_YMM0 + i),
			         at_address(place, 32));
		} else {
			ASSEMBLE(w->a, MOVUPS, in_register(ZYDIS_REGISTER_XMM0 + i),
			         at_address(place, 16));
		}
	}
}

void random_program_write(struct random_program *program, struct child_memory *memory,
                          uint64_t seed)
{
	struct writer w = { .program = program, .a = &program->assembler, .seed = mix_u64(seed) };

	memset(program, 0, sizeof(*program));
	memset(memory, 0, sizeof(*memory));
	w.a->memory = memory;
	for (size_t i = 0; i < sizeof(memory->data); i += sizeof(uint64_t))
		store_le64(memory->data + i, random_bits(&w.seed));

	load_vectors(&w);
	for (int i = 0; i < 32; i++)
		write_constant(&w);
	ASSEMBLE_BYTES(w.a, 0xe9, 0, 0, 0, 0);
	uint32_t jump = w.a->size;
	while (w.function_count < FUNCTIONS)
		write_function(&w);
	uint32_t top = label(&w);
	assemble_link(w.a, jump, top);
	for (unsigned i = 0; i < FUNCTIONS; i++)
		write_call(&w, i);
	ASSEMBLE(w.a, JMP, constant((intptr_t)(memory->code + top)));
}
