#include "random_bytes.h"

#include <Zydis/Zydis.h>

#include "../random.h"
#include "../unit.h"
#include "base/memory.h"
#include "perf/trace/thread_state.h"
#include "perf/trace/x86/decoded.h"
#include "prediction.h"

enum {
	// An instruction starts up to this far before the end of a page, so some cross it.
	START_SPREAD = 32,
	TRIES_PER_VECTORS = 64,
};

struct attempt {
	struct lookahead *lookahead;
	struct child *child;
	uint64_t seed;
	uint8_t bytes[32];
	ZydisDisassembledInstruction instruction;
};

static uint8_t below(struct attempt *a, unsigned limit)
{
	return (uint8_t)random_below(&a->seed, limit);
}

// Uniform bytes would hardly ever form a valid VEX or EVEX prefix.
static void choose_bytes(struct attempt *a)
{
	static const uint8_t prefixes[] = { 0x66, 0x66, 0x66, 0xf2, 0xf2, 0xf3,
		                            0xf3, 0xf0, 0x64, 0x67, 0x3e };
	uint8_t *next = a->bytes, kind = below(a, 16), no_vvvv = below(a, 2) ? 0x78 : 0;

	for (size_t i = 0; i < sizeof(a->bytes); i++)
		a->bytes[i] = below(a, 256);
	if (kind < 7) {
		for (unsigned left = below(a, 3); left; left--)
			*next++ = prefixes[below(a, sizeof(prefixes))];
		if (below(a, 2))
			*next++ = 0x40 | below(a, 16);
		if (kind >= 2)
			*next++ = 0x0f;
		if (kind >= 5)
			*next++ = kind == 5 ? 0x38 : 0x3a;
	} else {
		next[0] = kind < 12 ? 0xc4 : 0x62;
		next[1] = (uint8_t)((next[1] & (kind < 12 ? 0xe0 : 0xf0)) | (1 + below(a, 3)));
		next[2] |= no_vvvv | (kind < 12 ? 0 : 0x04);
		if (kind >= 12)
			next[3] = (next[3] & (below(a, 2) ? 0xe7 : 0x70)) | 0x08;
		next += kind < 12 ? 3 : 4;
	}
	// Small displacements stay within the child's memory.
	if (below(a, 2))
		memset(next + 3, 0, 5);
}

// The results of these differ from one execution to the next, or show the single-stepping.
static bool is_repeatable(const ZydisDecodedInstruction *instruction)
{
	static const ZydisMnemonic others[] = {
		ZYDIS_MNEMONIC_RDTSC,  ZYDIS_MNEMONIC_RDTSCP,  ZYDIS_MNEMONIC_RDRAND,
		ZYDIS_MNEMONIC_RDSEED, ZYDIS_MNEMONIC_FNSTENV, ZYDIS_MNEMONIC_PUSHFQ,
		ZYDIS_MNEMONIC_POPFQ,
	};

	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		if (instruction->mnemonic == others[i])
			return false;
	return true;
}

static void choose_registers(struct attempt *a)
{
	struct user_regs_struct *r = &a->child->registers;
	unsigned long long *general[] = { &r->rax, &r->rcx, &r->rdx, &r->rbx, &r->rbp,
		                          &r->rsi, &r->rdi, &r->r8,  &r->r9,  &r->r10,
		                          &r->r11, &r->r12, &r->r13, &r->r14, &r->r15 };
	uintptr_t middle = (uintptr_t)a->child->memory->data + CHILD_PAGE;

	for (size_t i = 0; i < ARRAY_LEN(general); i++) {
		uint8_t kind = below(a, 4);
		*general[i] = kind == 0   ? below(a, 20)
		              : kind == 1 ? random_bits(&a->seed)
		                          : middle - 128 +
		                                    (kind == 2 ? below(a, 256) : 64U * below(a, 4));
	}
	r->rsp = middle - below(a, 16);
	r->rip = (uintptr_t)a->child->memory->code + CHILD_PAGE - 1 - below(a, START_SPREAD);
	r->eflags = random_bits(&a->seed) & (ARITHMETIC_FLAGS | 1 << DIRECTION_BIT);
	child_set_registers(a->child);
	child_write(a->child, r->rip, a->bytes, sizeof(a->bytes));
}

static struct lookahead_result run_one(struct attempt *a, const struct machine_state *start)
{
	// A slow instruction needs room to count as many, and then nothing must follow it.
	bool is_slow = a->instruction.info.meta.category == ZYDIS_CATEGORY_STRINGOP ||
	               a->instruction.info.mnemonic == ZYDIS_MNEMONIC_CPUID;
	struct perf_branch_entry branch;

	*a->lookahead->state = *start;
	return lookahead_run(a->lookahead, a->child->pid, &branch,
	                     (struct lookahead_limits){ 1, is_slow ? 10000 : 1 });
}

// Skips the bytes that the look-ahead says are unknown.
static void compare_data(struct attempt *a, const uint8_t *expected)
{
	struct remote_memory *memory = &a->lookahead->memory;
	uint64_t address = (uintptr_t)a->child->memory->data;
	uint8_t data[sizeof(a->child->memory->data)];

	if (!remote_memory_read(memory, address, data, sizeof(data))) {
		assert_true(memory->met_unknown);
		for (size_t i = 0; i < sizeof(data); i++)
			if (!remote_memory_read(memory, address + i, &data[i], 1))
				data[i] = expected[i];
	}
	if (memcmp(data, expected, sizeof(data)) != 0)
		fail_msg("%s: the memory differs", a->instruction.text);
}

// A run starts with whole registers unknown, so this asks the rules directly about parts of them.
static void check_unknown_bytes(struct attempt *a, const struct machine_state *real,
                                const struct machine_state *whole, const uint8_t *data)
{
	struct decoded decoded = { a->bytes, a->instruction.info, { { 0 } } };
	ZydisInstructionCategory category = decoded.instruction.meta.category;
	struct machine_state start = *real, *end = a->lookahead->state;
	struct unknown_flow flow;

	memcpy(decoded.operands, a->instruction.operands, sizeof(decoded.operands));
	if (category == ZYDIS_CATEGORY_AVX2GATHER || category == ZYDIS_CATEGORY_GATHER ||
	    category == ZYDIS_CATEGORY_SCATTER || !unknown_flow_describe(&decoded, &flow) ||
	    !flow.input_count)
		return;
	for (size_t i = 0; i < VECTOR_COUNT; i++) {
		start.unknown_bytes[i] = below(a, 2) ? ~bytes_below(1U << below(a, 7))
		                                     : UINT64_C(1) << below(a, 1U << below(a, 7));
		for (size_t byte = 0; byte < VECTOR_SIZE; byte++)
			if (start.unknown_bytes[i] >> byte & 1)
				start.vectors[i][byte] = below(a, 256);
	}
	if (!unknown_flow_apply(&flow, &start))
		return;
	run_one(a, &start);
	memcpy(end->unknown_bytes, start.unknown_bytes, sizeof(end->unknown_bytes));
	compare_known(end, whole, a->instruction.text);
	compare_data(a, data);
}

// Returns whether the instruction was followed, and ran in the child without a fault.
static bool check(struct attempt *a)
{
	const ZydisDecodedInstruction *instruction = &a->instruction.info;
	const struct user_regs_struct *r = &a->child->registers;
	uint8_t data[sizeof(a->child->memory->data)];
	struct machine_state start, partial, whole;
	const char *text = a->instruction.text;
	uint64_t address = r->rip;

	assert_true(thread_state_read(a->child->pid, &start));
	if (!run_one(a, &start).instruction_count ||
	    a->lookahead->state->general[REGISTER_IP] == address)
		return false;
	whole = *a->lookahead->state;
	assert_true(remote_memory_read(&a->lookahead->memory, (uintptr_t)a->child->memory->data,
	                               data, sizeof(data)));

	partial = start;
	forget_registers(&partial, random_bits(&a->seed) & (UNKNOWN_VECTORS_AND_MASKS | UNKNOWN_FS),
	                 &a->seed);
	if (!run_one(a, &partial).needs_registers) {
		compare_known(a->lookahead->state, &whole, text);
		compare_data(a, data);
	}

	check_unknown_bytes(a, &start, &whole, data);

	// A repeated string instruction takes a step for each element.
	while (r->rip == address)
		if (!child_try_step(a->child))
			return false;
	compare_with_child(&whole, a->child, text);
	if ((whole.flags ^ r->eflags) & (ARITHMETIC_FLAGS | 1 << DIRECTION_BIT) &
	    ~instruction->cpu_flags->undefined)
		fail_msg("%s: the flags are %#llx, not %#lx", text, r->eflags, whole.flags);
	assert_true(remote_memory_reset(&a->lookahead->memory, a->child->pid));
	compare_data(a, data);
	return true;
}

void random_bytes_check(struct lookahead *lookahead, struct child *child, uint64_t seed,
                        size_t count)
{
	struct attempt a = { .lookahead = lookahead, .child = child, .seed = seed };
	uint8_t data[sizeof(child->memory->data)];

	child_start(child);
	for (size_t tries = 0, checked = 0; checked < count;) {
		choose_bytes(&a);
		if (ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, a.bytes,
		                                      sizeof(a.bytes), &a.instruction)) ||
		    !is_repeatable(&a.instruction.info))
			continue;
		if (tries++ % TRIES_PER_VECTORS == 0) {
			for (size_t i = 0; i < sizeof(data); i += 8)
				store_le64(data + i, random_bits(&a.seed));
			child_write(child, (uintptr_t)child->memory->data, data, sizeof(data));
			child_set_vectors(child, data);
		}
		a.bytes[a.instruction.info.length] = 0xcc; // int3
		choose_registers(&a);
		checked += check(&a);
		assert_true(tries < 1000 + 20 * checked);
	}
}
