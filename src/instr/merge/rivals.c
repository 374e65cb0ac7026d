#include "instr/merge/rivals.h"

#include <inttypes.h>

#include "base/numbers.h"

static int compare_rivals(const void *left, const void *right)
{
	const struct instr_entry *a = left, *b = right;

	if (a->is_pseudo != b->is_pseudo)
		return COMPARE(a->is_pseudo, b->is_pseudo);
	if (a->shape.counters != b->shape.counters)
		return COMPARE(b->shape.counters, a->shape.counters);
	if (a->shape.bitmap_bytes != b->shape.bitmap_bytes)
		return COMPARE(b->shape.bitmap_bytes, a->shape.bitmap_bytes);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		if (a->shape.sites[kind] != b->shape.sites[kind])
			return COMPARE(b->shape.sites[kind], a->shape.sites[kind]);
	return 0;
}

// Among mismatched entries, the one with the highest priority is kept. Measured counts rank by
// their total. A pseudo count ranks below them, unless they are all 0.
static unsigned __int128 priority(const struct instr_sums *sums, const struct instr_entry *entry)
{
	unsigned __int128 total = 0;

	if (entry->is_pseudo)
		return 1;
	for (size_t i = 0; i < entry->shape.counters; i++)
		total += sums->counters.items[entry->at.counters + i];
	return 2 * total;
}

static void warn_of_mismatch(const struct warnings *warnings, const struct instr_entry *kept,
                             const struct instr_entry *dropped)
{
	const struct instr_shape *a = &kept->shape, *b = &dropped->shape;
	const char *name = kept->name->text;

	if (kept->is_pseudo != dropped->is_pseudo)
		warning(warnings,
		        "%s: counts cannot be added to a pseudo count (counter mismatch); kept the "
		        "%s",
		        name, kept->is_pseudo ? "pseudo count, since they are all 0" : "counts");
	else if (a->counters != b->counters)
		warning(warnings,
		        "%s: function basic block count change detected (counter mismatch); "
		        "kept the records with %" PRIu32
		        " counters and left out those with %" PRIu32,
		        name, a->counters, b->counters);
	else if (a->bitmap_bytes != b->bitmap_bytes)
		warning(warnings,
		        "%s: function bitmap size change detected (bitmap size mismatch); kept the "
		        "records with %" PRIu32 " bytes and left out those with %" PRIu32,
		        name, a->bitmap_bytes, b->bitmap_bytes);
	else
		warning(warnings,
		        "%s: function value site count change detected (counter mismatch); "
		        "kept the records with %zu sites and left out those with %zu",
		        name, instr_shape_site_count(a), instr_shape_site_count(b));
}

struct instr_entry instr_choose_rival(struct instr_entry *rivals, size_t len,
                                      const struct instr_sums *sums,
                                      const struct warnings *warnings)
{
	const struct instr_entry *best = rivals;
	unsigned __int128 highest = 0;

	mem_sort(rivals, len, sizeof(*rivals), compare_rivals);
	for (size_t i = 0; i < len; i++) {
		unsigned __int128 found = priority(sums, &rivals[i]);
		if (found > highest) {
			best = &rivals[i];
			highest = found;
		}
	}
	for (size_t i = 0; i < len; i++)
		if (&rivals[i] != best)
			warn_of_mismatch(warnings, best, &rivals[i]);
	return *best;
}
