// Connects the isolated components of a flow, called islands here, to the entries and exits.
//
// Flow around a cycle is conserved even if none enters it. Given entry -> loop -> exit, an edge
// from the loop to itself, and the counts 0, 500 and 0, the cheapest flow runs the loop 500 times
// without ever entering it. Sending one unit through the loop makes the counts 1, 501 and 1.
//
// The units follow shortest paths, which two runs of Dijkstra's algorithm find: one forwards from
// all entries, and one backwards from all exits.
#include "flow/refine.h"

#include "base/memory.h"

// Multiplies the length of an edge without flow, so that routes prefer edges that have some.
enum {
	UNUSED_EDGE_FACTOR = 1 << 16
};

// A shortest-path forest. It gives each block a route back to the nearest entry or, if `to_exit`,
// on to the nearest exit.
struct routes {
	bool to_exit;
	uint32_t *edge;  // by block: the first edge of its route, or FLOW_NONE at the route's end
	uint32_t *order; // the blocks that have a route, nearest first
	size_t len;
	uint32_t *units; // by block: how many units are to be sent along its route
	bool *used;      // by block: whether any reserved unit will pass through it
};

// A block that Dijkstra's algorithm has reached, and the edge that it was reached by.
struct candidate {
	uint64_t distance;
	uint32_t block, edge;
};

// A binary min-heap, ordered by distance.
struct heap {
	struct candidate *items;
	size_t len;
};

struct islands {
	const struct flow_shape *shape;
	struct flow_counts *counts;
	bool *connected; // by block: whether flow from an entry reaches it, or will
	uint32_t *stack;
};

static void heap_push(struct heap *heap, struct candidate item)
{
	size_t at = heap->len++;

	for (; at && heap->items[(at - 1) / 2].distance > item.distance; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static struct candidate heap_pop(struct heap *heap)
{
	struct candidate *items = heap->items, top = items[0], last = items[--heap->len];
	size_t at = 0;

	for (size_t child = 1; child < heap->len; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->len && items[child + 1].distance < items[child].distance;
		if (items[child].distance >= last.distance)
			break;
		items[at] = items[child];
	}
	items[at] = last;
	return top;
}

// An edge that already carries flow is almost free. Any other is as long as the cost of using it,
// which includes raising its target block if that block's count is 0.
static uint64_t edge_length(const struct islands *islands, uint32_t index)
{
	const struct flow_graph *graph = islands->shape->graph;
	const struct flow_edge *edge = &graph->edges[index];
	uint64_t cost = 1 + (uint64_t)edge->cost;

	if (islands->counts->edges[index])
		return 1;
	if (!islands->counts->blocks[edge->to])
		cost += graph->blocks[edge->to].raise_cost;
	return cost * UNUSED_EDGE_FACTOR;
}

static bool find_routes(const struct islands *islands, struct routes *routes)
{
	const struct flow_shape *shape = islands->shape;
	const struct flow_graph *graph = shape->graph;
	const struct flow_adjacency *edges =
		routes->to_exit ? &shape->predecessors : &shape->successors;
	size_t blocks = graph->block_count;
	AUTO_FREE struct candidate *items = mem_array(blocks + graph->edge_count, sizeof(*items));
	AUTO_FREE bool *done = mem_array(blocks, sizeof(*done));
	struct heap heap = { items, 0 };

	routes->edge = mem_array(blocks, sizeof(*routes->edge));
	routes->order = mem_array(blocks, sizeof(*routes->order));
	routes->units = mem_array(blocks, sizeof(*routes->units));
	routes->used = mem_array(blocks, sizeof(*routes->used));
	if (!items || !done || !routes->edge || !routes->order || !routes->units || !routes->used)
		return false;
	for (uint32_t block = 0; block < blocks; block++)
		if (routes->to_exit ? shape->is_exit[block] : flow_is_entry(graph, block))
			heap_push(&heap, (struct candidate){ 0, block, FLOW_NONE });
	while (heap.len) {
		struct candidate best = heap_pop(&heap);

		if (done[best.block])
			continue;
		done[best.block] = true;
		routes->edge[best.block] = best.edge;
		routes->order[routes->len++] = best.block;
		FLOW_FOR_EDGES(edge, edges, best.block)
		{
			struct candidate next = {
				best.distance + edge_length(islands, edge),
				routes->to_exit ? graph->edges[edge].from : graph->edges[edge].to,
				edge,
			};

			if (!done[next.block])
				heap_push(&heap, next);
		}
	}
	return true;
}

static void routes_free(struct routes *routes)
{
	free(routes->edge);
	free(routes->order);
	free(routes->units);
	free(routes->used);
}

static uint32_t next_on_route(const struct flow_graph *graph, const struct routes *routes,
                              uint32_t block)
{
	uint32_t edge = routes->edge[block];

	if (edge == FLOW_NONE)
		return FLOW_NONE;
	return routes->to_exit ? graph->edges[edge].to : graph->edges[edge].from;
}

// Marks `first`, and every block that it reaches along edges that carry flow.
static void mark_connected(struct islands *islands, uint32_t first)
{
	size_t depth = 0;

	if (islands->connected[first])
		return;
	islands->connected[first] = true;
	islands->stack[depth++] = first;
	while (depth) {
		uint32_t block = islands->stack[--depth];

		FLOW_FOR_EDGES(edge, &islands->shape->successors, block)
		{
			uint32_t to = islands->shape->graph->edges[edge].to;

			if (islands->counts->edges[edge] && !islands->connected[to]) {
				islands->connected[to] = true;
				islands->stack[depth++] = to;
			}
		}
	}
}

static bool is_on_island(const struct islands *islands, uint32_t block)
{
	return islands->counts->blocks[block] && !islands->connected[block];
}

// Reserves one unit on the block's route, and marks all that this unit will connect. Routes
// overlap, so send_units() later sends all the units together and walks no route twice.
static void reserve_unit(struct islands *islands, struct routes *routes, uint32_t block)
{
	routes->units[block]++;
	for (; block != FLOW_NONE && !routes->used[block];
	     block = next_on_route(islands->shape->graph, routes, block)) {
		routes->used[block] = true;
		mark_connected(islands, block);
	}
}

// Adds the reserved units to the counts. Going from the farthest block to the nearest lets each
// block pass on all of its units at once.
static void send_units(struct islands *islands, struct routes *routes)
{
	struct flow_counts *counts = islands->counts;

	for (size_t i = routes->len; i--;) {
		uint32_t block = routes->order[i], units = routes->units[block];
		uint32_t next = next_on_route(islands->shape->graph, routes, block);

		if (next == FLOW_NONE) {
			(routes->to_exit ? counts->exits : counts->entries)[block] += units;
			continue;
		}
		counts->edges[routes->edge[block]] += units;
		counts->blocks[next] += units;
		routes->units[next] += units;
	}
}

bool flow_join_islands(const struct flow_shape *shape, struct flow_counts *counts)
{
	size_t blocks = shape->graph->block_count;
	AUTO_FREE bool *connected = mem_array(blocks, sizeof(*connected));
	AUTO_FREE uint32_t *stack = mem_array(blocks, sizeof(*stack));
	AUTO(routes_free) struct routes in = { 0 };
	AUTO(routes_free) struct routes out = { .to_exit = true };
	struct islands islands = { shape, counts, connected, stack };
	bool any = false;

	if (!connected || !stack)
		return false;
	for (uint32_t block = 0; block < blocks; block++)
		if (counts->entries[block])
			mark_connected(&islands, block);
	for (uint32_t block = 0; block < blocks; block++)
		any |= is_on_island(&islands, block);
	if (!any)
		return true;
	if (!find_routes(&islands, &in) || !find_routes(&islands, &out))
		return false;
	for (size_t i = 0; i < in.len; i++) {
		if (!is_on_island(&islands, in.order[i]))
			continue;
		counts->blocks[in.order[i]]++;
		reserve_unit(&islands, &in, in.order[i]);
		reserve_unit(&islands, &out, in.order[i]);
	}
	send_units(&islands, &in);
	send_units(&islands, &out);
	return true;
}
