// Runs computations on this processor, under the traced thread's floating-point settings.
#include "perf/trace/emulator/run.h"
#include "perf/trace/x86/processor.h"

// Parts of the x87 status word.
enum {
	X87_STACK_FAULT = 0x40,
	X87_CLASS_BITS = 0x4500, // C3, C2 and C0, as fxam sets them
	X87_CLASS_EMPTY = 0x4100,
};

uint32_t run_read_mxcsr(const struct run *run)
{
	return processor_mxcsr() & ~(run->trapping << MXCSR_MASK_SHIFT);
}

bool run_write_mxcsr(struct run *run, uint32_t mxcsr)
{
	if (mxcsr & ~run->own_fpu.mxcsr_mask)
		return false;
	run->trapping = ~mxcsr >> MXCSR_MASK_SHIFT & MXCSR_FLAGS;
	processor_set_mxcsr(mxcsr | MXCSR_MASKS);
	return true;
}

void run_borrow_fpu(struct run *run)
{
	struct fpu_state *fpu = &run->state->fpu;

	if (run->state->unknown & UNKNOWN_X87)
		*fpu = (struct fpu_state){ .control = X87_DEFAULT_CONTROL, .mxcsr = MXCSR_MASKS };
	processor_save_fpu(&run->own_fpu);
	processor_load_fpu(fpu);
	run_write_mxcsr(run, fpu->mxcsr);
}

void run_return_fpu(struct run *run)
{
	processor_save_fpu(&run->state->fpu);
	run->state->fpu.mxcsr = run_read_mxcsr(run);
	processor_load_fpu(&run->own_fpu);
}

static bool may_use_x87(const struct machine_state *state, enum x87_use use)
{
	return !(state->unknown & (use == X87_EVERYTHING ? UNKNOWN_X87
	                           : use == X87_STATUS   ? UNKNOWN_X87_CONDITION
	                                                 : 0));
}

// An unknown stack starts out empty, so the processor itself notices a read below what the run has
// pushed. Returns false if the instruction that has just run made one.
static bool stayed_on_known_stack(struct machine_state *state, enum x87_use use)
{
	if (use == X87_COMPARES || use == X87_EXAMINES)
		state->unknown &= ~UNKNOWN_X87_CONDITION;
	if (!(state->unknown & UNKNOWN_X87))
		return true;
	unsigned status = processor_x87_status();
	return !(status & X87_STACK_FAULT) &&
	       (use != X87_EXAMINES || (status & X87_CLASS_BITS) != X87_CLASS_EMPTY);
}

// The stub stores only the result's width, but the instruction zeroes the rest of the register.
static void zero_rest(uint8_t *vector, unsigned width)
{
	if (width <= XMM_SIZE)
		memset(vector + XMM_SIZE, 0, YMM_SIZE - XMM_SIZE);
	if (width <= YMM_SIZE)
		memset(vector + YMM_SIZE, 0, VECTOR_SIZE - YMM_SIZE);
}

// A function with variable arguments saves all vector registers that could hold one, and so stores
// unknown values that it never reads.
static bool store_vector(struct run *run, const struct computation *c, uint64_t address)
{
	unsigned number = c->flow.inputs[0];
	uint64_t unknown = run->state->unknown_bytes[number] & bytes_below(c->memory_size);

	if (!remote_memory_write(run->memory, address, run->state->vectors[number], c->memory_size))
		return false;
	for (; unknown; unknown &= unknown - 1)
		if (!remote_memory_forget(run->memory,
		                          address + (unsigned)__builtin_ctzll(unknown)))
			return run_lacks_register(run);
	return true;
}

// UBSan's function check would look for a type signature in front of the stub, which has none.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
bool run_computation(struct run *run, const struct step *step, uint64_t address)
{
	const struct computation *c = &run->blocks->computations.items[step->computation];
	struct machine_state *state = run->state;

	if (c->flow.is_plain_store)
		return store_vector(run, c, address);
	if (state->unknown &&
	    (!may_use_x87(state, c->x87_use) || !unknown_flow_apply(&c->flow, state)))
		return run_lacks_register(run);
	if (c->reads_memory &&
	    !remote_memory_read(run->memory, address, state->operand, c->memory_size))
		return false;
	run->step = step;
	c->stub();
	if (c->x87_use && !stayed_on_known_stack(state, c->x87_use))
		return run_lacks_register(run);
	// The thread would get a signal for an exception that is masked only here.
	if (run->trapping && (processor_mxcsr() & run->trapping))
		return false;
	if (c->width)
		zero_rest(state->vectors[c->destination], c->width);
	return !c->writes_memory ||
	       remote_memory_write(run->memory, address, state->operand, c->memory_size);
}
