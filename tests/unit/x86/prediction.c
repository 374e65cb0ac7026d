#include "prediction.h"

#include "../random.h"
#include "../unit.h"
#include "perf/trace/thread_state.h"

enum {
	X87_REGISTER_SIZE = 10,
	X87_TOP_SHIFT = 11,
};

static void compare_x87(const struct fpu_state *predicted, const struct fpu_state *real,
                        const char *context)
{
	unsigned top = real->status >> X87_TOP_SHIFT & 7;

	if (predicted->mxcsr != real->mxcsr || predicted->control != real->control ||
	    predicted->tags != real->tags || (predicted->status >> X87_TOP_SHIFT & 7) != top)
		fail_msg("%s: MXCSR or the x87 environment differs", context);
	for (unsigned i = 0; i < 8; i++)
		if ((real->tags >> (top + i) % 8 & 1) &&
		    memcmp(predicted->stack[i], real->stack[i], X87_REGISTER_SIZE) != 0)
			fail_msg("%s: st%u differs", context, i);
}

void compare_with_child(const struct machine_state *predicted, const struct child *child,
                        const char *context)
{
	const struct user_regs_struct *r = &child->registers;
	const uint64_t general[] = { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp,
		                     r->rsi, r->rdi, r->r8,  r->r9,  r->r10, r->r11,
		                     r->r12, r->r13, r->r14, r->r15, r->rip };
	struct machine_state real;

	for (size_t i = 0; i <= REGISTER_IP; i++)
		if (predicted->general[i] != general[i])
			fail_msg("%s: register %zu is %#lx, not %#lx", context, i, general[i],
			         predicted->general[i]);
	assert_true(thread_state_read(child->pid, &real));
	if (memcmp(predicted->vectors, real.vectors, sizeof(real.vectors)) != 0 ||
	    memcmp(predicted->masks, real.masks, sizeof(real.masks)) != 0)
		fail_msg("%s: a vector or a mask differs", context);
	compare_x87(&predicted->fpu, &real.fpu, context);
}

void forget_registers(struct machine_state *state, uint64_t unknown, uint64_t *seed)
{
	state->unknown = unknown;
	for (size_t i = 0; i < VECTOR_COUNT; i++)
		for (size_t byte = 0; (unknown >> i & 1) && byte < VECTOR_SIZE; byte += 8)
			store_le64(state->vectors[i] + byte, random_bits(seed));
	for (size_t i = 0; i < MASK_COUNT; i++)
		if (unknown >> (FIRST_MASK + i) & 1)
			state->masks[i] = random_bits(seed);
	if (unknown & UNKNOWN_X87)
		memset(&state->fpu, (uint8_t)random_bits(seed), sizeof(state->fpu));
	if (unknown & UNKNOWN_FS)
		state->general[REGISTER_FS] += 8;
}

void compare_known(const struct machine_state *partial, const struct machine_state *whole,
                   const char *context)
{
	for (size_t i = 0; i <= REGISTER_IP; i++)
		if (partial->general[i] != whole->general[i])
			fail_msg("%s: register %zu depends on an unknown one", context, i);
	if (partial->flags != whole->flags)
		fail_msg("%s: the flags depend on an unknown register", context);
	for (size_t i = 0; i < VECTOR_COUNT; i++)
		for (size_t byte = 0; byte < VECTOR_SIZE; byte++)
			if (!(partial->unknown_bytes[i] >> byte & 1) &&
			    partial->vectors[i][byte] != whole->vectors[i][byte])
				fail_msg("%s: byte %zu of vector %zu is not known", context, byte,
				         i);
	for (size_t i = 0; i < MASK_COUNT; i++)
		if (!partial->unknown_bytes[FIRST_MASK + i] && partial->masks[i] != whole->masks[i])
			fail_msg("%s: mask %zu is not known", context, i);
}
