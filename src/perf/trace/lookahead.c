#include "perf/trace/lookahead.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/mman.h>

#include "base/memory.h"

enum {
	STATE_SIZE = 8192, // Stores near code would make the processor reload it.
	MAPPING_SIZE = 8 << 20,
	MAX_STEPS = 1 << 17,
	MAX_STEPS_PER_BRANCH = 64, // on average
	MAX_STRING = 256 << 10,
};

static _Thread_local sigjmp_buf *recovery;

struct pgokit_error *lookahead_open(struct lookahead *l)
{
	void *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
	                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED)
		return error_system(errno, "cannot map executable memory");
	l->state = mapping;
	l->code = (uint8_t *)mapping + STATE_SIZE;
	l->steps = mem_array(MAX_STEPS, sizeof(*l->steps));
	return l->steps ? NULL : error_no_memory();
}

static const struct step *add_step(struct lookahead *l, const uint8_t *bytes, uint64_t key)
{
	uint8_t *mapping = (uint8_t *)l->state;

	if (l->step_index.len == MAX_STEPS || l->code + MAX_STUB_SIZE > mapping + MAPPING_SIZE) {
		table_clear(&l->step_index);
		l->code = mapping + STATE_SIZE;
	}
	struct step *step = &l->steps[l->step_index.len];
	*step = (struct step){ 0 };
	memcpy(step->bytes, bytes, STEP_WINDOW);
	step_prepare(step, l->state, &l->code);
	return table_add(&l->step_index, key, step) ? step : NULL;
}

// Steps are found by their bytes, so they serve every process and survive changes to code.
static const struct step *step_at(struct lookahead *l, uint64_t address)
{
	const uint8_t *bytes = remote_memory_at(&l->memory, address);
	uint8_t joined[STEP_WINDOW];

	if (!bytes)
		return NULL;
	if (address % REMOTE_PAGE_SIZE > REMOTE_PAGE_SIZE - STEP_WINDOW) {
		memset(joined, 0, sizeof(joined));
		remote_memory_read(&l->memory, address, joined, sizeof(joined));
		bytes = joined;
	}
	struct table_search search =
		table_search(load_u64(bytes, false) + 31 * load_u64(bytes + 8, false));
	for (const struct step *step; (step = table_next(&l->step_index, &search));)
		if (memcmp(step->bytes, bytes, STEP_WINDOW) == 0)
			return step;
	return add_step(l, bytes, search.key);
}

static bool holds(uint8_t condition, uint64_t flags)
{
	unsigned carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1;
	unsigned sign = flags >> 7 & 1, overflow = flags >> 11 & 1, less = sign ^ overflow;
	unsigned tests = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
	                 parity << 5 | less << 6 | (less | zero) << 7;

	return (tests >> (condition >> 1) ^ condition) & 1;
}

static bool push(struct lookahead *l, uint64_t value)
{
	l->state->general[REGISTER_SP] -= sizeof(value);
	return remote_memory_write(&l->memory, l->state->general[REGISTER_SP], &value,
	                           sizeof(value));
}

static bool pop(struct lookahead *l, uint64_t *value)
{
	uint64_t address = l->state->general[REGISTER_SP];

	l->state->general[REGISTER_SP] += sizeof(*value);
	return remote_memory_read(&l->memory, address, value, sizeof(*value));
}

// The sanitizer would look for a signature in front of the stub.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static bool compute(struct lookahead *l, const struct step *step, uint64_t address)
{
	struct machine_state *state = l->state;

	// A store is read first too, as a mask may keep some of its bytes.
	if (step->memory_size &&
	    !remote_memory_read(&l->memory, address, state->operand, step->memory_size))
		return false;
	step->stub();
	if (step->width)
		memset(state->vectors[step->destination] + step->width, 0,
		       VECTOR_SIZE - step->width);
	return !step->writes_memory ||
	       remote_memory_write(&l->memory, address, state->operand, step->memory_size);
}

static bool repeat(struct lookahead *l, const struct step *step)
{
	uint64_t *general = l->state->general,
		 left = saturating_multiply(general[REGISTER_CX], step->width);
	uint64_t distance = general[REGISTER_DI] - general[REGISTER_SI];
	uint8_t chunk[256];

	if (left > MAX_STRING)
		return false;
	for (size_t i = 0; step->kind == STEP_FILL && i < sizeof(chunk); i++)
		chunk[i] = (uint8_t)(general[REGISTER_AX] >> 8 * (i % step->width));
	for (size_t size; left; left -= size) {
		// A copy onto its own tail repeats a pattern.
		size = step->kind == STEP_COPY && distance < sizeof(chunk)
		               ? step->width
		               : min_u64(left, sizeof(chunk));
		if ((step->kind == STEP_COPY &&
		     !remote_memory_read(&l->memory, general[REGISTER_SI], chunk, size)) ||
		    !remote_memory_write(&l->memory, general[REGISTER_DI], chunk, size))
			return false;
		general[REGISTER_SI] += step->kind == STEP_COPY ? size : 0;
		general[REGISTER_DI] += size;
	}
	general[REGISTER_CX] = 0;
	return true;
}

// The instruction pointer is already past the step. False if the way cannot be followed.
static bool take(struct lookahead *l, const struct step *step, bool *jumps)
{
	uint64_t *general = l->state->general;
	uint64_t value = general[step->segment] + general[step->base] +
	                 general[step->index] * step->scale + step->offset;

	if (step->kind == STEP_COMPUTE)
		return compute(l, step, value);
	if (step->memory_size && !remote_memory_read(&l->memory, value, &value, sizeof(value)))
		return false;
	switch (step->kind) {
	case STEP_NOTHING:
		return true;
	case STEP_ADDRESS:
		general[step->destination] = step->width == 8 ? value : (uint32_t)value;
		return true;
	case STEP_PUSH:
		return push(l, value);
	case STEP_POP:
		return pop(l, &general[step->destination]);
	case STEP_LEAVE:
		general[REGISTER_SP] = general[REGISTER_BP];
		return pop(l, &general[REGISTER_BP]);
	case STEP_BRANCH:
	case STEP_JUMP:
	case STEP_CALL:
		if (step->kind == STEP_CALL && !push(l, general[REGISTER_IP]))
			return false;
		*jumps = step->kind != STEP_BRANCH || holds(step->condition, l->state->flags);
		general[REGISTER_IP] = *jumps ? value : general[REGISTER_IP];
		return true;
	case STEP_RETURN:
		*jumps = true;
		return pop(l, &general[REGISTER_IP]);
	case STEP_COPY:
	case STEP_FILL:
		return repeat(l, step);
	default:
		return false;
	}
}

static void follow(struct lookahead *l, struct perf_branch_entry *branches, size_t limit)
{
	uint64_t *next = &l->state->general[REGISTER_IP];

	for (size_t left = limit * MAX_STEPS_PER_BRANCH; left && l->branch_count < limit; left--) {
		uint64_t address = *next;
		const struct step *step = step_at(l, address);
		bool jumps = false;
		if (!step)
			return;
		*next += step->length;
		if (!take(l, step, &jumps)) {
			*next = address;
			return;
		}
		if (jumps)
			branches[l->branch_count++] =
				(struct perf_branch_entry){ .from = address, .to = *next };
	}
}

size_t lookahead_run(struct lookahead *l, pid_t pid, struct perf_branch_entry *branches,
                     size_t limit)
{
	sigjmp_buf here;

	l->branch_count = 0;
	l->state->flags &= 0x8d5; // Others would make this thread trap, or copy backwards.
	if (!remote_memory_reset(&l->memory, pid))
		return 0;
	recovery = &here;
	if (!sigsetjmp(here, false))
		follow(l, branches, limit);
	recovery = NULL;
	return l->branch_count;
}

void lookahead_abandon(void)
{
	if (recovery)
		siglongjmp(*recovery, 1);
}

void lookahead_free(struct lookahead *l)
{
	if (l->state)
		munmap(l->state, MAPPING_SIZE);
	free(l->steps);
	table_free(&l->step_index);
	remote_memory_free(&l->memory);
	*l = (struct lookahead){ 0 };
}
