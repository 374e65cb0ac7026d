// Finds a minimum-cost circulation by the primal network simplex method.
//
// An arc's cost has two linear segments, which behave like two parallel arcs. The lower segment has
// capacity `target` and costs -`reward` per unit. The upper one is unbounded and costs `cost` per
// unit.
//
// The method keeps a spanning tree, the basis. Every arc outside the tree closes one cycle with it,
// and the cost of sending a unit around that cycle is the arc's reduced cost. Computing it is
// called pricing the arc. If it is negative, a pivot sends flow around the cycle until some segment
// is saturated; the priced arc enters the tree and the saturated one leaves. The flow is optimal
// when no reduced cost is negative. It is conserved after every pivot, so the method can stop
// early.
//
// For example, arc A runs from vertex 0 to 1 with target 100, and arc B runs back with target 60.
// Both have reward 20 and cost 10. At first the tree holds only A, and there is no flow.
//
//   Priced      Reduced cost      Outcome
//   B forward   -20 - 20 = -40    60 units are sent. B reaches its target and stays out.
//   B forward    10 - 20 = -10    40 more are sent. A reaches its target and B replaces it.
//   A forward    10 + 10 =  20    No pivot.
//   A backward   20 - 10 =  10    No pivot, so a flow of 100 on both arcs is optimal.
//
// The pivot rule takes the first eligible arc. It alternates between a pass over all arcs and a
// candidate list, which holds the arcs near recent pivots. The spanning tree is in tree.c.
#include "flow/circulation.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "flow/tree.h"

// The capacity of an upper segment. It exceeds the sum of all targets, so no pivot exhausts it.
#define UNBOUNDED_CAPACITY (INT64_C(1) << (FLOW_TOTAL_BITS + 1))

// The work limit is BASE_STEPS, plus STEPS_PER_ARC for each arc. Pricing one arc is one step, and
// so is looking for candidates within a radius of RADIUS_PER_STEP.
enum {
	BASE_STEPS = 1 << 22,
	STEPS_PER_ARC = 256,
	RADIUS_PER_STEP = 32,
};

// The first and smallest value of `radius` below.
enum {
	MIN_RADIUS = 32
};

// A vertex's potential, which is valid as long as the tree has this version.
struct cached_potential {
	int64_t value;
	uint64_t version;
};

// The `flow` of an arc outside the tree is 0 or its target. An arc in the tree is confined to one
// segment. Its `flow` is then the start of that segment, and the tree keeps track of the rest.
struct simplex {
	struct flow_arc *arcs;
	size_t arc_count;
	bool *in_tree, *is_candidate;
	// The candidate list: a circular queue of arcs to price before the next pass over all arcs.
	uint32_t *candidates;
	size_t first_candidate, candidate_count;
	// How many arcs on each side of a changed one go back on the candidate list.
	size_t radius;
	struct flow_tree tree;
	struct cached_potential *potentials;
	uint64_t version; // of the tree; every pivot increments it
	uint64_t steps, step_limit;
};

// Returns the segment that more flow on the arc would use. The arc must be outside the tree.
static struct flow_link link_forward(const struct flow_arc *arc, uint32_t index)
{
	if (arc->flow < arc->target)
		return (struct flow_link){ .room = arc->target,
			                   .cost = -arc->reward,
			                   .arc = index };
	return (struct flow_link){ .room = UNBOUNDED_CAPACITY, .cost = arc->cost, .arc = index };
}

static int64_t potential(struct simplex *simplex, uint32_t vertex)
{
	struct cached_potential *cached = &simplex->potentials[vertex];

	if (cached->version != simplex->version)
		*cached = (struct cached_potential){ flow_tree_potential(&simplex->tree, vertex),
			                             simplex->version };
	return cached->value;
}

// Marks the link's arc as outside the tree, and adds the flow on its segment to its `flow`.
static void leave_tree(struct simplex *simplex, struct flow_link link)
{
	simplex->arcs[link.arc].flow += link.backward ? link.room : link.back_room;
	simplex->in_tree[link.arc] = false;
}

// Prices the arc `*index` in both directions, and pivots if a reduced cost is negative. Returns
// whether it did. `*index` is then the leaving arc, which can be the entering arc itself.
static bool try_pivot(struct simplex *simplex, uint32_t *index)
{
	struct flow_arc *arc = &simplex->arcs[*index];
	struct flow_link link = link_forward(arc, *index);
	int64_t tree_cost = -potential(simplex, arc->from);
	uint32_t from = arc->from, to = arc->to;

	// The difference of the potentials is the cost of the tree path from `from` to `to`.
	tree_cost += potential(simplex, arc->to);
	simplex->steps++;
	if (link.cost >= tree_cost) {
		// More flow does not pay. An arc at its target can also carry less, which gives up
		// the reward and sends those units along the tree path instead.
		if (!arc->flow || -arc->reward <= tree_cost)
			return false;
		link = (struct flow_link){
			.room = arc->target, .cost = arc->reward, .arc = *index, .backward = true
		};
		arc->flow = 0;
		from = arc->to;
		to = arc->from;
	}
	simplex->in_tree[*index] = true;
	link = flow_tree_pivot(&simplex->tree, from, to, link);
	leave_tree(simplex, link);
	simplex->version++;
	*index = link.arc;
	return true;
}

// Puts the arcs whose indexes are close to `arc` on the candidate list. A pivot changes the reduced
// costs of the arcs whose cycles contain the entering or the leaving arc. Most of those have nearby
// indexes, because arcs are listed in the order of the control flow.
static void add_candidates_near(struct simplex *simplex, uint32_t arc)
{
	size_t end = min_u64(simplex->arc_count, arc + simplex->radius + 1);

	simplex->steps += simplex->radius / RADIUS_PER_STEP;
	for (uint32_t i = arc - (uint32_t)min_u64(arc, simplex->radius); i < end; i++) {
		if (simplex->in_tree[i] || simplex->is_candidate[i])
			continue;
		simplex->is_candidate[i] = true;
		simplex->candidates[(simplex->first_candidate + simplex->candidate_count++) %
		                    simplex->arc_count] = i;
	}
}

// Pivots on `arc` if it is eligible, then on the leaving arc, and so on. Returns false if the work
// limit is reached.
static bool pivot_repeatedly(struct simplex *simplex, uint32_t arc)
{
	// An arc that left the tree on reaching its target is the likeliest to be eligible next, on
	// its other segment.
	for (uint32_t entered = arc; !simplex->in_tree[arc] && try_pivot(simplex, &arc);
	     entered = arc) {
		if (simplex->steps > simplex->step_limit)
			return false;
		add_candidates_near(simplex, entered);
		add_candidates_near(simplex, arc);
	}
	return true;
}

// Pivots until a whole pass finds no eligible arc. Returns false if the work limit comes first.
static bool optimize(struct simplex *simplex)
{
	for (uint64_t version_before = 0; version_before != simplex->version;) {
		version_before = simplex->version;
		for (uint32_t arc = 0; arc < simplex->arc_count; arc++)
			if (!pivot_repeatedly(simplex, arc))
				return false;
		while (simplex->candidate_count) {
			uint32_t arc = simplex->candidates[simplex->first_candidate];

			simplex->first_candidate =
				(simplex->first_candidate + 1) % simplex->arc_count;
			simplex->candidate_count--;
			simplex->is_candidate[arc] = false;
			if (!pivot_repeatedly(simplex, arc))
				return false;
		}
		// A pass prices every arc, so a long series of passes with few pivots each is
		// wasteful. The fewer pivots this round made, the further the next one looks around
		// each of them. The radius at most doubles in a round.
		uint64_t arcs_per_pivot =
			simplex->arc_count / (simplex->version - version_before + 1);
		simplex->radius = min_u64(2 * simplex->radius, max_u64(arcs_per_pivot, MIN_RADIUS));
	}
	return true;
}

bool flow_circulate(struct flow_arc *arcs, size_t arc_count, uint32_t vertices, bool *cut_short)
{
	AUTO_FREE bool *in_tree = mem_array(arc_count, sizeof(*in_tree));
	AUTO_FREE bool *is_candidate = mem_array(arc_count, sizeof(*is_candidate));
	AUTO_FREE uint32_t *candidates = mem_array(arc_count, sizeof(*candidates));
	AUTO_FREE bool *attached = mem_array(vertices, sizeof(*attached));
	AUTO_FREE struct cached_potential *potentials = mem_array(vertices, sizeof(*potentials));
	struct simplex simplex = {
		.arcs = arcs,
		.arc_count = arc_count,
		.in_tree = in_tree,
		.is_candidate = is_candidate,
		.candidates = candidates,
		.potentials = potentials,
		.radius = MIN_RADIUS,
		.version = 1, // so that the zeroed potentials are out of date
		.step_limit = BASE_STEPS + arc_count * STEPS_PER_ARC,
	};

	if (!in_tree || !is_candidate || !candidates || !attached || !potentials ||
	    !flow_tree_init(&simplex.tree, vertices))
		return false;
	// The first basis consists of the first arc into each vertex. Zero flow is a valid
	// circulation, so the method needs neither artificial arcs nor a first phase.
	attached[0] = true;
	for (uint32_t i = 0; i < arc_count; i++) {
		if (attached[arcs[i].to])
			continue;
		attached[arcs[i].to] = in_tree[i] = true;
		flow_tree_attach(&simplex.tree, arcs[i].from, arcs[i].to,
		                 link_forward(&arcs[i], i));
	}
	*cut_short = !optimize(&simplex);
	// Collect the flow on the arcs that are still in the tree.
	for (uint32_t i = 1; i < vertices; i++)
		leave_tree(&simplex, flow_tree_link(&simplex.tree, i));
	flow_tree_free(&simplex.tree);
	return true;
}
