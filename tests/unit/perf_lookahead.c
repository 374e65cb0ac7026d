// Compares what the look-ahead predicts with what a single-stepped child then really does.
#include "unit.h"

#include <signal.h>

#include "base/memory.h"
#include "perf/trace/lookahead.h"
#include "perf/trace/thread_state.h"
#include "random.h"
#include "x86/random_program.h"

enum {
	PROGRAMS = 60,
	STEPS = 1500,       // in each program; it then runs on until the last prediction is checked
	STEPS_PER_STOP = 8, // on average
	MAX_PENDING = 64,
	FEWEST_BRANCHES = 8,
	MOST_BRANCHES = 40,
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
	// These count only the steps that a prediction covered.
	unsigned runs[TOPIC_COUNT], jumps[TOPIC_COUNT];
};

// A wrong value may take longer than one trace to reach a branch, so the registers count too.
static void compare_registers(const struct trial *t, const struct prediction *p)
{
	const struct user_regs_struct *r = &t->child->registers;
	const uint64_t general[] = { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp,
		                     r->rsi, r->rdi, r->r8,  r->r9,  r->r10, r->r11,
		                     r->r12, r->r13, r->r14, r->r15, r->rip };
	const struct machine_state *predicted = &p->end;
	struct machine_state real;

	for (size_t i = 0; i < ARRAY_LEN(general); i++)
		if (predicted->general[i] != general[i])
			fail_msg("seed %u, step %u: register %zu is %#lx, not %#lx", t->seed,
			         p->step, i, general[i], predicted->general[i]);
	assert_true(thread_state_read(t->child->pid, &real));
	if (memcmp(predicted->vectors, real.vectors, sizeof(real.vectors)) != 0 ||
	    memcmp(predicted->masks, real.masks, sizeof(real.masks)) != 0)
		fail_msg("seed %u, step %u: a vector or a mask differs", t->seed, p->step);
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
		compare_registers(t, p);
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
	print_message("%zu branches compared, from %zu stops\n", t.branches, t.stops);
	assert_true(t.stops > PROGRAMS * STEPS / STEPS_PER_STOP / 2);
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
		{ "rdtsc", "\x0f\x31", 1 },
		{ "rdrand eax", "\x0f\xc7\xf0", 1 },
		{ "fld1", "\xd9\xe8", 1 },
		{ "std", "\xfd", 1 },
		{ "loop", "\xe2\xfe", 1 },
		{ "mov eax, gs:[rsp]", "\x65\x8b\x04\x24", 1 },
		{ "bt [rsp], rax", "\x48\x0f\xa3\x04\x24", 1 },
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

static void a_thread_that_copies_backwards_is_refused(void **state)
{
	struct child *child = *state;

	START_LOOP(child, "\xfd"); // std
	child_step(child);
	assert_true(thread_state_read(child->pid, lookahead.state));
	child_step(child);
	assert_false(thread_state_read(child->pid, lookahead.state));
}

#define WITH_CHILD(test) cmocka_unit_test_setup_teardown(test, child_set_up, child_tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_CHILD(random_programs_go_as_predicted),
		WITH_CHILD(a_trace_ends_where_the_way_is_unknown),
		WITH_CHILD(a_division_by_zero_ends_only_the_trace),
		WITH_CHILD(each_run_starts_from_the_untouched_thread),
		WITH_CHILD(a_thread_that_copies_backwards_is_refused),
	};

	return cmocka_run_group_tests(tests, open_lookahead, free_lookahead);
}
