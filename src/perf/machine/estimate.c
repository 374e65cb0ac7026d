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
#include "perf/machine/estimate.h"

#include "base/numbers.h"
#include "perf/machine/control_flow.h"

static struct flow_block measure(const struct function_code *code,
                                 const struct machine_block *block)
{
	struct flow_block out = { .is_entry = block->is_entry, .is_exit = block->is_exit };
	uint64_t samples = 0, length = block->end - block->first;

	for (size_t i = block->first; i < block->end; i++)
		samples += code->items[i].samples;
	if (length) {
		out.count = saturating_multiply(samples, COUNT_PER_SAMPLE) / length;
		// These are the usual costs of flow_measured(), weighted by the block's length. The
		// cap keeps them within 16 bits.
		out.raise_cost = (uint16_t)(10 * min_u64(length, 1000));
		out.lower_cost = (uint16_t)(20 * min_u64(length, 1000));
	}
	return out;
}

struct pgokit_error *estimate_counts(const struct program *program, struct function_code *code)
{
	AUTO(control_flow_free) struct control_flow graph = { 0 };
	AUTO(flow_counts_free) struct flow_counts counts = { 0 };
	struct pgokit_error *err;

	if (!control_flow_build(program, code, &graph))
		return error_no_memory();
	AUTO_FREE struct flow_block *blocks = mem_array(graph.blocks.len, sizeof(*blocks));
	if (!blocks)
		return error_no_memory();
	for (size_t i = 0; i < graph.blocks.len; i++)
		blocks[i] = measure(code, &graph.blocks.items[i]);
	struct flow_graph problem = { blocks, graph.blocks.len, graph.edges.items,
		                      graph.edges.len };
	if (graph.edges.len && (err = flow_infer(&problem, &counts)))
		return err;
	for (size_t i = 0; i < graph.blocks.len; i++)
		for (size_t j = graph.blocks.items[i].first; j < graph.blocks.items[i].end; j++)
			code->items[j].count = counts.blocks ? counts.blocks[i] : blocks[i].count;
	code->entries = counts.entries ? counts.entries[0] : blocks[0].count;
	return NULL;
}
