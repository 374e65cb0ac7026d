// Compares what the look-ahead predicts with what a single-stepped child then really does.
#include "unit.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <x86intrin.h>

#include "base/memory.h"
#include "perf/trace/emulator/lookahead.h"
#include "perf/trace/thread_state.h"
#include "random.h"
#include "x86/prediction.h"
#include "x86/random_bytes.h"
#include "x86/random_program.h"

enum {
	PROGRAMS = 60,
	STEPS = 1500,       // in each program; it then runs on until the last prediction is checked
	STEPS_PER_STOP = 8, // on average
	MAX_PENDING = 64,
	FEWEST_BRANCHES = 8,
	MOST_BRANCHES = 40,
	RANDOM_INSTRUCTIONS = 20000,
	MOST_INSTRUCTIONS = 8000,
};

// A failed assertion leaves its function at once, so this is not kept on the stack.
static struct lookahead lookahead;

static int open_lookahead(void **state)
{
	(void)state;
	assert_ok(lookahead_open(&lookahead));
	return 0;
}

static int free_lookahead(void **state)
{
	(void)state;
	lookahead_free(&lookahead);
	return 0;
}

static size_t predict(const struct child *child, struct perf_branch_entry *branches, size_t limit)
{
	assert_true(thread_state_read(child->pid, lookahead.state));
	struct lookahead_limits limits = { limit, SIZE_MAX };
	return lookahead_run(&lookahead, child->pid, branches, limits).branch_count;
}

struct prediction {
	struct machine_state end; // after the last branch
	struct perf_branch_entry branches[MOST_BRANCHES];
	size_t count, checked;
	unsigned step; // before which it was made
};

// Steps are slow, so predictions overlap, and one step of the child serves to check many.
struct trial {
	struct prediction pending[MAX_PENDING]; // One is free once all of it has been checked.
	size_t pending_count;
	struct child *child;
	struct random_program program;
	unsigned seed, step;
	size_t stops, branches;
	size_t partial_branches, partial_ends; // of the runs with unknown registers
	// These count only the steps that a prediction covered.
	unsigned runs[TOPIC_COUNT], jumps[TOPIC_COUNT];
};

static const char *describe(const struct trial *t, const struct prediction *p)
{
	static char text[64];

	snprintf(text, sizeof(text), "seed %u, step %u", t->seed, p->step);
	return text;
}

// A run with unknown registers must give a prefix of the prediction, which the child then checks.
static void check_without_registers(struct trial *t, const struct prediction *p)
{
	struct perf_branch_entry branches[MOST_BRANCHES];
	struct machine_state start;
	uint64_t seed = t->stops, unknown = UNKNOWN_EXTENDED;

	assert_true(thread_state_read(t->child->pid, &start));
	// Such a run takes the rounding modes to be the defaults.
	if (start.fpu.control != 0x37f || (start.fpu.mxcsr & ~0x3fU) != 0x1f80)
		return;
	// With fewer unknown registers, a run gets further.
	if (t->stops % 2)
		unknown &= random_bits(&seed) | ~UNKNOWN_VECTORS_AND_MASKS;
	*lookahead.state = start;
	forget_registers(lookahead.state, unknown | (t->stops % 8 ? 0 : UNKNOWN_FS), &seed);
	struct lookahead_limits limits = { p->count, SIZE_MAX };
	struct lookahead_result result = lookahead_run(&lookahead, t->child->pid, branches, limits);
	if (result.needs_registers != (result.branch_count < p->count) ||
	    memcmp(branches, p->branches, result.branch_count * sizeof(*branches)) != 0)
		fail_msg("%s: unknown registers change the way", describe(t, p));
	t->partial_branches += result.branch_count;
	t->partial_ends += result.needs_registers;
	if (!result.needs_registers)
		compare_known(lookahead.state, &p->end, describe(t, p));
}

static void add_prediction(struct trial *t, size_t limit)
{
	struct prediction *p = t->pending;

	while (p->checked < p->count)
		p++;
	p->count = predict(t->child, p->branches, limit);
	p->checked = 0;
	p->step = t->step;
	p->end = *lookahead.state;
	check_without_registers(t, p);
	// These programs hold nothing that cannot be followed.
	if (p->count != limit)
		fail_msg("seed %u, step %u: the trace ends after %zu of %zu branches, at %s",
		         t->seed, p->step, p->count, limit,
		         disassemble(t->child->memory, p->end.general[REGISTER_IP]));
	t->pending_count++;
	t->stops++;
}

static void compare_branch(struct trial *t, struct prediction *p, uint64_t from, uint64_t to)
{
	const struct perf_branch_entry *predicted = &p->branches[p->checked];

	if (predicted->from != from || predicted->to != to)
		fail_msg("seed %u, step %u: branch %zu is %#lx-%#lx, not %#llx-%#llx", t->seed,
		         p->step, p->checked, from, to, predicted->from, predicted->to);
	t->branches++;
	if (++p->checked == p->count) {
		// A wrong value may take longer than one trace to reach a branch, so the registers
		// count too.
		compare_with_child(&p->end, t->child, describe(t, p));
		t->pending_count--;
	}
}

static void step_and_compare(struct trial *t)
{
	const struct user_regs_struct *r = &t->child->registers;
	uint64_t from = r->rip, offset = from - (uintptr_t)t->child->memory->code;

	assert_in_range(offset, 0, CHILD_CODE_SIZE - 1);
	unsigned length = t->program.assembler.lengths[offset];
	unsigned topic = t->program.topics[offset + length];
	child_step(t->child);
	if (!t->pending_count)
		return;
	t->runs[topic]++;
	// A repeated string instruction stops at its own address.
	if (r->rip == from || r->rip == from + length)
		return;
	t->jumps[topic]++;
	for (struct prediction *p = t->pending; p < t->pending + MAX_PENDING; p++)
		if (p->checked < p->count)
			compare_branch(t, p, from, r->rip);
}

static void check_that_everything_ran(const struct trial *t)
{
	for (size_t topic = 0; topic < TOPIC_FORM + form_count; topic++)
		if (!t->runs[topic] &&
		    (topic < TOPIC_FORM || processor_has(forms[topic - TOPIC_FORM].extension)))
			fail_msg("topic %zu never ran; forms start at %d", topic, TOPIC_FORM);
	for (size_t topic = TOPIC_BRANCH; topic < TOPIC_BRANCH + 16; topic++)
		assert_in_range(t->jumps[topic], 20, t->runs[topic] - 20);
}

static void random_programs_go_as_predicted(void **state)
{
	static struct trial t;
	uint64_t seed = 1;

	t.child = *state;
	for (t.seed = 0; t.seed < PROGRAMS; t.seed++) {
		random_program_write(&t.program, t.child->memory, t.seed);
		child_start(t.child);
		for (t.step = 0; t.step < STEPS || t.pending_count; t.step++) {
			uint32_t more = random_below(&seed, MOST_BRANCHES - FEWEST_BRANCHES + 1);
			if (t.step < STEPS && t.pending_count < MAX_PENDING &&
			    random_below(&seed, STEPS_PER_STOP) == 0)
				add_prediction(&t, FEWEST_BRANCHES + more);
			step_and_compare(&t);
		}
	}
	print_message("%zu branches compared, from %zu stops; %zu with unknown registers\n",
	              t.branches, t.stops, t.partial_branches);
	assert_true(t.stops > PROGRAMS * STEPS / STEPS_PER_STOP / 2);
	assert_true(t.partial_branches > t.stops && t.partial_ends > t.stops / 4);
	check_that_everything_ran(&t);
}

// Starts a loop of one jump, the given instruction, and a jump back. All registers are zero.
static void start_loop(struct child *child, const char *instruction, size_t size)
{
	static const uint8_t jump_over_a_trap[] = { 0xeb, 0x01, 0xcc };
	const uint8_t jump_back[] = { 0xeb, (uint8_t)(0 - sizeof(jump_over_a_trap) - size - 2) };
	uint8_t *next = mempcpy(child->memory->code, jump_over_a_trap, sizeof(jump_over_a_trap));

	memcpy(mempcpy(next, instruction, size), jump_back, sizeof(jump_back));
	child_start(child);
}

#define START_LOOP(child, instruction) start_loop(child, instruction, sizeof(instruction) - 1)

static size_t branches_ahead(const struct child *child)
{
	struct perf_branch_entry branches[MOST_BRANCHES];

	return predict(child, branches, MOST_BRANCHES);
}

static void a_trace_ends_where_the_way_is_unknown(void **state)
{
	static const struct {
		const char *name, *bytes;
		size_t count;
	} cases[] = {
		{ "nop", "\x90", MOST_BRANCHES },
		{ "syscall", "\x0f\x05", 1 },
		{ "int3", "\xcc", 1 },
		{ "ud2", "\x0f\x0b", 1 },
		{ "no instruction", "\x06", 1 },
		{ "rdtsc", "\x0f\x31", MOST_BRANCHES },
		{ "xsave [rsp]", "\x0f\xae\x24\x24", 1 },
		{ "xgetbv of another register", "\xff\xc1\x0f\x01\xd0", 1 },
		{ "ldmxcsr of reserved bits", "\x6a\xff\x0f\xae\x14\x24", 1 },
		{ "popf of the trap flag", "\x6a\xff\x9d", 1 },
		{ "0 / 0 with its exception unmasked",
		  "\x50\x0f\xae\x14\x24\x0f\x57\xc9\x0f\x5e\xc9", 1 },
		{ "a store into the running code", "\x88\x05\xfb\xff\xff\xff", 1 },
		{ "mov eax, gs:[rsp]", "\x65\x8b\x04\x24", 1 },

		{ "a load from address 0", "\x8b\x01", 1 },
		{ "a store to address 0", "\x89\x01", 1 },
		{ "a jump to address 0", "\xff\xe0", 2 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		start_loop(*state, cases[i].bytes, strlen(cases[i].bytes));
		size_t count = branches_ahead(*state);
		if (count != cases[i].count)
			fail_msg("%s: %zu branches, not %zu", cases[i].name, count, cases[i].count);
	}
}

static void abandon(int signal)
{
	(void)signal;
	lookahead_abandon();
	abort();
}

static void a_division_by_zero_ends_only_the_trace(void **state)
{
	struct sigaction action = { .sa_handler = abandon, .sa_flags = SA_NODEFER }, old;

	START_LOOP(*state, "\xf7\xf3"); // div ebx
	assert_int_equal(sigaction(SIGFPE, &action, &old), 0);
	size_t first = branches_ahead(*state), second = branches_ahead(*state);
	sigaction(SIGFPE, &old, NULL);
	assert_int_equal(first, 1);
	assert_int_equal(second, 1);
}

static void each_run_starts_from_the_untouched_thread(void **state)
{
	// inc byte [rsp]; cmp byte [rsp], 5; jne past the trap; int3
	START_LOOP(*state, "\xfe\x04\x24\x80\x3c\x24\x05\x75\x01\xcc");
	for (int run = 0; run < 2; run++)
		assert_int_equal(branches_ahead(*state), 4 * 3 + 1);
}

static void random_instructions_do_as_predicted(void **state)
{
	struct sigaction action = { .sa_handler = abandon, .sa_flags = SA_NODEFER }, old[2];

	assert_int_equal(sigaction(SIGFPE, &action, &old[0]), 0);
	assert_int_equal(sigaction(SIGILL, &action, &old[1]), 0);
	random_bytes_check(&lookahead, *state, 1, RANDOM_INSTRUCTIONS);
	sigaction(SIGFPE, &old[0], NULL);
	sigaction(SIGILL, &old[1], NULL);
}

static struct lookahead_result run_without(const struct child *child, uint64_t unknown,
                                           size_t instructions)
{
	static struct perf_branch_entry branches[MOST_INSTRUCTIONS];
	uint64_t seed = 1;

	assert_true(thread_state_read(child->pid, lookahead.state));
	forget_registers(lookahead.state, unknown, &seed);
	return lookahead_run(&lookahead, child->pid, branches,
	                     (struct lookahead_limits){ MOST_INSTRUCTIONS, instructions });
}

static void only_a_real_dependence_needs_registers(void **state)
{
#define CVTSI2SD "\xf2\x0f\x2a\xc0"   // xmm0, eax
#define UCOMISD "\x66\x0f\x2e\xc0"    // xmm0, xmm0
#define SAVE "\x0f\x11\x04\x24"       // movups [rsp], xmm0
#define STORE SAVE "\x0f\x10\x3c\x24" // and movups xmm7, [rsp]
#define FLD1 "\xd9\xe8"
	static const struct {
		const char *name, *bytes;
		enum extension extension;
		bool needs_registers;
	} cases[] = {
		{ "a comparison", UCOMISD, SSE2, true },
		{ "a sum that goes nowhere", "\xf2\x0f\x58\xc1", SSE2, false },
		{ "a sum that is compared", CVTSI2SD "\xf2\x0f\x58\xc1" UCOMISD, SSE2, true },
		{ "a store that is not read", SAVE, SSE2, false },
		{ "a store that is read", SAVE "\x8a\x44\x24\x0f", SSE2, true },
		{ "a store that is overwritten", SAVE "\x89\x04\x24\x8b\x04\x24", SSE2, false },
		{ "a store whose known half is read", CVTSI2SD SAVE "\x48\x8b\x04\x24", SSE2,
		  false },
		{ "pxor", "\x66\x0f\xef\xc0" STORE, SSE2, false },
		{ "pcmpeqd", "\x66\x0f\x76\xc0" STORE, SSE2, false },
		{ "cvtsi2sd", CVTSI2SD UCOMISD, SSE2, false },
		{ "the upper half after cvtsi2sd", CVTSI2SD STORE, SSE2, true },
		{ "sqrtsd, movaps", CVTSI2SD "\xf2\x0f\x51\xc8\x0f\x28\xc1" UCOMISD, SSE2, false },
		{ "unpcklpd", CVTSI2SD "\x66\x0f\x14\xc0" STORE, SSE2, false },
		{ "movlps, movhps", "\x0f\x12\x04\x24\x0f\x16\x04\x24" STORE, SSE2, false },
		{ "pinsrq", CVTSI2SD "\x66\x48\x0f\x3a\x22\xc0\x01" STORE, SSE4, false },
		{ "vcvtsi2sd", "\xc5\xf3\x2a\xc0\xc5\xf9\x2e\xc0", AVX2, false },
		{ "vzeroupper, vpmovmskb", "\x0f\x57\xc0\xc5\xf8\x77\xc5\xfd\xd7\xc0", AVX2,
		  false },
		{ "vzeroall", "\xc5\xfc\x77" STORE, AVX2, false },
		{ "vpternlogd", "\x62\xf3\x7d\x48\x25\xc0\xff" STORE, AVX512, false },
		{ "kxnorw, kmovw", "\xc5\xfc\x46\xc8\xc5\xf8\x93\xc1", AVX512, false },
		{ "a load and a comparison under one mask",
		  "\xb0\x07\xc5\xfb\x92\xd0\x62\xe1\x7f\x2a\x6f\x14\x24"
		  "\x62\xf1\x6d\x22\x74\x0c\x24\xc5\xfb\x93\xc9",
		  AVX512, false },
		{ "fld1, fstp", FLD1 "\xdd\x1c\x24", SSE2, false },
		{ "fld1, faddp", FLD1 "\xde\xc1", SSE2, true },
		{ "fxam", "\xd9\xe5", SSE2, true },
		{ "fnstsw", "\xdf\xe0", SSE2, true },
		{ "fld1, fxam, fnstsw, fstp", FLD1 "\xd9\xe5\xdf\xe0\xdd\xd8", SSE2, false },
		{ "fnstcw, stmxcsr", "\xd9\x3c\x24\x0f\xae\x1c\x24", SSE2, false },
		{ "mov eax, fs:[rcx]", "\x64\x8b\x01", SSE2, true },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		if (!processor_has(cases[i].extension))
			continue;
		start_loop(*state, cases[i].bytes, strlen(cases[i].bytes));
		struct lookahead_result result =
			run_without(*state, UNKNOWN_EXTENDED | UNKNOWN_FS, 100);
		if (result.needs_registers != cases[i].needs_registers ||
		    result.needs_registers == (result.instruction_count == 100))
			fail_msg("%s: ends after %zu instructions", cases[i].name,
			         result.instruction_count);
	}
}

static void a_run_keeps_to_its_instructions(void **state)
{
	START_LOOP(*state, "\xff\x04\x24\x90\x90"); // inc dword [rsp]; nop; nop
	for (size_t limit = 0; limit < 12; limit++) {
		struct lookahead_result result = run_without(*state, 0, limit);
		assert_int_equal(result.instruction_count, limit);
		assert_int_equal(result.branch_count, (limit + 4) / 5 + limit / 5);
	}
}

static void a_long_string_counts_as_many_instructions(void **state)
{
	// mov rdi, rsp; mov ch, 8; rep stosb
	START_LOOP(*state, "\x48\x89\xe7\xb5\x08\xf3\xaa");
	struct lookahead_result result = run_without(*state, 0, MOST_INSTRUCTIONS);
	assert_int_equal(result.instruction_count, MOST_INSTRUCTIONS);
	assert_in_range(result.branch_count, 20, 400);

	START_LOOP(*state, "\x48\xff\xc9\xf3\xaa"); // dec rcx; rep stosb
	result = run_without(*state, 0, MOST_INSTRUCTIONS);
	assert_int_equal(result.instruction_count, MOST_INSTRUCTIONS);
	assert_int_equal(result.branch_count, 1);
}

static void changed_code_is_noticed(void **state)
{
	// A jump; a nop, which the store below makes a trap; a jump; mov byte [rip - 11], 0xcc
	START_LOOP(*state, "\x90\xeb\x01\xcc\xc6\x05\xf5\xff\xff\xff\xcc");
	assert_int_equal(branches_ahead(*state), 4);

	// Another process can have other code at the same address.
	START_LOOP(*state, "\x90\x90\x90\x90\x90\x90\x90\x90\x90");
	assert_int_equal(branches_ahead(*state), MOST_BRANCHES);
	START_LOOP(*state, "\x90\x90\x90\x90\x90\x90\x90\x90\xcc");
	assert_int_equal(branches_ahead(*state), 1);
}

static void a_full_cache_is_emptied(void **state)
{
	struct child *child = *state;
	uint8_t code[] = { 0x69, 0xc1, 0, 0, 0, 0, 0xeb, 0xf8 }; // imul eax, ecx, N; jmp back

	child_start(child);
	child->registers.rcx = 3;
	child_set_registers(child);
	for (uint32_t factor = 0; factor < 20000; factor++) {
		memcpy(code + 2, &factor, sizeof(factor));
		child_write(child, child->registers.rip, code, sizeof(code));
		assert_int_equal(run_without(child, 0, 4).branch_count, 2);
		assert_int_equal(lookahead.state->general[REGISTER_AX], 3 * factor);
	}
}

static void our_rounding_mode_is_kept(void **state)
{
	unsigned before = _mm_getcsr();

	// xor eax, eax; mov ah, 0x7f; push rax; ldmxcsr [rsp]; fldcw [rsp]; fld1
	START_LOOP(*state, "\x31\xc0\xb4\x7f\x50\x0f\xae\x14\x24\xd9\x2c\x24\xd9\xe8");
	assert_int_equal(run_without(*state, 0, 7).instruction_count, 7);
	assert_int_equal(lookahead.state->fpu.mxcsr, 0x7f00);
	assert_int_equal(_mm_getcsr(), before);
	volatile long double one = 1;
	assert_true(one / 3 == 1.0L / 3);
}

static void the_clock_goes_at_the_pace_of_the_thread(void **state)
{
	// rdtsc; xchg eax, ebx; sub eax, ebx; neg eax
	START_LOOP(*state, "\x0f\x31\x93\x29\xd8\xf7\xd8");
	assert_int_equal(run_without(*state, 0, 600).instruction_count, 600);
	assert_in_range(lookahead.state->general[REGISTER_AX], 10, 100);
}

// Compares the registers after one turn of the loop, which has this many instructions.
static void compare_after(struct child *child, size_t instructions)
{
	struct perf_branch_entry branches[2];

	assert_true(thread_state_read(child->pid, lookahead.state));
	struct lookahead_result result = lookahead_run(&lookahead, child->pid, branches,
	                                               (struct lookahead_limits){ 2, SIZE_MAX });
	assert_int_equal(result.branch_count, 2);
	while (instructions--)
		child_step(child);
	compare_with_child(lookahead.state, child, "after one turn");
}

// The values themselves differ each time, so the programs shift them out.
static void clocks_and_random_numbers_fill_the_right_registers(void **state)
{
	unsigned unused, basic = 0, extended = 0;

	__get_cpuid(1, &unused, &unused, &basic, &unused);
	__get_cpuid(0x80000001, &unused, &unused, &unused, &extended);
	if (!(basic & bit_RDRND) || !(extended >> 27 & 1))
		skip_because("this processor lacks rdrand or rdtscp");
	// not rax; not rdx; not rcx; rdtscp; shr rax, 32; shr rdx, 32
	START_LOOP(
		*state,
		"\x48\xf7\xd0\x48\xf7\xd2\x48\xf7\xd1\x0f\x01\xf9\x48\xc1\xe8\x20\x48\xc1\xea\x20");
	compare_after(*state, 8);
	// not rbx; rdrand ebx; shr rbx, 32
	START_LOOP(*state, "\x48\xf7\xd3\x0f\xc7\xf3\x48\xc1\xeb\x20");
	compare_after(*state, 5);
}

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// The coarse clock needs no system call, whatever the machine's clock source is.
static void the_vdso_gives_the_time(void **state)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void *function = vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;
	struct child *child = *state;
	struct timespec before, predicted, after;

	if (!function)
		skip_because("there is no vDSO");
	START_LOOP(child, "\xff\xd0\xcc"); // call rax; int3
	child->registers.rax = (uintptr_t)function;
	child->registers.rdi = CLOCK_MONOTONIC_COARSE;
	child->registers.rsi = (uintptr_t)child->memory->data;
	child_set_registers(child);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &before);
	run_without(child, UNKNOWN_EXTENDED, MOST_INSTRUCTIONS);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &after);
	assert_int_equal(lookahead.state->general[REGISTER_IP], (uintptr_t)child->memory->code + 5);
	assert_true(remote_memory_read(&lookahead.memory, child->registers.rsi, &predicted,
	                               sizeof(predicted)));
	assert_in_range(nanoseconds(predicted), nanoseconds(before), nanoseconds(after));
}

#define WITH_CHILD(test) cmocka_unit_test_setup_teardown(test, child_set_up, child_tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_CHILD(random_programs_go_as_predicted),
		WITH_CHILD(a_trace_ends_where_the_way_is_unknown),
		WITH_CHILD(a_division_by_zero_ends_only_the_trace),
		WITH_CHILD(each_run_starts_from_the_untouched_thread),
		WITH_CHILD(random_instructions_do_as_predicted),
		WITH_CHILD(only_a_real_dependence_needs_registers),
		WITH_CHILD(a_run_keeps_to_its_instructions),
		WITH_CHILD(a_long_string_counts_as_many_instructions),
		WITH_CHILD(changed_code_is_noticed),
		WITH_CHILD(a_full_cache_is_emptied),
		WITH_CHILD(our_rounding_mode_is_kept),
		WITH_CHILD(the_clock_goes_at_the_pace_of_the_thread),
		WITH_CHILD(clocks_and_random_numbers_fill_the_right_registers),
		WITH_CHILD(the_vdso_gives_the_time),
	};

	return cmocka_run_group_tests(tests, open_lookahead, free_lookahead);
}
