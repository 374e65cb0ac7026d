// The main loop, which goes from block to block and interprets the common steps.
#include "perf/trace/emulator/lookahead.h"

#include <setjmp.h>

#include "perf/trace/emulator/run.h"

// Debugging and sampling can leave the trap and resume flags set, but the thread never sees them.
enum {
	HIDDEN_FLAGS = 1 << 8 | 1 << 16
};

enum outcome {
	GOES_ON,
	BRANCHES, // to the address in REGISTER_ADDRESS
	ENDS,
};

// Where lookahead_abandon() jumps to, or NULL if this thread is not in a run.
static _Thread_local sigjmp_buf *recovery;

struct pgokit_error *lookahead_open(struct lookahead *l)
{
	struct pgokit_error *err = block_cache_open(&l->blocks);

	l->state = l->blocks.computations.state;
	return err;
}

static inline uint64_t address_of(const uint64_t *general, const struct step *step)
{
	return general[step->base] + general[step->index] * step->scale +
	       (uint64_t)step->displacement;
}

static inline uint64_t value_of(const uint64_t *general, const struct step *step)
{
	return general[step->source] + (uint64_t)step->immediate;
}

static inline enum outcome unless_failed(bool succeeded)
{
	return succeeded ? GOES_ON : ENDS;
}

static inline bool push(struct remote_memory *memory, uint64_t *general, uint64_t value)
{
	general[REGISTER_SP] -= sizeof(value);
	return remote_memory_store(memory, general[REGISTER_SP], sizeof(value), value);
}

static inline bool pop(struct remote_memory *memory, uint64_t *general, unsigned destination)
{
	general[REGISTER_SP] += sizeof(*general);
	return remote_memory_load(memory, general[REGISTER_SP] - sizeof(*general), sizeof(*general),
	                          &general[destination]);
}

// The compiler makes a copy of this for each kind, which is a constant in every call.
static inline __attribute__((always_inline)) enum outcome
calculate(struct machine_state *state, const struct step *step, enum step_kind kind)
{
	uint64_t a = state->general[step->base], b = value_of(state->general, step), result;
	const uint64_t carry = 1 << CARRY_BIT;
	unsigned size = step->size;

	switch (kind) {
	case STEP_ADD:
		result = a + b;
		state->flags = sum_flags(a, b, size);
		break;
	case STEP_SUBTRACT:
		result = a - b;
		state->flags = difference_flags(a, b, size);
		break;
	case STEP_INCREMENT:
		result = a + b;
		state->flags =
			(state->flags & carry) |
			((b == 1 ? sum_flags(a, 1, size) : difference_flags(a, 1, size)) & ~carry);
		break;
	case STEP_SHIFT_LEFT:
		result = a << b;
		state->flags = shift_flags(a, result, a >> (8 * size - b), size);
		break;
	case STEP_SHIFT_RIGHT:
	case STEP_SHIFT_SIGNED:
		result = kind == STEP_SHIFT_RIGHT ? low_bytes(a, size) >> b
		                                  : (uint64_t)(sign_extend(a, size) >> b);
		state->flags = shift_flags(a, result, a >> (b - 1), size);
		break;
	default:
		result = kind == STEP_AND ? a & b : kind == STEP_OR ? a | b : a ^ b;
		state->flags = result_flags(result, size);
	}
	write_register(&state->general[step->destination], result, size);
	return GOES_ON;
}

static bool loop_branches(struct machine_state *state, const struct step *step)
{
	uint64_t *counter = &state->general[REGISTER_CX];

	if (step->variant == LOOP_SKIP)
		return low_bytes(*counter, step->size) == 0;
	*counter = low_bytes(*counter - 1, step->size);
	return *counter && (step->variant == LOOP_PLAIN ||
	                    (state->flags >> ZERO_BIT & 1) == (step->variant == LOOP_WHILE_EQUAL));
}

static inline enum outcome run_step(struct run *run, struct machine_state *state,
                                    struct remote_memory *memory, const struct step *step)
{
	uint64_t *general = state->general, *destination = &general[step->destination];

	switch (step->kind) {
	case STEP_NOTHING:
		return GOES_ON;
	case STEP_ADDRESS:
		*destination = low_bytes(address_of(general, step), step->size);
		return GOES_ON;
	case STEP_MOVE:
		*destination = low_bytes(value_of(general, step), step->size);
		return GOES_ON;
	case STEP_SIGN_EXTEND:
		*destination = (uint64_t)sign_extend(value_of(general, step), step->size);
		return GOES_ON;
	case STEP_LOAD:
		return unless_failed(remote_memory_load(memory, address_of(general, step),
		                                        step->size, destination));
	case STEP_CONSTANT:
		*destination = (uint64_t)step->immediate << 32 | (uint32_t)step->displacement;
		return GOES_ON;
	case STEP_POP:
		return unless_failed(pop(memory, general, step->destination));
	case STEP_MERGE:
		write_register(destination, value_of(general, step), step->size);
		return GOES_ON;
	case STEP_STORE:
		return unless_failed(remote_memory_store(memory, address_of(general, step),
		                                         step->size, value_of(general, step)));
	case STEP_PUSH:
		return unless_failed(push(memory, general, value_of(general, step)));
	case STEP_ADD:
		return calculate(state, step, STEP_ADD);
	case STEP_SUBTRACT:
		return calculate(state, step, STEP_SUBTRACT);
	case STEP_INCREMENT:
		return calculate(state, step, STEP_INCREMENT);
	case STEP_AND:
		return calculate(state, step, STEP_AND);
	case STEP_OR:
		return calculate(state, step, STEP_OR);
	case STEP_XOR:
		return calculate(state, step, STEP_XOR);
	case STEP_SHIFT_LEFT:
		return calculate(state, step, STEP_SHIFT_LEFT);
	case STEP_SHIFT_RIGHT:
		return calculate(state, step, STEP_SHIFT_RIGHT);
	case STEP_SHIFT_SIGNED:
		return calculate(state, step, STEP_SHIFT_SIGNED);
	case STEP_SET_IF:
		write_register(destination, condition_holds(step->condition, state->flags), 1);
		return GOES_ON;
	case STEP_MOVE_IF:
		write_register(
			destination,
			general[condition_holds(step->condition, state->flags) ? step->source
		                                                               : step->destination],
			step->size);
		return GOES_ON;
	case STEP_COMPUTE:
		return unless_failed(run_computation(run, step, address_of(general, step)));
	case STEP_BRANCH:
		general[REGISTER_ADDRESS] = address_of(general, step);
		return condition_holds(step->condition, state->flags) ? BRANCHES : GOES_ON;
	case STEP_JUMP:
		general[REGISTER_ADDRESS] = address_of(general, step);
		return BRANCHES;
	case STEP_CALL:
		general[REGISTER_ADDRESS] = address_of(general, step);
		return push(memory, general, general[REGISTER_IP] + run->block->size) ? BRANCHES
		                                                                      : ENDS;
	case STEP_RETURN:
		if (!pop(memory, general, REGISTER_ADDRESS))
			return ENDS;
		general[REGISTER_SP] += (uint64_t)step->displacement;
		return BRANCHES;
	case STEP_LOOP:
		general[REGISTER_ADDRESS] = address_of(general, step);
		return loop_branches(state, step) ? BRANCHES : GOES_ON;
	default:
		return unless_failed(run_rare_step(run, step));
	}
}

// Returns the first step of the block's instruction with this index.
static const struct step *first_step_of(const struct code_block *block, size_t index)
{
	const struct step *step = block->steps;

	for (; index; step++)
		index -= step[1].start != step->start;
	return step;
}

// Ends the run within the current block, before the instruction that `last` belongs to.
static void end_at(struct run *run, const struct step *last)
{
	size_t *count = &run->result.instruction_count;

	for (const struct step *step = run->block->steps; step < last; step++)
		*count += step[1].start != step->start && *count < run->limits.instructions;
	run->state->general[REGISTER_IP] += last->start;
}

// This is a function of its own because a caller of sigsetjmp() cannot keep values in registers.
static __attribute__((noinline)) void follow(struct run *run)
{
	struct machine_state *state = run->state;
	struct remote_memory *memory = run->memory;
	struct lookahead_result *result = &run->result;
	struct code_block *no_guess = NULL, **guess = &no_guess;

	while (result->instruction_count < run->limits.instructions &&
	       result->branch_count < run->limits.branches) {
		uint64_t address = state->general[REGISTER_IP];
		struct code_block *block = block_cache_find(run->blocks, memory, address, guess);
		if (!block)
			return;
		run->block = block;
		memory->code_start = address;
		memory->code_size = block->size;

		size_t room = run->limits.instructions - result->instruction_count;
		bool fits = block->instruction_count <= room;
		const struct step *step = block->steps;
		const struct step *end =
			fits ? step + block->step_count : first_step_of(block, room);
		enum outcome outcome;
		do
			outcome = run_step(run, state, memory, step);
		while (outcome == GOES_ON && ++step < end);
		if (outcome == ENDS || !fits) {
			end_at(run, step);
			return;
		}

		result->instruction_count += block->instruction_count;
		result->delay += block->delay;
		guess = &block->next[outcome == BRANCHES];
		if (outcome == BRANCHES) {
			state->general[REGISTER_IP] = state->general[REGISTER_ADDRESS];
			run->branches[result->branch_count++] = (struct perf_branch_entry){
				.from = address + step->start,
				.to = state->general[REGISTER_IP],
			};
		} else {
			state->general[REGISTER_IP] += block->size;
		}
	}
}

// `run` must not be a local variable of the function that calls sigsetjmp(), whose changes a jump
// could undo.
static __attribute__((noinline)) void follow_until_fault(struct run *run)
{
	sigjmp_buf here;

	recovery = &here;
	if (sigsetjmp(here, false))
		end_at(run, run->step);
	else
		follow(run);
	recovery = NULL;
}

struct lookahead_result lookahead_run(struct lookahead *l, pid_t pid,
                                      struct perf_branch_entry *branches,
                                      struct lookahead_limits limits)
{
	struct machine_state *state = l->state;
	struct run run = {
		.state = state,
		.memory = &l->memory,
		.blocks = &l->blocks,
		.branches = branches,
		.limits = limits,
		.other_flags = state->flags & ~(uint64_t)(ARITHMETIC_FLAGS | HIDDEN_FLAGS),
	};

	if (!remote_memory_reset(&l->memory, pid))
		return run.result;
	// Stubs load these flags into this thread, where the others could cause traps or make
	// string instructions run backwards.
	state->flags &= ARITHMETIC_FLAGS;
	state->general[REGISTER_ZERO] = 0;
	unknown_expand(state);
	run_borrow_fpu(&run);
	follow_until_fault(&run);
	run_return_fpu(&run);
	run.result.needs_registers |= l->memory.met_unknown;
	unknown_summarize(state);
	state->flags = (state->flags & ARITHMETIC_FLAGS) | run.other_flags;
	return run.result;
}

void lookahead_abandon(void)
{
	if (recovery)
		siglongjmp(*recovery, 1);
}

void lookahead_free(struct lookahead *l)
{
	block_cache_free(&l->blocks);
	remote_memory_free(&l->memory);
	*l = (struct lookahead){ 0 };
}
