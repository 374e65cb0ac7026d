// A block's count is pinned if it was measured, heads a loop, or decides between pinned blocks.
// Any other block is loose: all that enters it ends up at one pinned block, its destination. So
// flow may move freely among the edges of a block that have the same destination.
#include "flow/refine.h"

#include "base/memory.h"

struct share {
	uint64_t flow;
	uint32_t ways;
	unsigned __int128 measured;     // the sum of the arms that share `flow`
	const struct flow_block *first; // of those; the others have its prices
};

struct spreading {
	const struct flow_shape *shape;
	struct flow_counts *counts;
	uint32_t *destination; // a pinned block is its own
	uint32_t outside;      // the destination of loose exits
	struct share *shares;  // by destination
};

static bool must_be_pinned(const struct flow_shape *shape, uint32_t block)
{
	if (flow_is_measured(&shape->graph->blocks[block]))
		return true;
	FLOW_FOR_EDGES(edge, &shape->predecessors, block)
	{
		uint32_t position = shape->position[shape->graph->edges[edge].from];

		if (position != FLOW_NONE && position >= shape->position[block])
			return true;
	}
	return false;
}

// FLOW_NONE if the edge has a cost, or leads to a block that stays at 0.
static uint32_t edge_destination(const struct spreading *spreading, uint32_t index)
{
	const struct flow_edge *edge = &spreading->shape->graph->edges[index];
	uint32_t destination = spreading->destination[edge->to];

	if (edge->cost ||
	    (destination != spreading->outside && !spreading->counts->blocks[destination]))
		return FLOW_NONE;
	return destination;
}

static uint32_t find_destination(const struct spreading *spreading, uint32_t block)
{
	const struct flow_adjacency *successors = &spreading->shape->successors;
	uint32_t common = FLOW_NONE;

	if (successors->start[block] == successors->start[block + 1])
		return spreading->outside;
	if (spreading->shape->is_exit[block])
		return block;
	FLOW_FOR_EDGES(edge, successors, block)
	{
		uint32_t destination = edge_destination(spreading, edge);

		if (destination == FLOW_NONE && !spreading->counts->edges[edge])
			continue;
		if (destination == FLOW_NONE || (common != FLOW_NONE && common != destination))
			return block;
		common = destination;
	}
	return common == FLOW_NONE ? block : common;
}

// Brings a loose block in line with its incoming edges, which are final by now.
static void recount(struct spreading *spreading, uint32_t block)
{
	struct flow_counts *counts = spreading->counts;
	uint64_t count = counts->entries[block];

	FLOW_FOR_EDGES(edge, &spreading->shape->predecessors, block)
	count += counts->edges[edge];
	counts->blocks[block] = count;
	if (spreading->shape->is_exit[block])
		counts->exits[block] = count;
	FLOW_FOR_EDGES(edge, &spreading->shape->successors, block)
	{
		counts->edges[edge] = edge_destination(spreading, edge) == FLOW_NONE ? 0 : count;
		count -= counts->edges[edge];
	}
}

static void split_evenly(struct spreading *spreading, uint32_t block)
{
	uint64_t *edges = spreading->counts->edges;

	FLOW_FOR_EDGES(edge, &spreading->shape->successors, block)
	{
		uint32_t destination = edge_destination(spreading, edge);

		if (destination != FLOW_NONE) {
			spreading->shares[destination].flow += edges[edge];
			spreading->shares[destination].ways++;
		}
	}
	FLOW_FOR_EDGES(edge, &spreading->shape->successors, block)
	{
		uint32_t destination = edge_destination(spreading, edge);

		if (destination != FLOW_NONE) {
			struct share *share = &spreading->shares[destination];

			edges[edge] = (share->flow + share->ways - 1) / share->ways;
			share->flow -= edges[edge];
			share->ways--;
		}
	}
}

// An arm is a sampled block with one way in and one way on. Returns the share of its destination,
// or NULL if the edge leads to no arm, or to one that is trusted more or less than the others.
static struct share *arm_share(const struct spreading *spreading, uint32_t edge)
{
	const struct flow_shape *shape = spreading->shape;
	uint32_t index = shape->graph->edges[edge].to;
	const struct flow_block *arm = &shape->graph->blocks[index];
	const uint32_t *in = &shape->predecessors.start[index],
		       *out = &shape->successors.start[index];

	if (shape->graph->edges[edge].cost || !flow_is_measured(arm) || !arm->count ||
	    flow_is_entry(shape->graph, index) || in[1] - in[0] != 1 ||
	    out[1] - out[0] + shape->is_exit[index] != 1)
		return NULL;
	uint32_t destination = shape->is_exit[index]
	                               ? spreading->outside
	                               : edge_destination(spreading, shape->successors.edges[*out]);
	if (destination == FLOW_NONE)
		return NULL;

	struct share *share = &spreading->shares[destination];
	if (!share->measured)
		share->first = arm;
	return arm->raise_cost == share->first->raise_cost &&
	                       arm->lower_cost == share->first->lower_cost
	               ? share
	               : NULL;
}

// It costs the same to correct one arm or another, so the cheapest flow may have emptied one.
static void split_as_measured(struct spreading *spreading, uint32_t block)
{
	const struct flow_shape *shape = spreading->shape;
	struct flow_counts *counts = spreading->counts;

	FLOW_FOR_EDGES(edge, &shape->successors, block)
	{
		struct share *share = arm_share(spreading, edge);

		if (share) {
			share->flow += counts->edges[edge];
			share->measured += shape->graph->blocks[shape->graph->edges[edge].to].count;
		}
	}
	FLOW_FOR_EDGES(edge, &shape->successors, block)
	{
		struct share *share = arm_share(spreading, edge);
		uint32_t arm = shape->graph->edges[edge].to;
		unsigned __int128 measured = shape->graph->blocks[arm].count;

		if (!share || !share->measured)
			continue;
		uint64_t part = (uint64_t)((share->flow * measured + share->measured / 2) /
		                           share->measured);
		counts->edges[edge] = counts->blocks[arm] = part;
		if (shape->is_exit[arm])
			counts->exits[arm] = part;
		else
			counts->edges[shape->successors.edges[shape->successors.start[arm]]] = part;
		share->flow -= part;
		share->measured -= measured;
	}
}

bool flow_spread(const struct flow_shape *shape, struct flow_counts *counts)
{
	uint32_t blocks = (uint32_t)shape->graph->block_count;
	AUTO_FREE uint32_t *destination = mem_array(blocks, sizeof(*destination));
	AUTO_FREE struct share *shares = mem_array((size_t)blocks + 1, sizeof(*shares));
	struct spreading spreading = { shape, counts, destination, blocks, shares };

	if (!destination || !shares)
		return false;
	for (uint32_t block = 0; block < blocks; block++)
		destination[block] = block;
	for (size_t i = shape->reachable; i--;)
		if (!must_be_pinned(shape, shape->order[i]))
			destination[shape->order[i]] =
				find_destination(&spreading, shape->order[i]);
	for (size_t i = 0; i < shape->reachable; i++) {
		uint32_t block = shape->order[i];

		if (destination[block] != block)
			recount(&spreading, block);
		split_evenly(&spreading, block);
		split_as_measured(&spreading, block);
	}
	return true;
}
