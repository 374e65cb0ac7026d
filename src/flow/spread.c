// Redistributes flow among the paths of a branch where the solver's choice was arbitrary. The
// simplex method sends everything along one of several equally cheap paths, which would make the
// others look cold.
//
// A block is "pinned" if, among other cases, it was measured, is a loop header, or branches towards
// different pinned blocks. Any other block is "loose": all flow that enters it ends up at one
// pinned block, which is its "destination". So flow can move freely among those edges of a block
// that have the same destination.
//
// For example, A branches to B and C, which both lead to D, and the solver gave A and D 100 each.
// - If B and C were not measured, they are loose with destination D. The solver may give them 100
//   and 0, and split_evenly() makes that 50 and 50.
// - If B and C were measured at 150 and 50, the solver may lower them to 100 and 0, and
//   split_as_measured() makes that 75 and 25.
#include "flow/refine.h"

#include "base/memory.h"

// The flow from the current block to one destination, while it is being divided. `flow`, `ways` and
// `measured` count down as edges get their parts, so they are 0 again for the next block.
struct share {
	uint64_t flow;
	uint32_t ways;                  // how many edges share `flow` evenly
	unsigned __int128 measured;     // the sum of the counts of the arms that share `flow`
	const struct flow_block *first; // the first of those arms; the others have the same costs
};

struct spreading {
	const struct flow_shape *shape;
	struct flow_counts *counts;
	uint32_t *destination; // by block; a pinned block is its own destination
	uint32_t outside;      // an extra index: the destination of flow that leaves the graph
	struct share *shares;  // by destination
};

// Whether the block was measured or is a loop header, that is, the target of a retreating edge.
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

// Returns the destination of the flow on an edge. Returns FLOW_NONE if no flow may be moved to or
// from the edge, because it has a cost or because its destination has a count of 0.
static uint32_t edge_destination(const struct spreading *spreading, uint32_t index)
{
	const struct flow_edge *edge = &spreading->shape->graph->edges[index];
	uint32_t destination = spreading->destination[edge->to];

	if (edge->cost ||
	    (destination != spreading->outside && !spreading->counts->blocks[destination]))
		return FLOW_NONE;
	return destination;
}

// Returns the destination that all the block's usable edges have in common. Returns the block
// itself, which pins it, if they have none or if flow can also leave by another way: as an exit, or
// on an unusable edge that carries some.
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

// Recomputes a loose block's count from its incoming edges, which are final by now. The whole count
// goes on the first usable outgoing edge, for split_evenly() to divide.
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

// Divides flow evenly among the block's edges that have the same destination. Earlier edges get the
// remainder.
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

// An "arm" is a block with a measured count above 0, one incoming edge, and one way out: an edge or
// an exit. If `edge` has no cost and leads to an arm, this returns the share of the arm's
// destination. It returns NULL otherwise, and also if the arm's costs differ from those of the
// share's first arm, since moving flow between them would then change the total cost.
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

// Divides flow among the arms that have the same destination, in proportion to their measured
// counts. Correcting one arm costs the same as correcting another, so the solver may have put the
// whole correction on one arm and emptied it.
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
	// Destinations are found in postorder, since they depend on a block's successors. Flow is
	// then divided in reverse postorder, since it depends on the predecessors.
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
