// Turns recorded counts into an execution count for each instruction.
//
// Branch traces are the main source, as in AutoFDO's use of last branch records (LBR). Every
// instruction between one taken branch's target and the next taken branch ran exactly once. For
// example, the consecutive branches 0x10->0x40 and 0x58->0x80 add 1 to each instruction from 0x40
// to 0x58. The branches themselves give the counts of calls, including indirect ones.
//
// Blocks that the traces have missed are estimated from their timer samples (see estimate.c).
#include "perf/machine/counts.h"

#include "perf/sorted.h"

static int compare_address_to_function(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct binary_symbol *symbol = ((const struct function_code *)item)->symbol;

	return address < symbol->address ? -1 : address - symbol->address >= symbol->size;
}

struct function_code *counts_find(const struct code_counts *counts, uint64_t address)
{
	if (!counts->len)
		return NULL;
	return bsearch(&address, counts->items, counts->len, sizeof(*counts->items),
	               compare_address_to_function);
}

static void touch(const struct program *program, uint64_t address, bool *touched)
{
	const struct binary_symbol *symbol = binary_find_symbol(&program->functions, 0, address);

	if (symbol && symbol->size && program_bytes_at(program, symbol->address).len)
		touched[symbol - program->functions.items] = true;
}

static bool read_touched(const struct program *program, const struct recorded_counts *recorded,
                         struct code_counts *out)
{
	AUTO_FREE bool *touched = mem_array(program->functions.len, sizeof(*touched));

	if (!touched)
		return false;
	FOR_EACH(hit, &recorded->hits)
		touch(program, hit->from, touched);
	FOR_EACH(branch, &recorded->branches) {
		touch(program, branch->from, touched);
		touch(program, branch->to, touched);
	}
	for (size_t i = 0; i < program->functions.len; i++)
		if (touched[i] && (!VECTOR_PUSH(out, (struct function_code){ 0 }) ||
		                   !function_code_read(program, &program->functions.items[i],
		                                       &out->items[out->len - 1])))
			return false;
	return true;
}

// Adds each run's count to its instructions. This uses a difference array and a prefix sum, so that
// a long run costs no more than a short one.
static void add_runs(const struct recorded_counts *recorded, struct code_counts *counts)
{
	FOR_EACH(run, &recorded->runs) {
		struct function_code *code = counts_find(counts, run->from);
		struct instruction *first = code ? function_code_find(code, run->from) : NULL;
		struct instruction *last = code ? function_code_find(code, run->to) : NULL;
		if (!first || !last)
			continue; // The run leaves its function, so an interrupt hid a branch.
		first->count += run->count;
		if (last + 1 != code->items + code->len)
			last[1].count -= run->count;
	}
	FOR_EACH(code, counts)
		for (size_t i = 1; i < code->len; i++)
			code->items[i].count += code->items[i - 1].count;
}

// Whether a transfer to `target` may be a call. A jump is one only if it leaves the function, as a
// tail call does.
static bool is_call(const struct function_code *code, const struct instruction *instruction,
                    uint64_t target)
{
	bool jumps =
		instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_BRANCH;

	return !jumps || !function_code_find(code, target);
}

static bool add_traced_calls(const struct program *program, const struct recorded_counts *recorded,
                             struct code_counts *counts)
{
	FOR_EACH(branch, &recorded->branches) {
		struct function_code *caller = counts_find(counts, branch->from);
		struct function_code *entered = counts_find(counts, branch->to);
		const struct instruction *call =
			caller ? function_code_find(caller, branch->from) : NULL;
		if (call && !is_call(caller, call, branch->to))
			continue;
		if (entered && entered->symbol->address == branch->to)
			entered->entries += branch->count;
		const struct binary_symbol *callee =
			call ? function_called_at(program, branch->to) : NULL;
		if (callee &&
		    !pair_counts_add(&counts->calls, call->address, callee->address, branch->count))
			return false;
	}
	return true;
}

// The traces have not seen the estimated executions of a call, but a direct one has only one
// target.
static bool add_direct_calls(const struct program *program, const struct function_code *code,
                             struct code_counts *counts)
{
	FOR_EACH(call, code) {
		// Conditional tail calls are skipped, because how often they are taken is unknown.
		if (!call->estimated ||
		    (call->kind != INSTRUCTION_CALL && call->kind != INSTRUCTION_JUMP) ||
		    !is_call(code, call, call->target))
			continue;
		const struct binary_symbol *callee =
			call->target ? function_called_at(program, call->target) : NULL;
		if (callee && !pair_counts_add(&counts->calls, call->address, callee->address,
		                               call->estimated))
			return false;
	}
	return true;
}

static void add_samples(const struct recorded_counts *recorded, struct code_counts *counts)
{
	FOR_EACH(hit, &recorded->hits) {
		struct function_code *code = counts_find(counts, hit->from);
		struct instruction *instruction = code ? function_code_find(code, hit->from) : NULL;
		if (instruction) {
			instruction->samples += hit->count;
			code->samples += hit->count;
		}
	}
	FOR_EACH(start, &recorded->starts) {
		struct function_code *code = counts_find(counts, start->from);
		struct instruction *instruction =
			code ? function_code_find(code, start->from) : NULL;
		if (instruction)
			instruction->starts += start->count;
	}
}

struct pgokit_error *counts_compute(const struct program *program,
                                    const struct recorded_counts *recorded,
                                    struct trace_yield yield, struct code_counts *out)
{
	struct pgokit_error *err;

	if (!read_touched(program, recorded, out))
		return error_no_memory();
	out->is_per_instruction = !recorded->traces_inside && !program_is_decoded(program) &&
	                          !program->map.functions.len;
	add_samples(recorded, out);
	add_runs(recorded, out);
	if (!add_traced_calls(program, recorded, out))
		return error_no_memory();
	FOR_EACH(code, out) {
		if ((err = estimate_counts(program, yield, code)))
			return err;
		if (!add_direct_calls(program, code, out))
			return error_no_memory();
	}
	pair_counts_finish(&out->calls);
	return NULL;
}

void counts_free(struct code_counts *counts)
{
	FOR_EACH(code, counts)
		free(code->items);
	free(counts->items);
	pair_counts_free(&counts->calls);
	*counts = (struct code_counts){ 0 };
}
