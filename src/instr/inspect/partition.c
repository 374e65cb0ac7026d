// Recursive balanced graph partitioning, from Dhulipala et al., "Compressing Graphs and Indexes
// with Recursive Graph Bisection". It follows LLVM's BalancedPartitioning, where an item is called
// a function node and a group a utility node.
//
// The items are split into two halves (bisection.h), and then each half is split in the same way.
#include "instr/inspect/partition.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/threads/pool.h"

enum {
	MAX_DEPTH = 18,
	// The ranges above this depth are a task each. One at this depth is a task with all its
	// parts.
	TASK_DEPTH = 6,
	ITEMS_PER_THREAD = 4096,
};

struct range {
	struct partition_item *items;
	size_t len;
};

struct worker {
	struct bisector *bisector;
	bool failed;
};

// A range is numbered like a node of a binary heap: the root is 1, and the halves of n are 2n and
// 2n + 1. That `path` gives the depth, and seeds the random numbers.
struct partitioner {
	struct range ranges[2 << TASK_DEPTH]; // by path
	unsigned depth;
	VECTOR(struct worker) workers;
};

static void partitioner_free(struct partitioner *p)
{
	FOR_EACH(worker, &p->workers)
		bisector_free(worker->bisector);
	free(p->workers.items);
}

// Leaves the halves empty if the range is in its final order.
static void split(struct worker *worker, struct range range, uint32_t path, struct range halves[2])
{
	struct bisection result = { 0 };

	if (range.len < 2 || path >> MAX_DEPTH)
		return;
	if (!bisect(worker->bisector, range.items, range.len, path, &result))
		worker->failed = true;
	halves[0] = (struct range){ range.items, result.left_len };
	halves[1] = (struct range){ range.items + result.left_len, result.right_len };
}

static void split_fully(struct worker *worker, struct range range, uint32_t path)
{
	struct range halves[2] = { 0 };

	split(worker, range, path, halves);
	for (uint32_t side = 0; side < 2; side++)
		if (halves[side].len)
			split_fully(worker, halves[side], 2 * path + side);
}

static void run_task(void *context, unsigned worker, size_t task)
{
	struct partitioner *p = context;
	uint32_t path = (UINT32_C(1) << p->depth) + (uint32_t)task;

	if (p->depth < TASK_DEPTH)
		split(&p->workers.items[worker], p->ranges[path], path,
		      p->ranges + 2 * (size_t)path);
	else
		split_fully(&p->workers.items[worker], p->ranges[path], path);
}

bool partition_order(struct partition_item *items, size_t len, size_t group_count, unsigned threads)
{
	AUTO(partitioner_free) struct partitioner p = { .ranges[1] = { items, len } };
	AUTO_FREE float *logarithms = bisection_logarithms(len);

	if (!logarithms || len > INT32_MAX || group_count > INT32_MAX)
		return false;
	threads = (unsigned)min_u64(threads, len / ITEMS_PER_THREAD + 1);
	while (p.workers.len < threads) {
		if (!VECTOR_PUSH(&p.workers, (struct worker){ 0 }))
			return false;
		struct worker *worker = &p.workers.items[p.workers.len - 1];
		if (!(worker->bisector = bisector_new(group_count, logarithms)))
			return false;
	}
	for (; p.depth <= TASK_DEPTH; p.depth++) {
		size_t tasks = (size_t)1 << p.depth;
		// Each worker keeps the memory for its largest range, so idle ones must stay idle.
		pool_run((unsigned)min_u64(threads, tasks), tasks, run_task, &p);
	}
	FOR_EACH(worker, &p.workers)
		if (worker->failed)
			return false;
	return true;
}
