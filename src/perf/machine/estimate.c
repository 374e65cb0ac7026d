// Estimates block counts from timer samples, by profile inference with a minimum-cost flow (the
// approach of LLVM's profi).
//
// A block's samples are proportional to its count times its duration. Dividing them by its number
// of instructions gives a noisy count, and the shorter the block, the noisier the count.
// flow_infer() then finds the cheapest correction that conserves flow. Changing a count costs more
// in a longer block, so the long blocks correct the short ones.
//
// For example, a block of 10 instructions with 50 samples gets the count 5000, and a block of 2
// instructions with 4 samples gets 2000. If the two always run together, both end up with 5000.
//
// Weighting instructions by kind, or compensating for skid, is no more accurate.
//
// Where there are traces, a block's samples count only if the traces have missed it. Many samples
// alone do not show that, because one cache miss takes as long as a hundred instructions. But
// traces start at samples, so a block in which they work has its share of their starts.
#include "perf/machine/estimate.h"

#include <math.h>

#include "base/numbers.h"
#include "perf/machine/control_flow.h"

enum {
	// Without traces, this is the count of a block that has one sample per instruction.
	COUNT_PER_SAMPLE = 1000,
	USUAL_INSTRUCTION_SIZE = 4,
	// A traced block is missed in part if it has less than the inverse of this share of both
	// the starts and the count that its samples predict.
	MAX_SHORTFALL = 4,
};

// Returns the sum of the counts at the addresses that lie in some run.
static double sum_covered(const struct pair_counts *places, const struct pair_counts *runs)
{
	uint64_t covered_end = 0;
	size_t next = 0;
	double sum = 0;

	FOR_EACH(place, places) {
		for (; next < runs->len && runs->items[next].from <= place->from; next++)
			covered_end = max_u64(covered_end, runs->items[next].to + 1);
		sum += place->from < covered_end ? (double)place->count : 0;
	}
	return sum;
}

struct trace_yield trace_yield_of(const struct mapped_files *files)
{
	struct trace_yield yield = { 0 };

	FOR_EACH(binary, &files->binaries) {
		const struct recorded_counts *recorded = &binary->recorded;
		yield.samples += sum_covered(&recorded->hits, &recorded->runs);
		yield.starts += sum_covered(&recorded->starts, &recorded->runs);
		FOR_EACH(run, &recorded->runs)
			yield.instructions +=
				(double)run->count *
				((double)(run->to - run->from) / USUAL_INSTRUCTION_SIZE + 1);
	}
	return yield;
}

struct block_evidence {
	uint64_t length, samples, starts;
	uint64_t traced; // the count of its least traced instruction
};

static struct block_evidence gather(const struct function_code *code,
                                    const struct machine_block *block)
{
	struct block_evidence out = { .length = block->end - block->first };

	for (size_t i = block->first; i < block->end; i++) {
		const struct instruction *instruction = &code->items[i];
		out.samples += instruction->samples;
		out.starts += instruction->starts;
		out.traced = i == block->first ? instruction->count
		                               : min_u64(out.traced, instruction->count);
	}
	return out;
}

// Returns the executions of the block that its samples show and the traces do not.
static uint64_t missed_count(struct block_evidence block, struct trace_yield yield)
{
	if (!block.samples)
		return 0;
	double per_sample =
		yield.samples > 0 ? yield.instructions / yield.samples : COUNT_PER_SAMPLE;
	double predicted = fmin((double)block.samples * per_sample / (double)block.length, 0x1p62);
	double expected_starts =
		yield.samples > 0 ? (double)block.samples * yield.starts / yield.samples : 0;

	if (!block.traced)
		return max_u64((uint64_t)predicted, 1);
	// The extra start keeps chance from passing for a shortfall where few are expected.
	if (MAX_SHORTFALL * (double)(block.starts + 1) > expected_starts ||
	    MAX_SHORTFALL * (double)block.traced > predicted)
		return 0;
	return (uint64_t)(predicted * (1 - (double)block.starts / expected_starts));
}

// Returns whether the traces have missed any block.
static bool measure(const struct function_code *code, const struct control_flow *graph,
                    struct trace_yield yield, struct flow_block *out)
{
	bool has_missed = false;

	FOR_EACH(block, &graph->blocks) {
		struct block_evidence evidence = gather(code, block);
		uint64_t missed = missed_count(evidence, yield);
		has_missed |= missed != 0;
		// These are the usual costs of flow_measured(), weighted by the block's length. The
		// cap keeps them within 16 bits.
		*out++ = (struct flow_block){
			.count = saturating_add(evidence.traced, missed),
			.raise_cost = (uint16_t)(10 * min_u64(evidence.length, 1000)),
			.lower_cost = (uint16_t)(20 * min_u64(evidence.length, 1000)),
			.is_entry = block->is_entry,
			.is_exit = block->is_exit
		};
	}
	return has_missed;
}

// A block that has samples did run, even if the flow is cheaper without it.
static void raise_block(struct function_code *code, const struct machine_block *block,
                        uint64_t count)
{
	count = max_u64(count, gather(code, block).samples != 0);
	for (size_t i = block->first; i < block->end; i++) {
		struct instruction *instruction = &code->items[i];
		instruction->estimated = count - min_u64(count, instruction->count);
		instruction->count += instruction->estimated;
	}
}

struct pgokit_error *estimate_counts(const struct program *program, struct trace_yield yield,
                                     struct function_code *code)
{
	AUTO(control_flow_free) struct control_flow graph = { 0 };
	AUTO(flow_counts_free) struct flow_counts counts = { 0 };
	struct pgokit_error *err;

	if (!code->samples)
		return NULL;
	if (!control_flow_build(program, code, &graph))
		return error_no_memory();
	AUTO_FREE struct flow_block *blocks = mem_array(graph.blocks.len, sizeof(*blocks));
	if (!blocks)
		return error_no_memory();
	if (!measure(code, &graph, yield, blocks))
		return NULL;
	struct flow_graph problem = { blocks, graph.blocks.len, graph.edges.items,
		                      graph.edges.len };
	if (graph.edges.len && (err = flow_infer(&problem, &counts)))
		return err;
	for (size_t i = 0; i < graph.blocks.len; i++)
		raise_block(code, &graph.blocks.items[i],
		            counts.blocks ? counts.blocks[i] : blocks[i].count);
	uint64_t entries = counts.entries ? counts.entries[0] : blocks[0].count;
	code->entries =
		max_u64(code->entries, min_u64(entries, code->entries + code->items[0].estimated));
	return NULL;
}
