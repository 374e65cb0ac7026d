// The steps that access many places in memory: string instructions, gathers and scatters.
#include "perf/trace/emulator/run.h"

enum {
	CHUNK_SIZE = 256,
	MAX_STRING_SIZE = REMOTE_MAX_PAGES * REMOTE_PAGE_SIZE,
	// The time that a repeated string instruction takes, in ordinary instructions. Processors
	// copy and fill upwards by whole cache lines, and do the rest one element at a time.
	START_COST = 30,
	FAST_BYTES_PER_INSTRUCTION = 16,
	SLOW_ELEMENT_COST = 4,
};

static bool goes_down(const struct run *run)
{
	return run->other_flags >> DIRECTION_BIT & 1;
}

static bool run_element(struct run *run, const struct step *step)
{
	uint64_t *general = run->state->general, source = general[REGISTER_AX], target;
	unsigned size = step->size, operation = step->string.operation;
	uint64_t stride = goes_down(run) ? -(uint64_t)size : size;
	bool has_source = operation != STRING_STORE && operation != STRING_SCAN;

	if (has_source && !remote_memory_load(run->memory, general[REGISTER_SI], size, &source))
		return false;
	if (operation == STRING_LOAD) {
		write_register(&general[REGISTER_AX], source, size);
	} else if (operation == STRING_COPY || operation == STRING_STORE) {
		if (!remote_memory_store(run->memory, general[REGISTER_DI], size, source))
			return false;
	} else {
		if (!remote_memory_load(run->memory, general[REGISTER_DI], size, &target))
			return false;
		run->state->flags = difference_flags(source, target, size);
	}
	general[REGISTER_SI] += has_source ? stride : 0;
	general[REGISTER_DI] += operation != STRING_LOAD ? stride : 0;
	return true;
}

static bool run_in_chunks(struct run *run, const struct step *step)
{
	uint64_t *general = run->state->general;
	uint64_t left = saturating_multiply(general[REGISTER_CX], step->size);
	bool copies = step->string.operation == STRING_COPY;
	uint8_t chunk[CHUNK_SIZE];

	if (!run_charge(run, left / FAST_BYTES_PER_INSTRUCTION) || left > MAX_STRING_SIZE)
		return false;
	for (size_t i = 0; !copies && i < sizeof(chunk); i += step->size)
		memcpy(chunk + i, &general[REGISTER_AX], step->size);
	for (size_t size; left; left -= size) {
		size = min_u64(left, sizeof(chunk));
		if ((copies &&
		     !remote_memory_read(run->memory, general[REGISTER_SI], chunk, size)) ||
		    !remote_memory_write(run->memory, general[REGISTER_DI], chunk, size))
			return false;
		general[REGISTER_SI] += copies ? size : 0;
		general[REGISTER_DI] += size;
	}
	general[REGISTER_CX] = 0;
	return true;
}

bool run_string_step(struct run *run, const struct step *step)
{
	uint64_t *general = run->state->general;
	unsigned operation = step->string.operation;
	// If the destination starts just after the source, a copy reads what it has written and so
	// repeats a pattern.
	bool overlaps = general[REGISTER_DI] - general[REGISTER_SI] < CHUNK_SIZE;

	if (!step->string.repeats)
		return run_element(run, step);
	if (!run_charge(run, START_COST))
		return false;
	if (!goes_down(run) &&
	    (operation == STRING_STORE || (operation == STRING_COPY && !overlaps)))
		return run_in_chunks(run, step);
	while (general[REGISTER_CX]) {
		if (!run_charge(run, SLOW_ELEMENT_COST) || !run_element(run, step))
			return false;
		general[REGISTER_CX]--;
		if ((operation == STRING_COMPARE || operation == STRING_SCAN) &&
		    (run->state->flags >> ZERO_BIT & 1) != step->string.while_equal)
			break;
	}
	return true;
}

// AVX-512 selects lanes by the bits of a mask register, and AVX2 by the signs in a vector.
static bool is_selected(const struct machine_state *state, const struct step *step, unsigned lane)
{
	return step->source >= FIRST_MASK
	               ? state->masks[step->source - FIRST_MASK] >> lane & 1
	               : state->vectors[step->source][(lane + 1) * step->size - 1] >> 7;
}

bool run_lanes_step(struct run *run, const struct step *step)
{
	struct machine_state *state = run->state;
	uint64_t *unknown = state->unknown_bytes;
	unsigned count = step->lanes.count, index_size = step->lanes.index_size;
	unsigned size = count * step->size;
	uint8_t *data = state->vectors[step->destination];
	bool gathers = step->kind == STEP_GATHER, keeps_some = false;

	if ((unknown[step->source] & bytes_below(size)) ||
	    (unknown[step->index] & bytes_below(count * index_size)) ||
	    (!gathers && (unknown[step->destination] & bytes_below(size))))
		return run_lacks_register(run);
	for (unsigned lane = 0; lane < count; lane++) {
		uint64_t index = 0;
		memcpy(&index, state->vectors[step->index] + lane * index_size, index_size);
		uint64_t address = state->general[step->base] + (uint64_t)step->displacement +
		                   (uint64_t)sign_extend(index, index_size) * step->scale;
		uint8_t *element = data + lane * step->size;
		if (!is_selected(state, step, lane))
			keeps_some = true;
		else if (gathers ? !remote_memory_read(run->memory, address, element, step->size)
		                 : !remote_memory_write(run->memory, address, element, step->size))
			return false;
	}
	if (gathers) {
		memset(data + size, 0, VECTOR_SIZE - size);
		unknown[step->destination] &= keeps_some ? bytes_below(size) : 0;
	}
	if (step->source >= FIRST_MASK)
		state->masks[step->source - FIRST_MASK] = 0;
	else
		memset(state->vectors[step->source], 0, VECTOR_SIZE);
	unknown[step->source] = 0;
	return true;
}
