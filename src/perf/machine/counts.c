// Turns recorded counts into an execution count for each instruction.
//
// Branch traces are the main source, as in AutoFDO's use of last branch records (LBR). Every
// instruction between one taken branch's target and the next taken branch ran exactly once. For
// example, the consecutive branches 0x10->0x40 and 0x58->0x80 add 1 to each instruction from 0x40
// to 0x58. The branches themselves give the counts of calls, including indirect ones.
//
// A function that the traces have missed is estimated from its timer samples instead (see
// estimate.c), and its counts are scaled to match those of the traced functions.
#include "perf/machine/counts.h"

#include <math.h>

#include "perf/machine/estimate.h"
#include "perf/sorted.h"

// A function is estimated from its timer samples if they predict more than this many times the
// instruction executions that the traces show.
enum {
	MAX_SHORTFALL = 16
};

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
		if (entered && !entered->is_estimated && entered->symbol->address == branch->to)
			entered->entries += branch->count;
		const struct binary_symbol *callee =
			call && !caller->is_estimated ? function_called_at(program, branch->to)
						      : NULL;
		if (callee &&
		    !pair_counts_add(&counts->calls, call->address, callee->address, branch->count))
			return false;
	}
	return true;
}

// An estimated function has no traced calls, so each direct call gets its instruction's count.
static bool add_direct_calls(const struct program *program, const struct function_code *code,
                             struct code_counts *counts)
{
	FOR_EACH(call, code) {
		// Conditional tail calls are skipped, because how often they are taken is unknown.
		if (!call->count ||
		    (call->kind != INSTRUCTION_CALL && call->kind != INSTRUCTION_JUMP) ||
		    !is_call(code, call, call->target))
			continue;
		const struct binary_symbol *callee =
			call->target ? function_called_at(program, call->target) : NULL;
		if (callee &&
		    !pair_counts_add(&counts->calls, call->address, callee->address, call->count))
			return false;
	}
	return true;
}

// Returns the number of instructions executed in the function, which is a rough measure of its
// time.
static double weight_of(const struct function_code *code)
{
	double sum = 0;

	FOR_EACH(instruction, code)
		sum += (double)instruction->count;
	return sum;
}

static uint64_t scaled(uint64_t count, double scale)
{
	return (uint64_t)fmin(ceil((double)count * scale), 0x1p63);
}

// Traces are exact, so timer samples are used only for functions that the traces have almost
// entirely missed: those that ran briefly, or in a thread that could not be traced.
static struct pgokit_error *estimate_untraced(const struct program *program,
                                              struct code_counts *counts)
{
	double traced = 0, samples = 0;
	struct pgokit_error *err;

	FOR_EACH(code, counts) {
		double weight = weight_of(code);
		traced += weight;
		samples += weight > 0 ? (double)code->samples : 0;
	}
	// This is how many traced instructions correspond to one timer sample, on average.
	double per_sample = samples > 0 ? traced / samples : COUNT_PER_SAMPLE;
	FOR_EACH(code, counts) {
		if (weight_of(code) * MAX_SHORTFALL >= (double)code->samples * per_sample)
			continue;
		if ((err = estimate_counts(program, code)))
			return err;
		code->is_estimated = true;
		code->entries = scaled(code->entries, per_sample / COUNT_PER_SAMPLE);
		FOR_EACH(instruction, code)
			instruction->count =
				scaled(instruction->count, per_sample / COUNT_PER_SAMPLE);
		if (!add_direct_calls(program, code, counts))
			return error_no_memory();
	}
	return NULL;
}

struct pgokit_error *counts_compute(const struct program *program,
                                    const struct recorded_counts *recorded, struct code_counts *out)
{
	struct pgokit_error *err;

	if (!read_touched(program, recorded, out))
		return error_no_memory();
	out->is_per_instruction = !recorded->traces_inside && !program_is_decoded(program) &&
	                          !program->map.functions.len;
	FOR_EACH(hit, &recorded->hits) {
		struct function_code *code = counts_find(out, hit->from);
		struct instruction *instruction = code ? function_code_find(code, hit->from) : NULL;
		if (instruction) {
			instruction->samples += hit->count;
			code->samples += hit->count;
		}
	}
	add_runs(recorded, out);
	if ((err = estimate_untraced(program, out)))
		return err;
	if (!add_traced_calls(program, recorded, out))
		return error_no_memory();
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
