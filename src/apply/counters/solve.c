// Reconstructs all counts from Knuth's spanning-tree instrumentation, by flow conservation: a
// block's count equals the sum of its incoming edges, and also the sum of its outgoing edges. LLVM
// counts only the edges outside a spanning tree of the CFG. The unknown edges therefore form a
// tree, and a leaf of that tree is a block with just one unknown edge, which can be solved.
//
// For example, in an if-else whose arms have the counters 70 and 30, each arm gives its count to
// its one incoming and one outgoing edge. The blocks before and after the arms then get 100.
//
// longjmp(), exit() and racing threads violate flow conservation. A count that would then be
// negative is clamped to 0.
#include "apply/counters/solve.h"

#include "apply/counters/graph.h"
#include "base/numbers.h"

// The edges into a block, or those out of it.
struct side {
	uint64_t known_sum;
	size_t unknown; // how many of the edges have no count yet
};

struct node {
	struct side in, out;
	bool is_known, is_queued;
};

struct solver {
	// The function's edges come first. They are followed by fake edges from `outside` to the
	// entry block, and from each exit block to `outside`. That virtual node stands for the
	// callers.
	VECTOR(struct ir_edge) edges;
	size_t outside;
	struct graph graph;
	struct node *nodes;
	bool *edge_is_known;
	size_t *queue, queue_start, queue_len; // a ring buffer that holds each block at most once
	struct solved_counts *counts;
};

static void solver_free(struct solver *solver)
{
	free(solver->edges.items);
	graph_free(&solver->graph);
	free(solver->nodes);
	free(solver->edge_is_known);
	free(solver->queue);
}

static void add_edge(struct solver *solver, size_t from, size_t to)
{
	solver->edges.items[solver->edges.len++] = (struct ir_edge){ from, to };
	solver->nodes[from].out.unknown++;
	solver->nodes[to].in.unknown++;
}

static bool solver_init(struct solver *solver, const struct counted_graph *graph)
{
	size_t outside = solver->outside = graph->block_count;

	if (!VECTOR_RESERVE(&solver->edges, graph->edges.len + outside + 1) ||
	    !(solver->nodes = mem_array(outside + 1, sizeof(*solver->nodes))))
		return false;
	FOR_EACH(edge, &graph->edges)
		add_edge(solver, edge->from, edge->to);
	add_edge(solver, outside, 0);
	for (size_t block = 0; block < outside; block++)
		if (!solver->nodes[block].out.unknown)
			add_edge(solver, block, outside);

	size_t len = solver->edges.len;
	solver->edge_is_known = mem_array(len, sizeof(bool));
	solver->queue = mem_array(outside, sizeof(size_t));
	solver->counts->blocks = mem_array(outside, sizeof(uint64_t));
	solver->counts->edges = mem_array(len, sizeof(uint64_t));
	return solver->edge_is_known && solver->queue && solver->counts->blocks &&
	       solver->counts->edges &&
	       graph_init(&solver->graph, outside + 1, solver->edges.items, len);
}

// `outside` is never queued. Flow need not be conserved there, because a call need not return.
static void enqueue(struct solver *solver, size_t block)
{
	if (block == solver->outside || solver->nodes[block].is_queued)
		return;
	solver->nodes[block].is_queued = true;
	solver->queue[(solver->queue_start + solver->queue_len++) % solver->outside] = block;
}

static void add_known(struct side *side, uint64_t count)
{
	side->known_sum = saturating_add(side->known_sum, count);
	side->unknown--;
}

static void set_edge(struct solver *solver, size_t index, uint64_t count)
{
	struct ir_edge edge = solver->edges.items[index];

	solver->counts->edges[index] = count;
	solver->edge_is_known[index] = true;
	add_known(&solver->nodes[edge.from].out, count);
	add_known(&solver->nodes[edge.to].in, count);
	enqueue(solver, edge.from);
	enqueue(solver, edge.to);
}

// If exactly one of the edges is unknown, it gets what the others leave of `total`.
static void finish_side(struct solver *solver, const struct side *side, struct graph_edges edges,
                        uint64_t total)
{
	if (side->unknown != 1)
		return;
	uint64_t rest = total - min_u64(total, side->known_sum);
	FOR_EACH(edge, &edges)
		if (!solver->edge_is_known[*edge])
			set_edge(solver, *edge, rest);
}

static void visit(struct solver *solver, size_t block)
{
	struct node *node = &solver->nodes[block];
	uint64_t *count = &solver->counts->blocks[block];

	if (!node->is_known) {
		if (node->out.unknown && node->in.unknown)
			return;
		*count = node->out.unknown ? node->in.known_sum : node->out.known_sum;
		node->is_known = true;
	}
	finish_side(solver, &node->out, graph_edges_at(&solver->graph.out, block), *count);
	finish_side(solver, &node->in, graph_edges_at(&solver->graph.in, block), *count);
}

static void propagate(struct solver *solver)
{
	while (solver->queue_len) {
		size_t block = solver->queue[solver->queue_start];
		solver->queue_start = (solver->queue_start + 1) % solver->outside;
		solver->queue_len--;
		solver->nodes[block].is_queued = false;
		visit(solver, block);
	}
}

// LLVM cannot place a counter on some edges that need one. Such an edge is assumed never to have
// been taken.
static void assume_untaken(struct solver *solver, size_t edge)
{
	if (solver->edge_is_known[edge])
		return;
	set_edge(solver, edge, 0);
	propagate(solver);
}

struct pgokit_error *counted_graph_solve(const struct counted_graph *graph, const uint64_t *values,
                                         struct solved_counts *out)
{
	AUTO(solver_free) struct solver solver = { .counts = out };

	if (!solver_init(&solver, graph))
		return error_no_memory();
	for (size_t block = graph->block_count; block-- > 0;)
		enqueue(&solver, block);
	for (size_t edge = 0; edge < graph->edges.len; edge++)
		if (graph->edges.items[edge].kind == IR_EDGE_SUSPEND)
			set_edge(&solver, edge, 0);
	for (size_t i = 0; i < graph->counters.len; i++) {
		size_t block = graph->counters.items[i];
		if (block == COUNTED_SELECT)
			continue;
		// Something in the function ran, so it was entered.
		out->blocks[block] = block == 0 ? max_u64(values[i], 1) : values[i];
		solver.nodes[block].is_known = true;
		visit(&solver, block);
	}
	propagate(&solver);

	for (size_t edge = graph->edges.len; edge-- > 0;)
		if (graph->edges.items[edge].kind == IR_EDGE_UNSPLITTABLE)
			assume_untaken(&solver, edge);
	for (size_t edge = solver.edges.len; edge-- > 0;)
		assume_untaken(&solver, edge);
	return NULL;
}

bool counted_graph_make(const struct ir_cfg *cfg, const struct ir_counter_layout *layout,
                        struct arena *arena, struct counted_graph *out)
{
	*out = (struct counted_graph){
		.block_count = cfg->blocks.len,
		.edges.items = arena_array(arena, cfg->edges.len, sizeof(*out->edges.items)),
		.counters.items = arena_array(arena, layout->counters.len, sizeof(uint32_t)),
	};
	if (!out->edges.items || !out->counters.items)
		return false;
	for (; out->edges.len < cfg->edges.len; out->edges.len++) {
		struct ir_edge edge = cfg->edges.items[out->edges.len];
		out->edges.items[out->edges.len] =
			(struct counted_edge){ (uint32_t)edge.from, (uint32_t)edge.to,
			                       ir_edge_kind(cfg, out->edges.len) };
	}
	FOR_EACH(counter, &layout->counters)
		out->counters.items[out->counters.len++] =
			counter->select ? COUNTED_SELECT
					: (uint32_t)ir_cfg_block_index(cfg, counter->block);
	return true;
}

struct pgokit_error *counter_solve(const struct ir_cfg *cfg, const struct ir_counter_layout *layout,
                                   const uint64_t *values, struct solved_counts *out)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct counted_graph graph;

	return counted_graph_make(cfg, layout, &arena, &graph)
	               ? counted_graph_solve(&graph, values, out)
	               : error_no_memory();
}

void solved_counts_free(struct solved_counts *counts)
{
	free(counts->blocks);
	free(counts->edges);
}
