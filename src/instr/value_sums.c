#include "instr/value_sums.h"

#include "base/numbers.h"

enum {
	BATCH_SIZE = 64,
	SMALL_SITE = 32, // up to here, comparing all pairs beats sorting
};

static size_t home(const struct value_sums *sums, const struct value_sum *key)
{
	uint64_t place = (uint64_t)key->site << 16 | key->rank;

	return table_home(key->value + place * 0xbf58476d1ce4e5b9) & (sums->capacity - 1);
}

static void add_at(struct value_sums *sums, size_t at, const struct value_sum *added)
{
	for (;; at = (at + 1) & (sums->capacity - 1)) {
		struct value_sum *slot = &sums->slots[at];
		if (slot->value == added->value && slot->site == added->site &&
		    slot->rank == added->rank) {
			slot->count = saturating_add(slot->count, added->count);
			return;
		}
		if (!slot->rank) {
			*slot = *added;
			sums->len++;
			return;
		}
	}
}

static void add_slots(struct value_sums *into, const struct value_sums *from)
{
	for (size_t i = 0; i < from->capacity; i++)
		if (from->slots[i].rank)
			add_at(into, home(into, &from->slots[i]), &from->slots[i]);
}

static bool reserve(struct value_sums *sums, size_t extra)
{
	struct value_sums grown = { .capacity = 256 };

	if (sums->len + extra <= sums->capacity / 2)
		return true;
	while (sums->len + extra > grown.capacity / 2)
		grown.capacity *= 2;
	if (!(grown.slots = mem_array(grown.capacity, sizeof(*grown.slots))))
		return false;
	add_slots(&grown, sums);
	free(sums->slots);
	*sums = grown;
	return true;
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
		add_at(sums, home(sums, &sum), &sum);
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
	struct value_sum batch[BATCH_SIZE + SMALL_SITE];
	size_t homes[BATCH_SIZE + SMALL_SITE], taken = 0;

	for (; taken < len; taken++) {
		const struct listed_value *listed = &values[taken];
		if ((taken >= BATCH_SIZE && !listed->position) ||
		    starts_large_site(listed, len - taken))
			break;
		batch[taken] = to_sum(listed, places, weight);
		if (listed->kind != VALUE_MEMOP_SIZE)
			rank_repeats(listed, &batch[taken]);
	}
	for (size_t i = 0; i < taken; i++) {
		homes[i] = home(sums, &batch[i]);
		__builtin_prefetch(&sums->slots[homes[i]]);
	}
	for (size_t i = 0; i < taken; i++)
		add_at(sums, homes[i], &batch[i]);
	return taken;
}

bool value_sums_add(struct value_sums *sums, const struct listed_value *values, size_t len,
                    const uint32_t *places, uint64_t weight)
{
	for (size_t taken; len; values += taken, len -= taken) {
		if (!reserve(sums, BATCH_SIZE + SMALL_SITE))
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
	if (!reserve(into, from->len))
		return false;
	add_slots(into, from);
	return true;
}

void value_sums_free(struct value_sums *sums)
{
	free(sums->slots);
	*sums = (struct value_sums){ 0 };
}
