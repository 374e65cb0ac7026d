#include "perf/machine/foreign_calls.h"

#include "perf/sorted.h"

// The jump of a PLT stub is its first instruction, or follows one that marks a branch target.
enum {
	LANDING_PAD_SIZE = 4
};

struct finder {
	const struct recorded_counts *recorded;
	const struct code_counts *counts;
	const struct program *const *callees;
	size_t callee_count;
	struct foreign_calls *out;
};

static double times_traced(const struct pair_counts *runs, const struct function_code *code,
                           uint64_t address)
{
	double sum = 0;

	for (size_t i = FIRST_FROM(runs, code->symbol->address);
	     i < runs->len && runs->items[i].from <= address; i++)
		sum += runs->items[i].to >= address ? (double)runs->items[i].count : 0;
	return sum;
}

// The call gets the share of its instruction's count that it had in the traces, which keeps it on
// the scale of the other counts.
static bool add_call(const struct finder *f, uint64_t from, uint64_t place, uint64_t count)
{
	uint64_t index = place >> FOREIGN_ADDRESS_BITS, to = place & FOREIGN_ADDRESS_MASK;
	const struct program *callee = index < f->callee_count ? f->callees[index] : NULL;
	const struct function_code *code = counts_find(f->counts, from);
	const struct instruction *call = code ? function_code_find(code, from) : NULL;

	if (!call || call->kind == INSTRUCTION_STOP || !callee || !program_function_at(callee, to))
		return true;
	double traced = times_traced(&f->recorded->runs, code, from);
	count = traced > (double)count ? (uint64_t)((double)call->count / traced * (double)count)
	                               : call->count;
	return !count ||
	       VECTOR_PUSH(f->out, (struct foreign_call){ { call->address, to, count }, callee });
}

// Returns the way out of the PLT stub at that address, or NULL.
static const struct pair_count *exit_of_stub(const struct pair_counts *exits, uint64_t stub)
{
	size_t i = FIRST_FROM(exits, stub);

	return i < exits->len && exits->items[i].from - stub <= LANDING_PAD_SIZE ? &exits->items[i]
	                                                                         : NULL;
}

bool foreign_calls_find(const struct program *program, const struct recorded_counts *recorded,
                        const struct code_counts *counts, const struct program *const *callees,
                        size_t callee_count, struct foreign_calls *out)
{
	const struct finder f = { recorded, counts, callees, callee_count, out };

	FOR_EACH(way_out, &recorded->exits)
		if (!add_call(&f, way_out->from, way_out->to, way_out->count))
			return false;
	FOR_EACH(branch, &recorded->branches) {
		const struct pair_count *way_out = exit_of_stub(&recorded->exits, branch->to);
		if (way_out && !binary_find_symbol(&program->functions, 0, branch->to) &&
		    !function_called_at(program, branch->to) &&
		    !add_call(&f, branch->from, way_out->to, branch->count))
			return false;
	}
	SORT_BY_ADDRESS(out);
	return true;
}
