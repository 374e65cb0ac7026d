#include "apply/counters/graph.h"

#include <string.h>

static bool index_side(struct graph_side *side, const struct graph *graph, size_t len,
                       bool outgoing)
{
	side->starts = mem_array(graph->node_count + 1, sizeof(size_t));
	side->edges = mem_array(len, sizeof(size_t));
	if (!side->starts || !side->edges)
		return false;

	for (size_t i = 0; i < len; i++)
		side->starts[outgoing ? graph->edges[i].from : graph->edges[i].to]++;
	for (size_t node = 0; node < graph->node_count; node++)
		side->starts[node + 1] += side->starts[node];
	// This is a counting sort. starts[N] now holds the end of node N's range, and moves back to
	// its start as the edges are placed.
	for (size_t i = len; i-- > 0;)
		side->edges[--side->starts[outgoing ? graph->edges[i].from : graph->edges[i].to]] =
			i;
	return true;
}

bool graph_init(struct graph *graph, size_t node_count, const struct ir_edge *edges, size_t len)
{
	*graph = (struct graph){ .node_count = node_count, .edges = edges };
	return index_side(&graph->out, graph, len, true) &&
	       index_side(&graph->in, graph, len, false);
}

size_t graph_reverse_postorder(const struct graph *graph, size_t *order)
{
	size_t count = graph->node_count, first = count, depth = 0;
	AUTO_FREE size_t *path = mem_array(count, sizeof(size_t));
	AUTO_FREE size_t *edges_tried = mem_array(count, sizeof(size_t));
	AUTO_FREE bool *seen = mem_array(count, sizeof(bool));

	if (!path || !edges_tried || !seen)
		return 0;
	path[depth++] = 0;
	seen[0] = true;
	while (depth) {
		size_t node = path[depth - 1];
		struct graph_edges out = graph_edges_at(&graph->out, node);
		if (edges_tried[node] == out.len) {
			order[--first] = path[--depth];
			continue;
		}
		size_t next = graph->edges[out.items[edges_tried[node]++]].to;
		if (!seen[next])
			path[depth++] = next;
		seen[next] = true;
	}
	memmove(order, order + first, (count - first) * sizeof(*order));
	return count - first;
}

void graph_free(struct graph *graph)
{
	free(graph->out.starts);
	free(graph->out.edges);
	free(graph->in.starts);
	free(graph->in.edges);
}
