#include "unit.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "flow/circulation.h"
#include "flow/flow.h"

#define UNKNOWN ((struct flow_block){ 0 })
#define GRAPH(blocks, edges)                                                                       \
	((struct flow_graph){ blocks, ARRAY_LEN(blocks), edges, ARRAY_LEN(edges) })
#define assert_counts(actual, ...)                                                                 \
	assert_memory_equal(actual, ((uint64_t[]){ __VA_ARGS__ }),                                 \
	                    sizeof((uint64_t[]){ __VA_ARGS__ }))

static const struct flow_edge diamond[] = { { 0, 1, 0 }, { 0, 2, 0 }, { 1, 3, 0 }, { 2, 3, 0 } };
static const struct flow_edge loop[] = { { 0, 1, 0 }, { 1, 2, 0 }, { 1, 3, 0 }, { 2, 1, 0 } };

static uint32_t below(uint64_t *seed, uint64_t limit)
{
	*seed += 0x9e3779b97f4a7c15;
	return (uint32_t)(mix_u64(*seed) % limit);
}

static struct flow_counts infer_conserved(struct flow_graph graph)
{
	struct flow_counts counts;
	AUTO_FREE uint64_t *in = mem_array(graph.block_count, sizeof(*in));
	AUTO_FREE uint64_t *out = mem_array(graph.block_count, sizeof(*out));

	assert_ok(flow_infer(&graph, &counts));
	assert_false(counts.cut_short);
	for (size_t i = 0; i < graph.edge_count; i++) {
		in[graph.edges[i].to] += counts.edges[i];
		out[graph.edges[i].from] += counts.edges[i];
	}
	for (size_t i = 0; i < graph.block_count; i++) {
		assert_int_equal(counts.blocks[i], in[i] + counts.entries[i]);
		assert_int_equal(counts.blocks[i], out[i] + counts.exits[i]);
		assert_true(!counts.entries[i] || i == 0 || graph.blocks[i].is_entry);
	}
	return counts;
}

static void fills_in_a_missing_arm(void **state)
{
	(void)state;
	struct flow_block blocks[] = { flow_measured(100), flow_measured(30), UNKNOWN, UNKNOWN };
	AUTO(flow_counts_free) struct flow_counts counts = infer_conserved(GRAPH(blocks, diamond));

	assert_counts(counts.edges, 30, 70, 30, 70);
}

static void corrects_the_least_trusted_block(void **state)
{
	(void)state;
	struct flow_block blocks[] = { flow_measured(100), flow_measured(30), flow_measured(50),
		                       flow_measured(100) };

	blocks[1].raise_cost = 3;
	AUTO(flow_counts_free) struct flow_counts counts = infer_conserved(GRAPH(blocks, diamond));
	assert_counts(counts.blocks, 100, 50, 50, 100);
}

static void splits_unmeasured_arms_evenly(void **state)
{
	(void)state;
	struct flow_block blocks[] = { flow_measured(101), UNKNOWN, UNKNOWN, UNKNOWN };
	AUTO(flow_counts_free) struct flow_counts counts = infer_conserved(GRAPH(blocks, diamond));

	assert_counts(counts.blocks, 101, 51, 50, 101);
}

static void arms_share_a_correction(void **state)
{
	(void)state;
	struct flow_block blocks[] = { flow_measured(100), flow_measured(300), flow_measured(100),
		                       flow_measured(100) };

	blocks[0].raise_cost = 50;
	AUTO(flow_counts_free) struct flow_counts lowered = infer_conserved(GRAPH(blocks, diamond));
	assert_counts(lowered.blocks, 100, 75, 25, 100);
	blocks[1].count = 2;
	blocks[2].count = 8;
	AUTO(flow_counts_free) struct flow_counts raised = infer_conserved(GRAPH(blocks, diamond));
	assert_counts(raised.blocks, 100, 20, 80, 100);
}

static void avoids_a_costly_edge_unless_measured(void **state)
{
	(void)state;
	struct flow_block blocks[] = { flow_measured(100), UNKNOWN, UNKNOWN };
	struct flow_edge edges[] = { { 0, 1, 1 }, { 0, 2, 0 } };
	AUTO(flow_counts_free) struct flow_counts avoided = infer_conserved(GRAPH(blocks, edges));

	assert_counts(avoided.edges, 0, 100);
	blocks[1] = flow_measured(7);
	AUTO(flow_counts_free) struct flow_counts taken = infer_conserved(GRAPH(blocks, edges));
	assert_counts(taken.edges, 7, 93);
}

static void enters_a_loop_that_ran(void **state)
{
	(void)state;
	struct flow_block blocks[] = { flow_measured(0), UNKNOWN, flow_measured(500), UNKNOWN };
	AUTO(flow_counts_free) struct flow_counts counts = infer_conserved(GRAPH(blocks, loop));

	assert_counts(counts.blocks, 1, 501, 500, 1);
}

static void leaves_an_endless_loop_and_skips_dead_code(void **state)
{
	(void)state;
	struct flow_block blocks[] = { flow_measured(2), flow_measured(90), flow_measured(5) };
	struct flow_edge edges[] = { { 0, 1, 0 }, { 1, 1, 0 }, { 2, 1, 0 } };
	AUTO(flow_counts_free) struct flow_counts counts = infer_conserved(GRAPH(blocks, edges));

	assert_counts(counts.edges, 2, 88, 0);
	assert_counts(counts.exits, 0, 2, 0);
}

static void takes_the_largest_counts(void **state)
{
	(void)state;
	uint64_t half = UINT64_C(1) << 63, quarter = half / 2;
	struct flow_block blocks[] = { flow_measured(half), flow_measured(quarter), UNKNOWN,
		                       flow_measured(half) };
	AUTO(flow_counts_free) struct flow_counts counts = infer_conserved(GRAPH(blocks, diamond));

	assert_counts(counts.blocks, half, quarter, quarter, half);
}

static void checks_its_input(void **state)
{
	(void)state;
	struct flow_block blocks[] = { UNKNOWN };
	struct flow_counts counts;

	assert_error(flow_infer(&GRAPH(blocks, loop), &counts), "edge 0 names a block");
	assert_ok(flow_infer(&(struct flow_graph){ 0 }, &counts));
	flow_counts_free(&counts);
}

// A circulation is the cheapest exactly when no cycle of changes to it has a negative cost.
static bool has_negative_cycle(const struct flow_arc *arcs, size_t len, uint32_t vertices)
{
	int64_t distance[64] = { 0 };
	bool changed = true;

	for (uint32_t round = 0; changed && round <= vertices; round++) {
		changed = false;
		for (const struct flow_arc *arc = arcs; arc < arcs + len; arc++) {
			int64_t more = arc->flow < arc->target ? -arc->reward : arc->cost;
			int64_t less = arc->flow > arc->target ? -arc->cost : arc->reward;

			if (distance[arc->from] + more < distance[arc->to]) {
				distance[arc->to] = distance[arc->from] + more;
				changed = true;
			}
			if (arc->flow && distance[arc->to] + less < distance[arc->from]) {
				distance[arc->from] = distance[arc->to] + less;
				changed = true;
			}
		}
	}
	return changed;
}

static void random_circulations_are_cheapest(void **state)
{
	(void)state;
	for (uint64_t round = 0, seed = 1; round < 3000; round++) {
		uint32_t vertices = 2 + below(&seed, 60), len = vertices + below(&seed, 120);
		struct flow_arc arcs[200];
		int64_t balance[64] = { 0 };
		bool cut_short;

		for (uint32_t i = 0; i < len; i++) {
			bool spans = i + 1 < vertices;

			arcs[i].from = below(&seed, spans ? i + 1 : vertices);
			arcs[i].to = spans ? i + 1 : below(&seed, vertices);
			arcs[i].target = below(&seed, 2) ? below(&seed, round % 2 ? 4 : 1000) : 0;
			arcs[i].reward = (uint16_t)below(&seed, 20);
			arcs[i].cost = (uint16_t)below(&seed, 12);
			arcs[i].flow = 0;
		}
		assert_true(flow_circulate(arcs, len, vertices, &cut_short));
		for (uint32_t i = 0; i < len; i++) {
			assert_true(arcs[i].flow >= 0);
			balance[arcs[i].from] -= arcs[i].flow;
			balance[arcs[i].to] += arcs[i].flow;
		}
		assert_memory_equal(balance, (int64_t[64]){ 0 }, sizeof(balance));
		assert_false(has_negative_cycle(arcs, len, vertices));
	}
}

// Block i has edges 2i and 2i + 1, which mostly go a little forward. The last block has none.
// Counts are those of real walks, so they are consistent.
static struct flow_graph walked_graph(uint64_t *seed, uint32_t len, struct flow_block *blocks,
                                      struct flow_edge *edges)
{
	for (uint32_t i = 0; i < len; i++)
		blocks[i] = flow_measured(0);
	for (uint32_t i = 0; i + 1 < len; i++) {
		uint32_t reach = 1 + below(seed, 6);
		uint32_t other = below(seed, 5) ? (uint32_t)min_u64(i + reach, len - 1)
		                                : i - (uint32_t)min_u64(i, reach - 1);

		edges[2 * i] = (struct flow_edge){ i, i + 1, 0 };
		edges[2 * i + 1] = (struct flow_edge){ i, other, 0 };
	}
	for (uint32_t walks = 1 + below(seed, 40); walks--; blocks[len - 1].count++)
		for (uint32_t at = 0; at + 1 < len; at = edges[2 * at + below(seed, 2)].to)
			blocks[at].count++;
	return (struct flow_graph){ blocks, len, edges, 2 * ((size_t)len - 1) };
}

static void add_noise(uint64_t *seed, struct flow_block *blocks, uint32_t len)
{
	for (uint32_t i = 0; i < len; i++)
		blocks[i] = below(seed, 4) ? flow_measured(blocks[i].count * below(seed, 200))
		                           : UNKNOWN;
}

static void consistent_counts_are_kept(void **state)
{
	(void)state;
	for (uint64_t round = 0, seed = 2; round < 1000; round++) {
		struct flow_block blocks[50];
		struct flow_edge edges[100];
		struct flow_graph graph = walked_graph(&seed, 1 + below(&seed, 50), blocks, edges);

		for (size_t i = 1; i + 1 < graph.block_count; i++)
			if (round % 2 && !below(&seed, 3))
				blocks[i] = UNKNOWN;
		AUTO(flow_counts_free) struct flow_counts counts = infer_conserved(graph);
		// Block counts do not say whether a loop was entered, which may cost a unit each.
		uint64_t added = counts.entries[0] - blocks[graph.block_count - 1].count;
		for (size_t i = 0; i < graph.block_count; i++)
			if (blocks[i].lower_cost)
				assert_in_range(counts.blocks[i], blocks[i].count,
				                blocks[i].count + 2 * added);
	}
}

static void whatever_ran_is_reached_from_an_entry(void **state)
{
	(void)state;
	for (uint64_t round = 0, seed = 3; round < 3000; round++) {
		struct flow_block blocks[30];
		struct flow_edge edges[60];
		uint32_t len = 1 + below(&seed, 30), edge_count = below(&seed, 2 * (uint64_t)len);
		bool reached[30];

		for (uint32_t i = 0; i < len; i++) {
			blocks[i] = below(&seed, 2)
			                    ? flow_measured(below(&seed, 2) ? below(&seed, 99) : 0)
			                    : UNKNOWN;
			blocks[i].lower_cost += !below(&seed, 8);
			blocks[i].is_entry = !below(&seed, 20);
			blocks[i].is_exit = !below(&seed, 20);
		}
		for (uint32_t i = 0; i < edge_count; i++) {
			edges[i].from = below(&seed, len);
			edges[i].to = below(&seed, len);
			edges[i].cost = !below(&seed, 8);
		}
		AUTO(flow_counts_free) struct flow_counts counts =
			infer_conserved((struct flow_graph){ blocks, len, edges, edge_count });
		for (uint32_t i = 0; i < len; i++)
			reached[i] = counts.entries[i];
		for (uint32_t pass = 0; pass < len; pass++)
			for (uint32_t i = 0; i < edge_count; i++)
				reached[edges[i].to] |= reached[edges[i].from] && counts.edges[i];
		for (uint32_t i = 0; i < len; i++)
			assert_int_equal(reached[i], counts.blocks[i] != 0);
	}
}

static void a_huge_graph_is_solved_within_the_work_limit(void **state)
{
	(void)state;
	enum {
		LEN = 10000
	};
	uint64_t seed = 4;
	AUTO_FREE struct flow_block *blocks = mem_array(LEN, sizeof(*blocks));
	AUTO_FREE struct flow_edge *edges = mem_array(2 * LEN, sizeof(*edges));
	struct flow_graph graph = walked_graph(&seed, LEN, blocks, edges);
	uint64_t walks = blocks[LEN - 1].count;

	add_noise(&seed, blocks, LEN);
	AUTO(flow_counts_free) struct flow_counts counts = infer_conserved(graph);
	assert_in_range(counts.entries[0], 80 * walks, 160 * walks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fills_in_a_missing_arm),
		cmocka_unit_test(corrects_the_least_trusted_block),
		cmocka_unit_test(splits_unmeasured_arms_evenly),
		cmocka_unit_test(arms_share_a_correction),
		cmocka_unit_test(avoids_a_costly_edge_unless_measured),
		cmocka_unit_test(enters_a_loop_that_ran),
		cmocka_unit_test(leaves_an_endless_loop_and_skips_dead_code),
		cmocka_unit_test(takes_the_largest_counts),
		cmocka_unit_test(checks_its_input),
		cmocka_unit_test(random_circulations_are_cheapest),
		cmocka_unit_test(consistent_counts_are_kept),
		cmocka_unit_test(whatever_ran_is_reached_from_an_entry),
		cmocka_unit_test(a_huge_graph_is_solved_within_the_work_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
