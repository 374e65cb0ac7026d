#include "instr/value_sums.h"

#include "base/numbers.h"

enum {
	BATCH_SIZE = 64,
	SMALL_SITE = 32, // up to here, comparing all pairs beats sorting
	MAX_BATCH_SIZE = BATCH_SIZE + SMALL_SITE,
};

static uint64_t key_of(const struct value_sum *sum)
{
	return sum->value + ((uint64_t)sum->site << 16 | sum->rank) * 0xbf58476d1ce4e5b9;
}

static uint64_t key_at(const void *sums, size_t index)
{
	return key_of((const struct value_sum *)sums + index);
}

static bool is_same(const struct value_sum *a, const struct value_sum *b)
{
	return a->value == b->value && a->site == b->site && a->rank == b->rank;
}

static void add_one(struct value_sums *sums, const struct value_sum *added)
{
	struct index_search search = index_table_search(&sums->index, key_of(added));

	for (size_t index; index_table_next(&sums->index, &search, &index);) {
		struct value_sum *sum = &sums->items[index];
		if (is_same(sum, added)) {
			sum->count = saturating_add(sum->count, added->count);
			return;
		}
	}
	index_table_put(&sums->index, search, sums->len);
	sums->items[sums->len++] = *added;
}

// Takes at most MAX_BATCH_SIZE sums, for which there must be room.
static void add_several(struct value_sums *sums, const struct value_sum *added, size_t len)
{
	const struct index_table table = sums->index;
	struct index_search searches[MAX_BATCH_SIZE];
	struct value_sum *likely[MAX_BATCH_SIZE];
	size_t index;

	for (size_t i = 0; i < len; i++) {
		searches[i] = index_table_search(&table, key_of(&added[i]));
		__builtin_prefetch(&table.slots[searches[i].position]);
	}
	for (size_t i = 0; i < len; i++) {
		likely[i] =
			index_table_next(&table, &searches[i], &index) ? &sums->items[index] : NULL;
		__builtin_prefetch(likely[i]);
	}
	for (size_t i = 0; i < len; i++) {
		if (likely[i] && is_same(likely[i], &added[i]))
			likely[i]->count = saturating_add(likely[i]->count, added[i].count);
		else
			add_one(sums, &added[i]);
	}
}

static bool reserve(struct value_sums *sums, size_t extra)
{
	return VECTOR_RESERVE(sums, sums->len + extra) &&
	       index_table_reserve(&sums->index, sums->len + extra, sums->items, sums->len, key_at);
}

static bool outranks(const struct listed_value *a, const struct listed_value *b)
{
	return a->count != b->count ? a->count > b->count : a->position < b->position;
}

static int compare_repeats(const void *left, const void *right)
{
	const struct listed_value *a = left, *b = right;

	return a->value != b->value ? COMPARE(a->value, b->value) : outranks(b, a) - outranks(a, b);
}

static struct value_sum to_sum(const struct listed_value *listed, const uint32_t *places,
                               uint64_t weight)
{
	return (struct value_sum){ listed->value, saturating_multiply(listed->count, weight),
		                   places ? places[listed->site] : listed->site, 1,
		                   listed->position };
}

static bool add_large_site(struct value_sums *sums, const struct listed_value *site, size_t len,
                           const uint32_t *places, uint64_t weight)
{
	AUTO_FREE struct listed_value *sorted = mem_array(len, sizeof(*sorted));
	uint16_t rank = 0;

	if (!sorted || !reserve(sums, len))
		return false;
	memcpy(sorted, site, len * sizeof(*site));
	mem_sort(sorted, len, sizeof(*sorted), compare_repeats);
	for (size_t i = 0; i < len; i++) {
		struct value_sum sum = to_sum(&sorted[i], places, weight);
		bool is_repeat = i && sorted[i].value == sorted[i - 1].value &&
		                 site->kind != VALUE_MEMOP_SIZE;
		sum.rank = rank = is_repeat ? (uint16_t)(rank + 1) : 1;
		add_one(sums, &sum);
	}
	return true;
}

// Compares a value with the earlier ones of its site, which directly precede both `listed` and
// `sum`. For each repeat, it increases the rank of whichever of the two has the lower count.
static void rank_repeats(const struct listed_value *listed, struct value_sum *sum)
{
	for (ptrdiff_t back = -listed->position; back < 0; back++)
		if (listed[back].value == listed->value)
			(outranks(&listed[back], listed) ? sum : &sum[back])->rank++;
}

static bool starts_large_site(const struct listed_value *values, size_t len)
{
	return len > SMALL_SITE && values[SMALL_SITE].position == SMALL_SITE;
}

// Adds one batch of complete sites from the start of `values`, and stops before any large site.
// Returns the number of values added, which is 0 if the first site is large.
static size_t add_batch(struct value_sums *sums, const struct listed_value *values, size_t len,
                        const uint32_t *places, uint64_t weight)
{
	struct value_sum batch[MAX_BATCH_SIZE];
	size_t taken = 0;

	for (; taken < len; taken++) {
		const struct listed_value *listed = &values[taken];
		if ((taken >= BATCH_SIZE && !listed->position) ||
		    starts_large_site(listed, len - taken))
			break;
		batch[taken] = to_sum(listed, places, weight);
		if (listed->kind != VALUE_MEMOP_SIZE)
			rank_repeats(listed, &batch[taken]);
	}
	add_several(sums, batch, taken);
	return taken;
}

bool value_sums_add(struct value_sums *sums, const struct listed_value *values, size_t len,
                    const uint32_t *places, uint64_t weight)
{
	for (size_t taken; len; values += taken, len -= taken) {
		if (!reserve(sums, MAX_BATCH_SIZE))
			return false;
		if ((taken = add_batch(sums, values, len, places, weight)))
			continue;
		for (taken = 1; taken < len && values[taken].position;)
			taken++;
		if (!add_large_site(sums, values, taken, places, weight))
			return false;
	}
	return true;
}

bool value_sums_combine(struct value_sums *into, const struct value_sums *from)
{
	for (size_t done = 0; done < from->len; done += BATCH_SIZE) {
		if (!reserve(into, BATCH_SIZE))
			return false;
		add_several(into, from->items + done,
		            (size_t)min_u64(BATCH_SIZE, from->len - done));
	}
	return true;
}

void value_sums_free(struct value_sums *sums)
{
	free(sums->items);
	index_table_free(&sums->index);
	*sums = (struct value_sums){ 0 };
}
