// Finds the headers of irreducible loops by collapsing the natural loops, and then looking for
// strongly connected components (SCCs) in what remains:
//
//   1. Compute dominators. A back edge is an edge whose target dominates its source.
//   2. Collapse each natural loop into its header. Any cycle that remains is irreducible.
//   3. Find the SCCs. Their entry blocks are headers; mark_headers() has the full rule.
//
// For example, take the edges entry->A, entry->B, A->B and B->A. Neither A nor B dominates the
// other, so there is no back edge. {A, B} is an SCC with two entries, and both are headers.
//
// Blocks are renumbered in reverse postorder here. An edge that goes to a number no higher than
// its source (a retreating edge) therefore always closes a cycle.
#include "apply/counters/irreducible.h"

#include "apply/counters/graph.h"
#include "base/arena.h"

struct search {
	size_t len;     // the number of reachable blocks
	size_t *blocks; // each node's block number in the function
	VECTOR(struct ir_edge) edges;
	struct graph graph;
	// For each node: its immediate dominator, its preorder position in the dominator tree, and
	// the size of its subtree.
	size_t *dominator, *tree_position, *tree_size;
	// For each node, the header of the innermost loop that contains it. For a header, that is
	// the loop around its own.
	size_t *loop;
	size_t *outermost; // union-find parents, which lead to the outermost loop found so far
	size_t *stack;
	struct arena arena;
};

static void search_free(struct search *search)
{
	free(search->edges.items);
	graph_free(&search->graph);
	arena_free(&search->arena);
}

static size_t *new_numbers(struct search *search, size_t len, size_t value)
{
	size_t *numbers = arena_array(&search->arena, len, sizeof(size_t));

	for (size_t i = 0; numbers && i < len; i++)
		numbers[i] = value;
	return numbers;
}

static bool renumber(struct search *search, const struct ir_cfg *cfg)
{
	AUTO(graph_free) struct graph graph = { 0 };
	size_t *number = new_numbers(search, cfg->blocks.len, GRAPH_NONE);

	search->blocks = new_numbers(search, cfg->blocks.len, 0);
	if (!number || !search->blocks || !VECTOR_RESERVE(&search->edges, cfg->edges.len) ||
	    !graph_init(&graph, cfg->blocks.len, cfg->edges.items, cfg->edges.len))
		return false;
	search->len = graph_reverse_postorder(&graph, search->blocks);
	for (size_t i = 0; i < search->len; i++)
		number[search->blocks[i]] = i;
	for (size_t from = 0; from < search->len; from++) {
		struct graph_edges out = graph_edges_at(&graph.out, search->blocks[from]);
		FOR_EACH(edge, &out)
			search->edges.items[search->edges.len++] =
				(struct ir_edge){ from, number[graph.edges[*edge].to] };
	}
	return search->len &&
	       graph_init(&search->graph, search->len, search->edges.items, search->edges.len);
}

static size_t common_dominator(const struct search *search, size_t a, size_t b)
{
	while (a != b) {
		if (a > b)
			a = search->dominator[a];
		else
			b = search->dominator[b];
	}
	return a;
}

// Computes immediate dominators with the iterative algorithm of Cooper, Harvey and Kennedy. Taking
// the highest-numbered predecessor first keeps the walks up the tree short.
static void find_dominators(struct search *search)
{
	search->dominator[0] = 0;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t node = 1; node < search->len; node++) {
			struct graph_edges in = graph_edges_at(&search->graph.in, node);
			size_t found = GRAPH_NONE;
			for (size_t i = in.len; i-- > 0;) {
				size_t from = search->edges.items[in.items[i]].from;
				if (search->dominator[from] == GRAPH_NONE)
					continue;
				found = found == GRAPH_NONE ? from
				                            : common_dominator(search, found, from);
			}
			changed |= found != search->dominator[node];
			search->dominator[node] = found;
		}
	}
}

// Numbers the dominator tree in preorder, so that each subtree is one range of positions and a
// dominance query takes constant time.
static void place_dominator_tree(struct search *search)
{
	size_t *next_free = search->stack;

	for (size_t node = search->len; node-- > 1;)
		search->tree_size[search->dominator[node]] += search->tree_size[node];
	next_free[0] = 1;
	for (size_t node = 1; node < search->len; node++) {
		search->tree_position[node] = next_free[search->dominator[node]];
		next_free[search->dominator[node]] += search->tree_size[node];
		next_free[node] = search->tree_position[node] + 1;
	}
}

// Whether the edge's target dominates its source. If the source comes before the target's subtree,
// the unsigned difference wraps around and the test fails.
static bool is_back_edge(const struct search *search, struct ir_edge edge)
{
	return search->tree_position[edge.from] - search->tree_position[edge.to] <
	       search->tree_size[edge.to];
}

static size_t outermost(struct search *search, size_t node)
{
	size_t root = node;

	while (search->outermost[root] != GRAPH_NONE)
		root = search->outermost[root];
	while (node != root) {
		size_t next = search->outermost[node];
		search->outermost[node] = root;
		node = next;
	}
	return root;
}

// Collects the natural loop of `header` by walking backwards from its back edges. Inner loops must
// have been collected already.
static void collect_loop(struct search *search, size_t header)
{
	size_t depth = 0;

	search->stack[depth++] = header;
	while (depth) {
		size_t node = search->stack[--depth];
		struct graph_edges in = graph_edges_at(&search->graph.in, node);
		FOR_EACH(edge, &in) {
			if (node == header && !is_back_edge(search, search->edges.items[*edge]))
				continue;
			size_t member = outermost(search, search->edges.items[*edge].from);
			if (member == header)
				continue;
			search->loop[member] = search->outermost[member] = header;
			search->stack[depth++] = member;
		}
	}
}

// Drops back edges, and makes each edge that leaves a loop start at that loop's header.
static bool collapse_loops(struct search *search)
{
	size_t kept = 0;

	for (size_t header = search->len; header-- > 0;)
		collect_loop(search, header);
	for (size_t i = 0; i < search->edges.len; i++) {
		struct ir_edge edge = search->edges.items[i];
		if (is_back_edge(search, edge))
			continue;
		size_t around = search->loop[edge.to];
		while (edge.from != around && search->loop[edge.from] != around)
			edge.from = search->loop[edge.from];
		search->edges.items[kept++] = edge;
	}
	search->edges.len = kept;
	graph_free(&search->graph);
	return graph_init(&search->graph, search->len, search->edges.items, kept);
}

// Finds the SCCs with Kosaraju's algorithm. Returns an array that maps each node to a
// representative of its SCC, or NULL when memory runs out.
static size_t *find_components(struct search *search)
{
	size_t *order = new_numbers(search, search->len, 0);
	size_t *component = new_numbers(search, search->len, GRAPH_NONE);

	if (!order || !component || !graph_reverse_postorder(&search->graph, order))
		return NULL;
	for (size_t i = 0; i < search->len; i++) {
		size_t leader = order[i], depth = 0;
		if (component[leader] != GRAPH_NONE)
			continue;
		component[leader] = search->stack[depth++] = leader;
		while (depth) {
			struct graph_edges in =
				graph_edges_at(&search->graph.in, search->stack[--depth]);
			FOR_EACH(edge, &in) {
				size_t from = search->edges.items[*edge].from;
				if (component[from] != GRAPH_NONE)
					continue;
				component[from] = leader;
				search->stack[depth++] = from;
			}
		}
	}
	return component;
}

// A node on a cycle is a header if an edge enters it from outside its SCC. It is also a header if
// it is the target of a retreating edge from a node that is not such an entry, which covers the
// nested cycles that avoid every entry.
static bool mark_headers(struct search *search, bool *is_header)
{
	const size_t *component = find_components(search);
	bool *is_entry = arena_zeroed(&search->arena, search->len, sizeof(bool));

	if (!component || !is_entry)
		return false;
	FOR_EACH(edge, &search->edges)
		is_entry[edge->to] |= component[edge->from] != component[edge->to];
	FOR_EACH(edge, &search->edges)
		if (component[edge->from] == component[edge->to] &&
		    (is_entry[edge->to] || (edge->from > edge->to && !is_entry[edge->from])))
			is_header[search->blocks[edge->to]] = true;
	return true;
}

struct pgokit_error *irreducible_find_headers(const struct ir_cfg *cfg, bool *is_header)
{
	AUTO(search_free) struct search search = { 0 };
	bool is_reducible = true;

	if (!renumber(&search, cfg) ||
	    !(search.dominator = new_numbers(&search, search.len, GRAPH_NONE)) ||
	    !(search.tree_position = new_numbers(&search, search.len, 0)) ||
	    !(search.tree_size = new_numbers(&search, search.len, 1)) ||
	    !(search.loop = new_numbers(&search, search.len, GRAPH_NONE)) ||
	    !(search.outermost = new_numbers(&search, search.len, GRAPH_NONE)) ||
	    !(search.stack = new_numbers(&search, search.len, 0)))
		return error_no_memory();
	find_dominators(&search);
	place_dominator_tree(&search);
	// A graph is reducible exactly when each of its retreating edges is a back edge.
	FOR_EACH(edge, &search.edges)
		is_reducible &= edge->from < edge->to || is_back_edge(&search, *edge);
	if (is_reducible || (collapse_loops(&search) && mark_headers(&search, is_header)))
		return NULL;
	return error_no_memory();
}
