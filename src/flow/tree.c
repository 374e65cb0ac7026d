// Sleator and Tarjan's link-cut tree, with the path operations that a pivot needs: summing costs,
// finding the least room, sending flow, and reversing a path.
//
// The spanning tree is split into downward paths. Each path is stored as a splay tree, in order
// from its top to its bottom, and the root of that splay tree points to the node that the path
// hangs from. Links are nodes just as vertices are, so their data stays with them when a path is
// reversed. For example, the tree
//
//   0 --a--> 1 --b--> 2
//            |
//            +---c--> 3
//
// can be stored as the path [0 a 1 b 2] and the path [c 3], which hangs from vertex 1. Exposing
// vertex 3 regroups these into [0 a 1 c 3] and [b 2]. The root of the first splay tree then holds
// the total cost and the least room between vertices 0 and 3.
//
// Node 0 is a sentinel that stands for no node, vertex v is node v + 1, and the links come after
// the vertices.
#include "flow/tree.h"

#include "base/memory.h"

// The room of a node that is not a link. Sending flow leaves it unchanged.
#define NO_LIMIT INT64_MAX

// Directions of flow: away from the root of the spanning tree, and towards it.
enum {
	DOWN,
	UP
};

// The children of a splay node: the parts of its path that come before it and after it.
enum {
	ABOVE,
	BELOW
};

struct flow_tree_node {
	uint32_t child[2];
	// The parent in the splay tree. The root of a splay tree has the node that its path hangs
	// from instead (the path-parent pointer).
	uint32_t parent;
	uint32_t arc;
	// By direction: the room of this node, and the least room in its splay subtree.
	int64_t room[2], least_room[2];
	int64_t total_cost;   // of going down through all the nodes of the splay subtree
	int64_t pending_flow; // flow sent down that the children do not reflect yet
	int32_t cost;         // of going down through this node
	bool backward;
	// The children have yet to be reversed. That is done before they get `pending_flow`.
	bool pending_reversal;
};

static const struct flow_tree_node vertex_node = {
	.room = { NO_LIMIT, NO_LIMIT },
	.least_room = { NO_LIMIT, NO_LIMIT },
};

static int64_t least(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static void swap(int64_t pair[2])
{
	int64_t first = pair[0];

	pair[0] = pair[1];
	pair[1] = first;
}

static void use_room(int64_t room[2], int64_t amount)
{
	if (room[DOWN] != NO_LIMIT) {
		room[DOWN] -= amount;
		room[UP] += amount;
	}
}

// Sends flow down through every link of a splay subtree. A negative amount goes up.
static void send_down(struct flow_tree_node *nodes, uint32_t at, int64_t amount)
{
	if (!at)
		return;
	use_room(nodes[at].room, amount);
	use_room(nodes[at].least_room, amount);
	nodes[at].pending_flow += amount;
}

// Turns the part of a path that a splay subtree holds upside down.
static void reverse_subtree(struct flow_tree_node *node)
{
	uint32_t above = node->child[ABOVE];

	node->child[ABOVE] = node->child[BELOW];
	node->child[BELOW] = above;
	swap(node->room);
	swap(node->least_room);
	node->cost = -node->cost;
	node->total_cost = -node->total_cost;
	node->pending_flow = -node->pending_flow;
	node->backward = !node->backward;
	node->pending_reversal = !node->pending_reversal;
}

// Passes a node's lazy updates on to its children.
static inline void push_pending(struct flow_tree_node *nodes, uint32_t at)
{
	struct flow_tree_node *node = &nodes[at];

	if (!node->pending_reversal && !node->pending_flow)
		return;
	for (int side = ABOVE; side <= BELOW; side++) {
		if (node->pending_reversal)
			reverse_subtree(&nodes[node->child[side]]);
		send_down(nodes, node->child[side], node->pending_flow);
	}
	node->pending_reversal = false;
	node->pending_flow = 0;
}

// Recomputes `total_cost` and `least_room` from the children, which must be up to date.
static inline void update_summary(struct flow_tree_node *nodes, uint32_t at)
{
	struct flow_tree_node *node = &nodes[at];
	const struct flow_tree_node *above = &nodes[node->child[ABOVE]];
	const struct flow_tree_node *below = &nodes[node->child[BELOW]];

	node->total_cost = above->total_cost + node->cost + below->total_cost;
	for (int direction = DOWN; direction <= UP; direction++)
		node->least_room[direction] =
			least(node->room[direction],
		              least(above->least_room[direction], below->least_room[direction]));
}

static inline bool is_splay_root(const struct flow_tree_node *nodes, uint32_t at)
{
	const struct flow_tree_node *parent = &nodes[nodes[at].parent];

	return parent->child[ABOVE] != at && parent->child[BELOW] != at;
}

static inline int side_of(const struct flow_tree_node *nodes, uint32_t at)
{
	return nodes[nodes[at].parent].child[BELOW] == at;
}

// Rotates `at` above its parent. The caller must update the summary of `at` afterwards.
static inline void rotate(struct flow_tree_node *nodes, uint32_t at)
{
	uint32_t parent = nodes[at].parent, grandparent = nodes[parent].parent;
	int side = side_of(nodes, at);
	uint32_t moved = nodes[at].child[!side];

	if (!is_splay_root(nodes, parent))
		nodes[grandparent].child[side_of(nodes, parent)] = at;
	nodes[at].parent = grandparent;
	nodes[at].child[!side] = parent;
	nodes[parent].parent = at;
	nodes[parent].child[side] = moved;
	nodes[moved].parent = parent;
	update_summary(nodes, parent);
}

// Makes `at` the root of its splay tree, with no lazy updates left on it.
static void splay(struct flow_tree_node *nodes, uint32_t at)
{
	push_pending(nodes, at);
	while (!is_splay_root(nodes, at)) {
		uint32_t parent = nodes[at].parent;
		bool has_grandparent = !is_splay_root(nodes, parent);

		if (has_grandparent)
			push_pending(nodes, nodes[parent].parent);
		push_pending(nodes, parent);
		push_pending(nodes, at);
		if (has_grandparent)
			rotate(nodes, side_of(nodes, at) == side_of(nodes, parent) ? parent : at);
		rotate(nodes, at);
	}
	update_summary(nodes, at);
}

// Makes the nodes from the root of the spanning tree down to `at` one path, with `at` as the root
// of its splay tree. This operation is also known as "access". Returns the lowest node that the new
// path shares with the root's previous path. So after two calls in a row, the result is the lowest
// common ancestor of the two nodes.
static uint32_t expose(struct flow_tree_node *nodes, uint32_t at)
{
	uint32_t last = 0;

	for (uint32_t top = at; top; top = nodes[top].parent) {
		splay(nodes, top);
		nodes[top].child[BELOW] = last;
		update_summary(nodes, top);
		last = top;
	}
	splay(nodes, at);
	return last;
}

static struct flow_link reverse(struct flow_link link)
{
	return (struct flow_link){ link.back_room, link.room, -link.cost, link.arc,
		                   !link.backward };
}

static struct flow_link link_down(const struct flow_tree_node *node)
{
	return (struct flow_link){ node->room[DOWN], node->room[UP], node->cost, node->arc,
		                   node->backward };
}

// Stores `link` in the unused node `at`, puts that node on top of the path whose splay root is
// `below`, and hangs the result from the vertex node `parent`.
static void hang(struct flow_tree_node *nodes, uint32_t parent, uint32_t at, uint32_t below,
                 struct flow_link link)
{
	nodes[at] = (struct flow_tree_node){
		.child[BELOW] = below,
		.parent = parent,
		.arc = link.arc,
		.room = { link.room, link.back_room },
		.cost = link.cost,
		.backward = link.backward,
	};
	nodes[below].parent = at;
	update_summary(nodes, at);
}

// Removes and returns the first link of `path` that has no room in `direction`, counting in that
// direction. The rest of the path below it is reversed, and hung from `parent` by `link`.
static struct flow_link replace_saturated_link(struct flow_tree_node *nodes, uint32_t path,
                                               int direction, uint32_t parent,
                                               struct flow_link link)
{
	int earlier = direction == DOWN ? ABOVE : BELOW;
	uint32_t at = path;

	for (;;) {
		push_pending(nodes, at);
		if (!nodes[nodes[at].child[earlier]].least_room[direction])
			at = nodes[at].child[earlier];
		else if (nodes[at].room[direction])
			at = nodes[at].child[!earlier];
		else
			break;
	}
	splay(nodes, at);

	struct flow_link leaving = link_down(&nodes[at]);
	nodes[nodes[at].child[ABOVE]].parent = nodes[at].parent;
	reverse_subtree(&nodes[nodes[at].child[BELOW]]);
	hang(nodes, parent, at, nodes[at].child[BELOW], link);
	return leaving;
}

struct flow_link flow_tree_pivot(struct flow_tree *tree, uint32_t from, uint32_t to,
                                 struct flow_link link)
{
	struct flow_tree_node *nodes = tree->nodes;
	uint32_t tail = from + 1, head = to + 1;

	// The apex is the lowest common ancestor of the link's ends. The cycle descends from the
	// apex to the tail, crosses the link, and ascends from the head to the apex. Give the
	// descent and the ascent a splay tree each. Either can be empty.
	expose(nodes, tail);
	uint32_t apex = expose(nodes, head);
	splay(nodes, apex);
	uint32_t ascent = nodes[apex].child[BELOW], descent = tail == apex ? 0 : tail;
	nodes[apex].child[BELOW] = 0;
	update_summary(nodes, apex);
	if (descent)
		splay(nodes, descent);

	int64_t amount = least(
		link.room, least(nodes[descent].least_room[DOWN], nodes[ascent].least_room[UP]));
	send_down(nodes, descent, amount);
	send_down(nodes, ascent, -amount);
	link.room -= amount;
	link.back_room += amount;

	// The leaving link is the first saturated one on the cycle, starting from the apex. This is
	// Cunningham's rule: it keeps the tree strongly feasible, which prevents an endless series
	// of pivots that send no flow.
	if (!nodes[descent].least_room[DOWN])
		return replace_saturated_link(nodes, descent, DOWN, head, reverse(link));
	if (!link.room)
		return link;
	return replace_saturated_link(nodes, ascent, UP, tail, link);
}

int64_t flow_tree_potential(struct flow_tree *tree, uint32_t vertex)
{
	expose(tree->nodes, vertex + 1);
	return tree->nodes[vertex + 1].total_cost;
}

struct flow_link flow_tree_link(struct flow_tree *tree, uint32_t index)
{
	splay(tree->nodes, tree->vertices + index);
	return link_down(&tree->nodes[tree->vertices + index]);
}

void flow_tree_attach(struct flow_tree *tree, uint32_t parent, uint32_t vertex,
                      struct flow_link link)
{
	hang(tree->nodes, parent + 1, tree->vertices + vertex, vertex + 1, link);
}

bool flow_tree_init(struct flow_tree *tree, uint32_t vertices)
{
	tree->vertices = vertices;
	tree->nodes = mem_array(2 * (size_t)vertices, sizeof(*tree->nodes));
	if (!tree->nodes)
		return false;
	for (size_t i = 0; i <= vertices; i++)
		tree->nodes[i] = vertex_node;
	return true;
}

void flow_tree_free(struct flow_tree *tree)
{
	free(tree->nodes);
}
