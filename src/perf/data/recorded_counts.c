#include "perf/data/recorded_counts.h"

#include "base/numbers.h"

bool pair_counts_add(struct pair_counts *counts, uint64_t from, uint64_t to, uint64_t count)
{
	uint64_t key = from + to * 0x9e3779b1;
	struct table_search search = table_search(key);

	for (size_t i; table_next_index(&counts->index, &search, &i);) {
		struct pair_count *pair = &counts->items[i];
		if (pair->from == from && pair->to == to) {
			pair->count = saturating_add(pair->count, count);
			return true;
		}
	}
	return VECTOR_PUSH(counts, (struct pair_count){ from, to, count }) &&
	       table_add_index(&counts->index, key, counts->len - 1);
}

static int compare_pairs(const void *a, const void *b)
{
	const struct pair_count *x = a, *y = b;

	return x->from != y->from ? COMPARE(x->from, y->from) : COMPARE(x->to, y->to);
}

void pair_counts_finish(struct pair_counts *counts)
{
	table_clear(&counts->index);
	mem_sort(counts->items, counts->len, sizeof(*counts->items), compare_pairs);
}

void pair_counts_free(struct pair_counts *counts)
{
	free(counts->items);
	table_free(&counts->index);
	*counts = (struct pair_counts){ 0 };
}

void recorded_counts_finish(struct recorded_counts *recorded)
{
	pair_counts_finish(&recorded->hits);
	pair_counts_finish(&recorded->runs);
	pair_counts_finish(&recorded->branches);
	pair_counts_finish(&recorded->exits);
	pair_counts_finish(&recorded->starts);
}

void recorded_counts_free(struct recorded_counts *recorded)
{
	pair_counts_free(&recorded->hits);
	pair_counts_free(&recorded->runs);
	pair_counts_free(&recorded->branches);
	pair_counts_free(&recorded->exits);
	pair_counts_free(&recorded->starts);
}
