// What the files that carry out steps share about one run of the look-ahead.
#pragma once

#include "perf/trace/emulator/lookahead.h"

struct run {
	struct machine_state *state;
	struct remote_memory *memory;
	struct block_cache *blocks;
	struct perf_branch_entry *branches;
	struct lookahead_limits limits;
	// The instructions of the current block are not yet counted here.
	struct lookahead_result result;
	const struct code_block *block;
	const struct step *step; // the last one that could have raised a signal
	uint64_t other_flags;    // those of rflags that are not arithmetic
	uint32_t trapping;       // the SSE exceptions that the thread has unmasked, as MXCSR_FLAGS
	uint64_t start_time;     // in ticks of rdtsc, or 0 until the thread reads it
	uint64_t waited;         // ticks that have passed in instructions that wait
	struct fpu_state own_fpu;
};

// Each of these carries out one step, and returns false if the run has to end there.
bool run_computation(struct run *run, const struct step *step, uint64_t address);
bool run_rare_step(struct run *run, const struct step *step);
bool run_string_step(struct run *run, const struct step *step);
bool run_lanes_step(struct run *run, const struct step *step); // a gather or scatter

// Between these two, the processor holds the traced thread's x87 registers and MXCSR, but with all
// SSE exceptions masked.
void run_borrow_fpu(struct run *run);
void run_return_fpu(struct run *run);

// These access MXCSR as the traced thread sees it. The second returns false for an invalid value.
uint32_t run_read_mxcsr(const struct run *run);
bool run_write_mxcsr(struct run *run, uint32_t mxcsr);

// Ends the run for want of a register.
static inline bool run_lacks_register(struct run *run)
{
	run->result.needs_registers = true;
	return false;
}

// Returns how many more instructions fit in the run after the current block.
static inline uint64_t run_room(const struct run *run)
{
	uint64_t used =
		saturating_add(run->result.instruction_count, run->block->instruction_count);

	return run->limits.instructions - min_u64(used, run->limits.instructions);
}

// Counts the last instruction of the block as `cost` further ones. If they do not fit, this uses up
// the run's limit and returns false.
static inline bool run_charge(struct run *run, uint64_t cost)
{
	bool fits = cost <= run_room(run);

	run->result.instruction_count =
		fits ? run->result.instruction_count + cost : run->limits.instructions;
	return fits;
}
