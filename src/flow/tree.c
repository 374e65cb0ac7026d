// The tree is cut into paths, and each path is a splay tree ordered from the root downwards.
// Vertices and links are both nodes. Node 0 stands for none, vertex v is node v + 1, and the links
// come after the vertices.
#include "flow/tree.h"

#include "base/memory.h"

#define NO_LIMIT INT64_MAX

enum {
	DOWN,
	UP
};
enum {
	ABOVE,
	BELOW
};

struct flow_tree_node {
	uint32_t child[2];
	uint32_t parent; // in the splay tree; for its root, the vertex that the path hangs from
	uint32_t arc;
	int64_t room[2], least_room[2]; // DOWN and UP: of this node, and over its splay subtree
	int64_t total_cost;             // downwards, over the splay subtree
	int64_t pending_flow;           // sent down, and not yet told to the children
	int32_t cost;
	bool backward;
	bool pending_turn; // comes before `pending_flow`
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

static void send_down(struct flow_tree_node *nodes, uint32_t at, int64_t amount)
{
	if (!at)
		return;
	use_room(nodes[at].room, amount);
	use_room(nodes[at].least_room, amount);
	nodes[at].pending_flow += amount;
}

static void turn_over(struct flow_tree_node *node)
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
	node->pending_turn = !node->pending_turn;
}

static inline void tell_children(struct flow_tree_node *nodes, uint32_t at)
{
	struct flow_tree_node *node = &nodes[at];

	if (!node->pending_turn && !node->pending_flow)
		return;
	for (int side = ABOVE; side <= BELOW; side++) {
		if (node->pending_turn)
			turn_over(&nodes[node->child[side]]);
		send_down(nodes, node->child[side], node->pending_flow);
	}
	node->pending_turn = false;
	node->pending_flow = 0;
}

static inline void add_up(struct flow_tree_node *nodes, uint32_t at)
{
	struct flow_tree_node *node = &nodes[at];
	const struct flow_tree_node *above = &nodes[node->child[ABOVE]];
	const struct flow_tree_node *below = &nodes[node->child[BELOW]];

	node->total_cost = above->total_cost + node->cost + below->total_cost;
	for (int way = DOWN; way <= UP; way++)
		node->least_room[way] = least(
			node->room[way], least(above->least_room[way], below->least_room[way]));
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

// Leaves the sums of `at` stale.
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
	add_up(nodes, parent);
}

static void splay(struct flow_tree_node *nodes, uint32_t at)
{
	tell_children(nodes, at);
	while (!is_splay_root(nodes, at)) {
		uint32_t parent = nodes[at].parent;
		bool twice = !is_splay_root(nodes, parent);

		if (twice)
			tell_children(nodes, nodes[parent].parent);
		tell_children(nodes, parent);
		tell_children(nodes, at);
		if (twice)
			rotate(nodes, side_of(nodes, at) == side_of(nodes, parent) ? parent : at);
		rotate(nodes, at);
	}
	add_up(nodes, at);
}

// Makes the way from the root to `at` one path. Returns where it leaves the root's previous path.
static uint32_t expose(struct flow_tree_node *nodes, uint32_t at)
{
	uint32_t last = 0;

	for (uint32_t top = at; top; top = nodes[top].parent) {
		splay(nodes, top);
		nodes[top].child[BELOW] = last;
		add_up(nodes, top);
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

// Hangs the path `below` from the vertex node `parent`, through the unused node `at`.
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
	add_up(nodes, at);
}

// Takes out the first link of `path` that is full when going `way`, and hangs what was below it,
// upside down, from `parent`.
static struct flow_link replace_full_link(struct flow_tree_node *nodes, uint32_t path, int way,
                                          uint32_t parent, struct flow_link link)
{
	int earlier = way == DOWN ? ABOVE : BELOW;
	uint32_t at = path;

	for (;;) {
		tell_children(nodes, at);
		if (!nodes[nodes[at].child[earlier]].least_room[way])
			at = nodes[at].child[earlier];
		else if (nodes[at].room[way])
			at = nodes[at].child[!earlier];
		else
			break;
	}
	splay(nodes, at);

	struct flow_link full = link_down(&nodes[at]);
	nodes[nodes[at].child[ABOVE]].parent = nodes[at].parent;
	turn_over(&nodes[nodes[at].child[BELOW]]);
	hang(nodes, parent, at, nodes[at].child[BELOW], link);
	return full;
}

struct flow_link flow_tree_pivot(struct flow_tree *tree, uint32_t from, uint32_t to,
                                 struct flow_link link)
{
	struct flow_tree_node *nodes = tree->nodes;
	uint32_t tail = from + 1, head = to + 1;

	// The cycle is apex, descent, link, ascent. Make paths of the descent and the ascent.
	expose(nodes, tail);
	uint32_t apex = expose(nodes, head);
	splay(nodes, apex);
	uint32_t ascent = nodes[apex].child[BELOW], descent = tail == apex ? 0 : tail;
	nodes[apex].child[BELOW] = 0;
	add_up(nodes, apex);
	if (descent)
		splay(nodes, descent);

	int64_t amount = least(
		link.room, least(nodes[descent].least_room[DOWN], nodes[ascent].least_room[UP]));
	send_down(nodes, descent, amount);
	send_down(nodes, ascent, -amount);
	link.room -= amount;
	link.back_room += amount;

	// Dropping the first full link after the apex keeps room on every way down from the root,
	// and that keeps the simplex method from cycling.
	if (!nodes[descent].least_room[DOWN])
		return replace_full_link(nodes, descent, DOWN, head, reverse(link));
	if (!link.room)
		return link;
	return replace_full_link(nodes, ascent, UP, tail, link);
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
