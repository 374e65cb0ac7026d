#include "perf/trace/lookahead.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/mman.h>

#include "base/memory.h"

enum {
	// The start of the mapping is reserved for the state, so the stubs are on other pages. The
	// processor would treat a store near a stub as self-modifying code, and refetch the stub.
	STATE_SIZE = 8192,
	MAPPING_SIZE = 8 << 20,      // for the state and all stubs
	MAX_STEPS = 1 << 17,         // in the cache
	MAX_STRING_SIZE = 256 << 10, // a run ends at a `rep movs` or `rep stos` of more bytes
	STRING_CHUNK_SIZE = 256,
	HASH_MULTIPLIER = 31, // combines the two halves of a step's bytes
};

// The bits of rflags that arithmetic sets.
enum {
	CARRY_BIT = 0,
	PARITY_BIT = 2,
	AUXILIARY_CARRY_BIT = 4,
	ZERO_BIT = 6,
	SIGN_BIT = 7,
	DIRECTION_BIT = 10,
	OVERFLOW_BIT = 11,
	ARITHMETIC_FLAGS = 1 << CARRY_BIT | 1 << PARITY_BIT | 1 << AUXILIARY_CARRY_BIT |
	                   1 << ZERO_BIT | 1 << SIGN_BIT | 1 << OVERFLOW_BIT,
};

// The tests of the conditional jumps, numbered as in their condition codes.
enum {
	TEST_OVERFLOW,
	TEST_BELOW,
	TEST_EQUAL,
	TEST_BELOW_OR_EQUAL,
	TEST_SIGN,
	TEST_PARITY,
	TEST_LESS,
	TEST_LESS_OR_EQUAL,
};

// Where lookahead_abandon() jumps to, or NULL if this thread is not in a run.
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

// Prepares a step and caches it. A cache that is full of steps or of stubs is emptied first.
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

// Returns the step for the instruction at `address`, or NULL if it cannot be read or memory runs
// out. Steps are cached by their bytes rather than by address, so the cache serves every process
// and stays valid when code changes.
static const struct step *step_at(struct lookahead *l, uint64_t address)
{
	const uint8_t *bytes = remote_memory_at(&l->memory, address);
	uint8_t joined[STEP_WINDOW];

	if (!bytes)
		return NULL;
	if (address % REMOTE_PAGE_SIZE > REMOTE_PAGE_SIZE - STEP_WINDOW) {
		// The window crosses into the next page. If that is unreadable, the rest stays 0.
		memset(joined, 0, sizeof(joined));
		remote_memory_read(&l->memory, address, joined, sizeof(joined));
		bytes = joined;
	}
	struct table_search search =
		table_search(load_u64(bytes, false) +
	                     HASH_MULTIPLIER * load_u64(bytes + STEP_WINDOW / 2, false));
	for (const struct step *step; (step = table_next(&l->step_index, &search));)
		if (memcmp(step->bytes, bytes, STEP_WINDOW) == 0)
			return step;
	return add_step(l, bytes, search.key);
}

// Evaluates a condition code. Its upper three bits select a test, and its lowest bit negates it.
static bool condition_holds(uint8_t condition, uint64_t flags)
{
	unsigned carry = flags >> CARRY_BIT & 1, parity = flags >> PARITY_BIT & 1;
	unsigned zero = flags >> ZERO_BIT & 1, sign = flags >> SIGN_BIT & 1;
	unsigned overflow = flags >> OVERFLOW_BIT & 1, less = sign ^ overflow;
	unsigned tests = overflow << TEST_OVERFLOW | carry << TEST_BELOW | zero << TEST_EQUAL |
	                 (carry | zero) << TEST_BELOW_OR_EQUAL | sign << TEST_SIGN |
	                 parity << TEST_PARITY | less << TEST_LESS |
	                 (less | zero) << TEST_LESS_OR_EQUAL;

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

// UBSan's function check would look for a type signature in front of the stub, which has none.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static bool run_stub(struct lookahead *l, const struct step *step, uint64_t address)
{
	struct machine_state *state = l->state;

	// The memory is read even for a store, because a masked store keeps some of the old bytes.
	if (step->memory_size &&
	    !remote_memory_read(&l->memory, address, state->operand, step->memory_size))
		return false;
	step->stub();
	// The stub stores only the result's width, but the instruction zeroes the rest of the
	// register.
	if (step->width)
		memset(state->vectors[step->destination] + step->width, 0,
		       VECTOR_SIZE - step->width);
	return !step->writes_memory ||
	       remote_memory_write(&l->memory, address, state->operand, step->memory_size);
}

// Interprets a `rep movs` or `rep stos`. The direction flag is clear, so addresses go up.
static bool run_string_step(struct lookahead *l, const struct step *step)
{
	uint64_t *general = l->state->general,
		 left = saturating_multiply(general[REGISTER_CX], step->width);
	uint64_t distance = general[REGISTER_DI] - general[REGISTER_SI];
	uint8_t chunk[STRING_CHUNK_SIZE];

	if (left > MAX_STRING_SIZE)
		return false;
	for (size_t i = 0; step->kind == STEP_FILL && i < sizeof(chunk); i++)
		chunk[i] = (uint8_t)(general[REGISTER_AX] >> 8 * (i % step->width));
	for (size_t size; left; left -= size) {
		// If the destination starts just after the source, the copy reads what it has
		// written and so repeats a pattern. It must then go one element at a time.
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

// Runs one step, with the instruction pointer already past it. Sets `*jumps` if it takes a branch.
// Returns false if the run has to end here.
static bool run_step(struct lookahead *l, const struct step *step, bool *jumps)
{
	uint64_t *general = l->state->general;
	uint64_t value = general[step->segment] + general[step->base] +
	                 general[step->index] * step->scale + step->offset;

	if (step->kind == STEP_COMPUTE)
		return run_stub(l, step, value);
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
		*jumps = step->kind != STEP_BRANCH ||
		         condition_holds(step->condition, l->state->flags);
		general[REGISTER_IP] = *jumps ? value : general[REGISTER_IP];
		return true;
	case STEP_RETURN:
		*jumps = true;
		return pop(l, &general[REGISTER_IP]);
	case STEP_COPY:
	case STEP_FILL:
		return run_string_step(l, step);
	default:
		return false;
	}
}

static void follow(struct lookahead *l, struct perf_branch_entry *branches,
                   struct lookahead_limits limits)
{
	struct lookahead_result *result = &l->result;
	uint64_t *next = &l->state->general[REGISTER_IP];

	while (result->instruction_count < limits.instructions &&
	       result->branch_count < limits.branches) {
		uint64_t address = *next;
		const struct step *step = step_at(l, address);
		bool jumps = false;
		if (!step || (result->needs_registers = step->needs & l->state->unknown))
			return;
		*next += step->length;
		if (!run_step(l, step, &jumps)) {
			*next = address;
			return;
		}
		result->instruction_count++;
		if (jumps)
			branches[result->branch_count++] =
				(struct perf_branch_entry){ .from = address, .to = *next };
	}
}

struct lookahead_result lookahead_run(struct lookahead *l, pid_t pid,
                                      struct perf_branch_entry *branches,
                                      struct lookahead_limits limits)
{
	sigjmp_buf here;

	l->result = (struct lookahead_result){ 0 };
	if (l->state->flags >> DIRECTION_BIT & 1 || !remote_memory_reset(&l->memory, pid))
		return l->result;
	// Stubs load these flags into this thread, where the others could cause traps.
	l->state->flags &= ARITHMETIC_FLAGS;
	recovery = &here;
	if (!sigsetjmp(here, false))
		follow(l, branches, limits);
	recovery = NULL;
	return l->result;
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
