#include "flow/shape.h"

#include <string.h>

#include "base/memory.h"

// Groups the edges by source block, or by target block if `incoming`, with a counting sort.
//
// Block b's edges are counted in start[b + 2], so that the prefix sums leave the beginning of its
// list in start[b + 1]. Filling the list advances that to its end, which is where block b + 1
// begins. For three blocks with 2, 0 and 1 edges, `start` holds:
//
//   after counting     0 0 2 0 1
//   after summing      0 0 2 2 3
//   after filling      0 2 2 3 3
static bool list_edges(const struct flow_graph *graph, bool incoming, struct flow_adjacency *out)
{
	out->start = mem_array(graph->block_count + 2, sizeof(*out->start));
	out->edges = mem_array(graph->edge_count, sizeof(*out->edges));
	if (!out->start || !out->edges)
		return false;
	for (size_t i = 0; i < graph->edge_count; i++)
		out->start[(incoming ? graph->edges[i].to : graph->edges[i].from) + 2]++;
	for (size_t i = 2; i < graph->block_count + 2; i++)
		out->start[i] += out->start[i - 1];
	for (uint32_t i = 0; i < graph->edge_count; i++)
		out->edges[out->start[(incoming ? graph->edges[i].to : graph->edges[i].from) +
		                      1]++] = i;
	return true;
}

// Computes the reverse postorder by a depth-first search from each entry. During the search, a
// position of 0 marks a block as visited, and `followed` counts the edges taken out of each block.
static bool order_blocks(struct flow_shape *shape, uint32_t *stack)
{
	const struct flow_graph *graph = shape->graph;
	const struct flow_adjacency *successors = &shape->successors;
	AUTO_FREE uint32_t *followed = mem_array(graph->block_count, sizeof(*followed));
	size_t first = graph->block_count;

	if (!followed)
		return false;
	memset(shape->position, 0xff, graph->block_count * sizeof(*shape->position)); // FLOW_NONE
	for (uint32_t root = 0; root < graph->block_count; root++) {
		size_t depth = 0;

		if (!flow_is_entry(graph, root) || shape->position[root] != FLOW_NONE)
			continue;
		stack[depth++] = root;
		shape->position[root] = 0;
		while (depth) {
			uint32_t block = stack[depth - 1];
			uint32_t at = successors->start[block] + followed[block]++;

			if (at == successors->start[block + 1]) {
				shape->order[--first] = stack[--depth];
				continue;
			}
			uint32_t next = graph->edges[successors->edges[at]].to;
			if (shape->position[next] == FLOW_NONE) {
				shape->position[next] = 0;
				stack[depth++] = next;
			}
		}
	}
	shape->reachable = graph->block_count - first;
	memmove(shape->order, shape->order + first, shape->reachable * sizeof(*shape->order));
	for (uint32_t i = 0; i < shape->reachable; i++)
		shape->position[shape->order[i]] = i;
	return true;
}

// Makes a block an exit, and sets `reaches_exit` for every block that has a path to it.
static void add_exit(struct flow_shape *shape, uint32_t exit, bool *reaches_exit, uint32_t *stack)
{
	size_t depth = 0;

	shape->is_exit[exit] = reaches_exit[exit] = true;
	stack[depth++] = exit;
	while (depth) {
		uint32_t block = stack[--depth];

		FLOW_FOR_EDGES(edge, &shape->predecessors, block)
		{
			uint32_t from = shape->graph->edges[edge].from;

			if (!reaches_exit[from]) {
				reaches_exit[from] = true;
				stack[depth++] = from;
			}
		}
	}
}

static bool find_exits(struct flow_shape *shape, uint32_t *stack)
{
	const struct flow_graph *graph = shape->graph;
	const uint32_t *start = shape->successors.start;
	AUTO_FREE bool *reaches_exit = mem_array(graph->block_count, sizeof(*reaches_exit));

	if (!reaches_exit)
		return false;
	for (uint32_t block = 0; block < graph->block_count; block++)
		if (graph->blocks[block].is_exit || start[block] == start[block + 1])
			add_exit(shape, block, reaches_exit, stack);
	// Even an infinite loop was left somehow, or there would be no profile. Its last block in
	// reverse postorder becomes an exit, so that flow can pass through the loop.
	for (size_t i = shape->reachable; i--;)
		if (!reaches_exit[shape->order[i]])
			add_exit(shape, shape->order[i], reaches_exit, stack);
	return true;
}

bool flow_shape_init(struct flow_shape *shape, const struct flow_graph *graph)
{
	AUTO_FREE uint32_t *stack = mem_array(graph->block_count, sizeof(*stack));

	*shape = (struct flow_shape){
		.graph = graph,
		.order = mem_array(graph->block_count, sizeof(*shape->order)),
		.position = mem_array(graph->block_count, sizeof(*shape->position)),
		.is_exit = mem_array(graph->block_count, sizeof(*shape->is_exit)),
	};
	return stack && shape->order && shape->position && shape->is_exit &&
	       list_edges(graph, false, &shape->successors) &&
	       list_edges(graph, true, &shape->predecessors) && order_blocks(shape, stack) &&
	       find_exits(shape, stack);
}

void flow_shape_free(struct flow_shape *shape)
{
	free(shape->successors.start);
	free(shape->successors.edges);
	free(shape->predecessors.start);
	free(shape->predecessors.edges);
	free(shape->order);
	free(shape->position);
	free(shape->is_exit);
}
