// The steps that are too rare to belong in the main loop.
#include "perf/trace/emulator/run.h"
#include "perf/trace/x86/processor.h"

enum {
	// These are typical of current processors, in ticks of rdtsc.
	INSTRUCTIONS_PER_TICK = 2,
	READ_TIME_TICKS = 30,
	PAUSE_TICKS = 60,

	ZEROED_VECTORS = 16, // by vzeroupper and vzeroall
	// The trap flag and the alignment check, with which the thread would get signals.
	TRAPPING_FLAGS = 1 << 8 | 1 << 18,
	// The direction, nested task and identification flags, which popf can change too.
	WRITABLE_FLAGS = 1 << DIRECTION_BIT | 1 << 14 | 1 << 21,
};

// The clock starts at the real time, and then goes at the thread's pace rather than at ours.
static void read_time(struct run *run, bool with_number)
{
	uint64_t *general = run->state->general;
	uint64_t passed = run->result.instruction_count / INSTRUCTIONS_PER_TICK + run->waited;

	if (!run->start_time)
		run->start_time = processor_time() - passed;
	run->waited += READ_TIME_TICKS;
	general[REGISTER_AX] = (uint32_t)(run->start_time + passed);
	general[REGISTER_DX] = (run->start_time + passed) >> 32;
	if (with_number)
		general[REGISTER_CX] = processor_number();
}

// Other registers than XCR0 depend on the thread, or make xgetbv fault.
static bool read_xcr(uint64_t *general)
{
	if ((uint32_t)general[REGISTER_CX] != 0)
		return false;
	uint64_t enabled = processor_enabled_state();
	general[REGISTER_AX] = (uint32_t)enabled;
	general[REGISTER_DX] = enabled >> 32;
	return true;
}

static void test_bit(struct machine_state *state, const struct step *step)
{
	uint64_t *word = &state->general[step->destination];
	uint64_t bit = UINT64_C(1) << state->general[step->source] % (8U * step->size);

	state->flags = (state->flags & ~(UINT64_C(1) << CARRY_BIT)) | (uint64_t)((*word & bit) != 0)
	                                                                      << CARRY_BIT;
	*word = step->variant == BIT_SET     ? *word | bit
	        : step->variant == BIT_CLEAR ? *word & ~bit
	        : step->variant == BIT_FLIP  ? *word ^ bit
	                                     : *word;
}

static void zero_vectors(struct machine_state *state, bool keeps_xmm)
{
	for (size_t i = 0; i < ZEROED_VECTORS; i++) {
		if (!keeps_xmm)
			memset(state->vectors[i], 0, XMM_SIZE);
		memset(state->vectors[i] + XMM_SIZE, 0, VECTOR_SIZE - XMM_SIZE);
		state->unknown_bytes[i] &= keeps_xmm ? bytes_below(XMM_SIZE) : 0;
	}
}

bool run_rare_step(struct run *run, const struct step *step)
{
	struct machine_state *state = run->state;
	uint64_t *general = state->general;

	run->step = step;
	switch (step->kind) {
	case STEP_REQUIRE_FS:
		return !(state->unknown & UNKNOWN_FS) || run_lacks_register(run);
	case STEP_CHARGE:
		return run_charge(run, (uint64_t)step->immediate);
	case STEP_PAUSE:
		run->waited += PAUSE_TICKS;
		return true;
	case STEP_BIT_ADDRESS:
		general[step->destination] +=
			(uint64_t)(sign_extend(general[step->source], step->size) >> 3) &
			-(uint64_t)step->size;
		return true;
	case STEP_BIT:
		test_bit(state, step);
		return true;
	case STEP_STRING:
		return run_string_step(run, step);
	case STEP_GATHER:
	case STEP_SCATTER:
		return run_lanes_step(run, step);
	case STEP_ZERO_VECTORS:
		zero_vectors(state, step->variant);
		return true;
	case STEP_READ_TIME:
		read_time(run, step->variant);
		return true;
	case STEP_READ_XCR:
		return read_xcr(general);
	case STEP_READ_FLAGS:
		general[step->destination] = (state->flags & ARITHMETIC_FLAGS) | run->other_flags;
		return true;
	case STEP_WRITE_FLAGS:
		state->flags = general[step->source] & ARITHMETIC_FLAGS;
		run->other_flags ^= (run->other_flags ^ general[step->source]) & WRITABLE_FLAGS;
		return !(general[step->source] & TRAPPING_FLAGS);
	case STEP_READ_MXCSR:
		general[step->destination] = run_read_mxcsr(run);
		return true;
	case STEP_WRITE_MXCSR:
		return run_write_mxcsr(run, (uint32_t)general[step->source]);
	case STEP_SET_DIRECTION:
		run->other_flags &= ~(UINT64_C(1) << DIRECTION_BIT);
		run->other_flags |= (uint64_t)step->variant << DIRECTION_BIT;
		return true;
	default:
		return false;
	}
}
