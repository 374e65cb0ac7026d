#include "coverage/views/merged_summary.h"

#include "coverage/views/line_branches.h"

// The union of what several instantiations cover. A place is the hash of a range, and of the uses
// of macros that lead to it.
struct places {
	struct table all, covered;
	bool has_failed;
};

static void places_free(struct places *places)
{
	table_free(&places->all);
	table_free(&places->covered);
}

static void places_add(struct places *places, uint64_t place, bool is_covered)
{
	places->has_failed |= !table_include(&places->all, place) ||
	                      (is_covered && !table_include(&places->covered, place));
}

static uint64_t place_within(uint64_t outer, struct range range)
{
	return mix_u64(outer + range_hash(range));
}

static void add_regions(struct places *places, const struct covered_function *function,
                        uint32_t part, uint64_t use)
{
	const struct region_slice regions = part_regions(function, part);

	FOR_EACH(region, &regions) {
		if (region->kind == REGION_CODE && !region->is_excluded)
			places_add(places, place_within(use, region->range), region->count);
		else if (region_is_expansion(region))
			add_regions(places, function, region->expanded_part,
			            place_within(use, region->range));
	}
}

static void add_conditions(struct places *places, const struct covered_function *function)
{
	for (size_t i = 0; i < function->decision_count; i++) {
		const struct decision *decision = &function->decisions[i];
		for (uint32_t column = 0;
		     decision->part == function->body && column < decision->condition_count;
		     column++)
			if (!decision->conditions[column].is_folded)
				places_add(places, place_within(mix_u64(column), decision->range),
				           decision->conditions[column].pair[false]);
	}
}

struct pgokit_error *summarize_merged(struct source_file *file, struct view *scratch)
{
	AUTO(line_branches_free) struct line_branches branches = { 0 };
	AUTO(places_free) struct places regions = { 0 };
	AUTO(places_free) struct places conditions = { 0 };
	struct tally *tallies = file->tallies.of;
	struct pgokit_error *err;

	if ((err = view_file_segments(scratch, file)) ||
	    (err = line_branches_list(&branches, file, LIST_MERGED)))
		return err;
	FOR_EACH(function, &file->definitions) {
		if (!(*function)->weight)
			continue;
		add_regions(&regions, *function, (*function)->body, 0);
		add_conditions(&conditions, *function);
	}
	tallies[METRIC_LINES] = segments_tally_lines(&scratch->segments);
	tallies[METRIC_REGIONS] = (struct tally){ regions.covered.len, regions.all.len };
	tallies[METRIC_CONDITIONS] = (struct tally){ conditions.covered.len, conditions.all.len };
	tallies[METRIC_BRANCHES] = (struct tally){ 0 };
	FOR_EACH(listed, &branches)
		tally_branch(&tallies[METRIC_BRANCHES], &listed->branch);
	return regions.has_failed || conditions.has_failed ? error_no_memory() : NULL;
}
