// A block's samples measure count times duration. Dividing by the number of its instructions gives
// a noisy count, the noisier the shorter the block, and flow conservation then lets the long blocks
// correct the short ones. Weighing instructions by kind, or allowing for skid, measures no better.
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
