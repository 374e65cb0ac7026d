// The primal network simplex method. Its flow is valid after every step, so it may stop early.
#include "flow/circulation.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "flow/tree.h"

#define UNBOUNDED (INT64_C(1) << (FLOW_TOTAL_BITS + 1))

// Steps allowed: generous for any graph, and then in proportion to its size.
enum {
	BASE_STEPS = 1 << 22,
	STEPS_PER_ARC = 256
};

enum {
	LEAST_REACH = 32
};

struct known_potential {
	int64_t value;
	uint64_t version;
};

// An arc outside the tree carries nothing or its target. One inside is held to one side of its
// target, and its `flow` is the lower end of that side.
struct simplex {
	struct flow_arc *arcs;
	size_t arc_count;
	bool *in_tree, *is_suspect;
	uint32_t *suspects; // a ring of arcs to examine before the next pass over all
	size_t first_suspect, suspect_count;
	size_t reach; // of suspicion, to either side of an arc
	struct flow_tree tree;
	struct known_potential *potentials;
	uint64_t version; // of the tree
	uint64_t steps, step_limit;
};

static struct flow_link link_forward(const struct flow_arc *arc, uint32_t index)
{
	if (arc->flow < arc->target)
		return (struct flow_link){ .room = arc->target,
			                   .cost = -arc->reward,
			                   .arc = index };
	return (struct flow_link){ .room = UNBOUNDED, .cost = arc->cost, .arc = index };
}

static int64_t potential(struct simplex *simplex, uint32_t vertex)
{
	struct known_potential *known = &simplex->potentials[vertex];

	if (known->version != simplex->version)
		*known = (struct known_potential){ flow_tree_potential(&simplex->tree, vertex),
			                           simplex->version };
	return known->value;
}

static void leave_tree(struct simplex *simplex, struct flow_link link)
{
	simplex->arcs[link.arc].flow += link.backward ? link.room : link.back_room;
	simplex->in_tree[link.arc] = false;
}

// Brings the arc into the tree if that pays, and then sets `*index` to the arc that left.
static bool improve(struct simplex *simplex, uint32_t *index)
{
	struct flow_arc *arc = &simplex->arcs[*index];
	struct flow_link link = link_forward(arc, *index);
	int64_t tree_cost = -potential(simplex, arc->from);
	uint32_t from = arc->from, to = arc->to;

	tree_cost += potential(simplex, arc->to);
	simplex->steps++;
	if (link.cost >= tree_cost) {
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

// A pivot changes the price of arcs that bypass the two it swapped, and most of those lie close by.
static void suspect_neighbours(struct simplex *simplex, uint32_t arc)
{
	size_t end = min_u64(simplex->arc_count, arc + simplex->reach + 1);

	simplex->steps += simplex->reach / LEAST_REACH;
	for (uint32_t i = arc - (uint32_t)min_u64(arc, simplex->reach); i < end; i++) {
		if (simplex->in_tree[i] || simplex->is_suspect[i])
			continue;
		simplex->is_suspect[i] = true;
		simplex->suspects[(simplex->first_suspect + simplex->suspect_count++) %
		                  simplex->arc_count] = i;
	}
}

// False when the steps run out.
static bool examine(struct simplex *simplex, uint32_t arc)
{
	// An arc that left on reaching its target is the likeliest to pay next.
	for (uint32_t entered = arc; !simplex->in_tree[arc] && improve(simplex, &arc);
	     entered = arc) {
		if (simplex->steps > simplex->step_limit)
			return false;
		suspect_neighbours(simplex, entered);
		suspect_neighbours(simplex, arc);
	}
	return true;
}

static bool optimize(struct simplex *simplex)
{
	for (uint64_t settled = 0; settled != simplex->version;) {
		settled = simplex->version;
		for (uint32_t arc = 0; arc < simplex->arc_count; arc++)
			if (!examine(simplex, arc))
				return false;
		while (simplex->suspect_count) {
			uint32_t arc = simplex->suspects[simplex->first_suspect];

			simplex->first_suspect = (simplex->first_suspect + 1) % simplex->arc_count;
			simplex->suspect_count--;
			simplex->is_suspect[arc] = false;
			if (!examine(simplex, arc))
				return false;
		}
		// Passes that find little could go on for long, so their work is better spent on
		// looking further around each pivot.
		uint64_t arcs_per_pivot = simplex->arc_count / (simplex->version - settled + 1);
		simplex->reach = min_u64(2 * simplex->reach, max_u64(arcs_per_pivot, LEAST_REACH));
	}
	return true;
}

bool flow_circulate(struct flow_arc *arcs, size_t arc_count, uint32_t vertices, bool *cut_short)
{
	AUTO_FREE bool *in_tree = mem_array(arc_count, sizeof(*in_tree));
	AUTO_FREE bool *is_suspect = mem_array(arc_count, sizeof(*is_suspect));
	AUTO_FREE uint32_t *suspects = mem_array(arc_count, sizeof(*suspects));
	AUTO_FREE bool *attached = mem_array(vertices, sizeof(*attached));
	AUTO_FREE struct known_potential *potentials = mem_array(vertices, sizeof(*potentials));
	struct simplex simplex = {
		.arcs = arcs,
		.arc_count = arc_count,
		.in_tree = in_tree,
		.is_suspect = is_suspect,
		.suspects = suspects,
		.potentials = potentials,
		.reach = LEAST_REACH,
		.version = 1,
		.step_limit = BASE_STEPS + arc_count * STEPS_PER_ARC,
	};

	if (!in_tree || !is_suspect || !suspects || !attached || !potentials ||
	    !flow_tree_init(&simplex.tree, vertices))
		return false;
	attached[0] = true;
	for (uint32_t i = 0; i < arc_count; i++) {
		if (attached[arcs[i].to])
			continue;
		attached[arcs[i].to] = in_tree[i] = true;
		flow_tree_attach(&simplex.tree, arcs[i].from, arcs[i].to,
		                 link_forward(&arcs[i], i));
	}
	*cut_short = !optimize(&simplex);
	for (uint32_t i = 1; i < vertices; i++)
		leave_tree(&simplex, flow_tree_link(&simplex.tree, i));
	flow_tree_free(&simplex.tree);
	return true;
}
