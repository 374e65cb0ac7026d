#include "instr/merge/sites.h"

#include "base/numbers.h"

enum {
	SMALL_SITE = 16 // is sorted by insertion
};

struct ranked_value {
	uint64_t count, tie_break, value;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_value *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count)
	                            : COMPARE(a->tie_break, b->tie_break);
}

static void sort_site(struct ranked_value *values, size_t len)
{
	if (len > SMALL_SITE) {
		mem_sort(values, len, sizeof(*values), compare_ranked);
		return;
	}
	for (size_t i = 1, to; i < len; i++) {
		struct ranked_value taken = values[i];
		for (to = i; to && compare_ranked(&values[to - 1], &taken) > 0; to--)
			values[to] = values[to - 1];
		values[to] = taken;
	}
}

// Lists the indexes of the sums by site, with a counting sort, and sets the length of each site.
static bool group_values(const struct instr_sums *sums, struct value_site *sites, uint32_t *grouped)
{
	AUTO_FREE uint32_t *next = mem_array(sums->visits.len, sizeof(*next));

	if (!next)
		return false;
	FOR_EACH(sum, &sums->values)
		next[sum->site]++;
	for (uint32_t site = 0, start = 0; site < sums->visits.len; site++) {
		sites[site].len = next[site];
		next[site] = start;
		start += (uint32_t)sites[site].len;
	}
	for (uint32_t i = 0; i < sums->values.len; i++)
		grouped[next[sums->values.items[i].site]++] = i;
	return true;
}

// Ties are broken as in LLVM, because the compiler promotes the value that comes first: they stay
// in file order if the record was seen only once, and are otherwise sorted by value.
struct value_site *instr_sums_take_sites(struct instr_sums *sums, struct arena *arena)
{
	AUTO_FREE uint32_t *grouped = mem_array(sums->values.len, sizeof(*grouped));
	struct value_site *sites = arena_array(arena, sums->visits.len, sizeof(*sites));
	struct site_value *values = arena_array(arena, sums->values.len, sizeof(*values));
	AUTO_VECTOR(struct ranked_value) ranked = { 0 };
	uint8_t visits = 0;

	if (!grouped || !sites || !values || !group_values(sums, sites, grouped))
		return NULL;
	for (size_t site = 0, done = 0; site < sums->visits.len; site++) {
		size_t len = sites[site].len;
		// Only a record's first site has a visit count. Its other sites inherit it.
		visits = sums->visits.items[site] ? sums->visits.items[site] : visits;
		if (!VECTOR_RESERVE(&ranked, len))
			return NULL;
		for (size_t i = 0; i < len; i++) {
			const struct value_sum *sum = &sums->values.items[grouped[done + i]];
			ranked.items[i] = (struct ranked_value){
				sum->count, visits == 1 ? sum->position : sum->value, sum->value
			};
		}
		sort_site(ranked.items, len);
		sites[site] = (struct value_site){ values + done,
			                           (size_t)min_u64(len, INSTR_MAX_SITE_VALUES) };
		for (size_t i = 0; i < len; i++)
			values[done + i] =
				(struct site_value){ ranked.items[i].value, ranked.items[i].count };
		done += len;
	}
	value_sums_free(&sums->values);
	return sites;
}
