#include "flow/flow.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "flow/circulation.h"
#include "flow/refine.h"

// The circulation problem for a flow graph. Each block is split into a top and a bottom vertex,
// joined by an arc whose target is the block's count. An edge is an arc from the bottom of one
// block to the top of another. Vertex 0 stands for everything outside the graph: it has an arc to
// each entry, and one from each exit.
struct network {
	struct flow_arc *arcs;
	uint64_t **results; // for each arc, where to store its flow
	size_t len;
};

static struct pgokit_error *check_graph(const struct flow_graph *graph)
{
	if (graph->block_count > FLOW_MAX_SIZE || graph->edge_count > FLOW_MAX_SIZE)
		return error_new(ERROR_UNSUPPORTED,
		                 "a control flow graph has more than %d blocks or edges",
		                 FLOW_MAX_SIZE);
	for (size_t i = 0; i < graph->edge_count; i++)
		if (graph->edges[i].from >= graph->block_count ||
		    graph->edges[i].to >= graph->block_count)
			return error_new(ERROR_USAGE, "edge %zu names a block that does not exist",
			                 i);
	return NULL;
}

// Returns how far the counts must be shifted right for their sum to fit in FLOW_TOTAL_BITS.
static unsigned bits_to_drop(const struct flow_graph *graph)
{
	unsigned __int128 total = 0;
	unsigned bits = 0;

	for (size_t i = 0; i < graph->block_count; i++)
		if (flow_is_measured(&graph->blocks[i]))
			total += graph->blocks[i].count;
	while (total >> (FLOW_TOTAL_BITS + bits))
		bits++;
	return bits;
}

static void add_arc(struct network *network, struct flow_arc arc, uint64_t *result)
{
	network->results[network->len] = result;
	network->arcs[network->len++] = arc;
}

static void add_block(struct network *network, const struct flow_shape *shape, uint32_t index,
                      unsigned dropped_bits, struct flow_counts *counts)
{
	const struct flow_block *block = &shape->graph->blocks[index];
	uint32_t top = 2 * shape->position[index] + 1, bottom = top + 1;
	struct flow_arc through = {
		.from = top,
		.to = bottom,
		.target = flow_is_measured(block) ? (int64_t)(block->count >> dropped_bits) : 0,
		.reward = block->lower_cost,
		.cost = block->raise_cost,
	};

	if (flow_is_entry(shape->graph, index))
		add_arc(network, (struct flow_arc){ .to = top }, &counts->entries[index]);
	add_arc(network, through, &counts->blocks[index]);
	FLOW_FOR_EDGES(i, &shape->successors, index)
	{
		const struct flow_edge *edge = &shape->graph->edges[i];
		struct flow_arc arc = { .from = bottom,
			                .to = 2 * shape->position[edge->to] + 1,
			                .cost = edge->cost };

		add_arc(network, arc, &counts->edges[i]);
	}
	if (shape->is_exit[index])
		add_arc(network, (struct flow_arc){ .from = bottom }, &counts->exits[index]);
}

static bool find_cheapest(const struct flow_shape *shape, unsigned dropped_bits,
                          struct flow_counts *counts)
{
	size_t most_arcs = 3 * shape->reachable + shape->graph->edge_count;
	AUTO_FREE struct flow_arc *arcs = mem_array(most_arcs, sizeof(*arcs));
	AUTO_FREE uint64_t **results = mem_array(most_arcs, sizeof(*results));
	struct network network = { arcs, results, 0 };

	if (!arcs || !results)
		return false;
	// In reverse postorder, every arc starts at vertex 0 or at the end of an earlier arc, as
	// flow_circulate() requires.
	for (size_t i = 0; i < shape->reachable; i++)
		add_block(&network, shape, shape->order[i], dropped_bits, counts);
	if (!flow_circulate(arcs, network.len, 2 * (uint32_t)shape->reachable + 1,
	                    &counts->cut_short))
		return false;
	for (size_t i = 0; i < network.len; i++)
		*results[i] = (uint64_t)arcs[i].flow;
	return true;
}

struct pgokit_error *flow_infer(const struct flow_graph *graph, struct flow_counts *out)
{
	AUTO(flow_shape_free) struct flow_shape shape = { 0 };
	struct pgokit_error *err;

	if ((err = check_graph(graph)))
		return err;

	size_t blocks = graph->block_count, len = 3 * blocks + graph->edge_count;
	AUTO_FREE uint64_t *all = mem_array(len, sizeof(*all));
	if (!all || !flow_shape_init(&shape, graph))
		return error_no_memory();

	struct flow_counts counts = { all, all + blocks, all + 2 * blocks, all + 3 * blocks,
		                      false };
	unsigned dropped_bits = bits_to_drop(graph);
	if (!find_cheapest(&shape, dropped_bits, &counts) || !flow_join_islands(&shape, &counts) ||
	    !flow_spread(&shape, &counts))
		return error_no_memory();
	for (size_t i = 0; dropped_bits && i < len; i++)
		all[i] = saturating_multiply(all[i], UINT64_C(1) << dropped_bits);
	counts.blocks = TAKE(all);
	*out = counts;
	return NULL;
}

void flow_counts_free(struct flow_counts *counts)
{
	free(counts->blocks);
	*counts = (struct flow_counts){ 0 };
}
