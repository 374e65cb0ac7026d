#include "memprof/stacks.h"

int memprof_frame_compare(const struct memprof_frame *a, const struct memprof_frame *b)
{
	if (a->function != b->function)
		return COMPARE(a->function, b->function);
	if (a->line_offset != b->line_offset)
		return COMPARE(a->line_offset, b->line_offset);
	if (a->column != b->column)
		return COMPARE(a->column, b->column);
	return COMPARE(a->is_inline, b->is_inline);
}

static bool is_stack(const struct memprof_stack *node, uint32_t callers,
                     const struct memprof_frame *frame)
{
	return node->callers == callers && !memprof_frame_compare(&node->frame, frame);
}

// The new frames of a stack are added in a row, so most nodes come straight after their callers.
// Those are found by their place, which keeps them out of the index and saves its cache misses.
uint32_t memprof_stacks_push(struct memprof_stacks *stacks, uint32_t callers,
                             const struct memprof_frame *frame)
{
	size_t len = stacks->nodes.len, index;

	if (len >= INT32_MAX || !VECTOR_RESERVE(&stacks->nodes, len + 1))
		return 0;
	if (callers < len) {
		if (is_stack(memprof_stack(stacks, callers + 1), callers, frame))
			return callers + 1;
		uint64_t key = mix_u64(memprof_frame_hash(frame) + callers);
		struct table_search search = table_search(key);
		while (table_next_index(&stacks->index, &search, &index))
			if (is_stack(&stacks->nodes.items[index], callers, frame))
				return (uint32_t)index + 1;
		if (!table_add_index(&stacks->index, key, len))
			return 0;
	}
	uint32_t depth = callers ? memprof_stack(stacks, callers)->depth + 1 : 1;
	stacks->nodes.items[stacks->nodes.len++] = (struct memprof_stack){ *frame, callers, depth };
	return (uint32_t)len + 1;
}

uint32_t memprof_stacks_add(struct memprof_stacks *stacks, const struct memprof_frame *frames,
                            size_t len)
{
	uint32_t stack = 0;

	while (len--)
		if (!(stack = memprof_stacks_push(stacks, stack, &frames[len])))
			break;
	return stack;
}

uint32_t *memprof_stacks_import(struct memprof_stacks *stacks, const struct memprof_stacks *from)
{
	AUTO_FREE uint32_t *numbers = mem_array(from->nodes.len + 1, sizeof(*numbers));

	for (uint32_t old = 1; numbers && old <= from->nodes.len; old++) {
		const struct memprof_stack *node = memprof_stack(from, old);
		numbers[old] = memprof_stacks_push(stacks, numbers[node->callers], &node->frame);
		if (!numbers[old])
			return NULL;
	}
	return TAKE(numbers);
}

struct numbered_stack {
	struct memprof_stack node;
	uint32_t number;
};

static int compare_depths(const void *left, const void *right)
{
	const struct numbered_stack *a = left, *b = right;

	return COMPARE(a->node.depth, b->node.depth);
}

static int compare_contents(const void *left, const void *right)
{
	const struct numbered_stack *a = left, *b = right;

	if (a->node.callers != b->node.callers)
		return COMPARE(a->node.callers, b->node.callers);
	return memprof_frame_compare(&a->node.frame, &b->node.frame);
}

uint32_t *memprof_stacks_sort(struct memprof_stacks *stacks)
{
	size_t len = stacks->nodes.len;
	AUTO_FREE struct numbered_stack *order = mem_array(len, sizeof(*order));
	AUTO_FREE uint32_t *numbers = mem_array(len + 1, sizeof(*numbers));

	if (!order || !numbers)
		return NULL;
	for (uint32_t i = 0; i < len; i++)
		order[i] = (struct numbered_stack){ stacks->nodes.items[i], i + 1 };
	mem_sort(order, len, sizeof(*order), compare_depths);
	stacks->nodes.len = 0;
	table_clear(&stacks->index);

	// One depth at a time, so that the callers have their new numbers already.
	for (size_t first = 0, end = 0; first < len; first = end) {
		for (; end < len && order[end].node.depth == order[first].node.depth; end++)
			order[end].node.callers = numbers[order[end].node.callers];
		mem_sort(order + first, end - first, sizeof(*order), compare_contents);
		for (const struct numbered_stack *old = order + first; old < order + end; old++) {
			numbers[old->number] =
				memprof_stacks_push(stacks, old->node.callers, &old->node.frame);
			if (!numbers[old->number])
				return NULL;
		}
	}
	return TAKE(numbers);
}

void memprof_stacks_free(struct memprof_stacks *stacks)
{
	free(stacks->nodes.items);
	table_free(&stacks->index);
	*stacks = (struct memprof_stacks){ 0 };
}
