#include "coverage/views/summary.h"

#include "base/threads/ordered_output.h"
#include "coverage/views/merged_summary.h"

static void tally_branches_below(const struct covered_function *function, uint32_t part,
                                 struct tally *tally)
{
	const struct region_slice regions = part_regions(function, part);
	const struct branch_slice branches = part_branches(function, part);

	FOR_EACH(branch, &branches)
		tally_branch(tally, branch);
	FOR_EACH(region, &regions)
		if (region_is_expansion(region))
			tally_branches_below(function, region->expanded_part, tally);
}

struct pgokit_error *summarize_function(const struct covered_function *function,
                                        struct view *scratch, struct tallies *out)
{
	const struct function_part *end = &function->parts[function->part_count];
	const struct region_slice regions = { function->regions, end->first_region };
	struct pgokit_error *err = view_part_segments(scratch, function, function->body);

	if (err)
		return err;
	*out = (struct tallies){ .of[METRIC_LINES] = segments_tally_lines(&scratch->segments) };
	tally_count(&out->of[METRIC_FUNCTIONS], function->count);
	tally_count(&out->of[METRIC_INSTANTIATIONS], function->count);
	FOR_EACH(region, &regions)
		if (region->kind == REGION_CODE && !region->is_excluded)
			tally_count(&out->of[METRIC_REGIONS], region->count);
	if (end->first_branch)
		tally_branches_below(function, function->body, &out->of[METRIC_BRANCHES]);
	for (size_t i = 0; i < function->decision_count; i++) {
		if (function->decisions[i].part != function->body)
			continue;
		const struct tally conditions = decision_tally(&function->decisions[i]);
		out->of[METRIC_CONDITIONS].covered += conditions.covered;
		out->of[METRIC_CONDITIONS].total += conditions.total;
	}
	return NULL;
}

static struct pgokit_error *add_instantiations(struct source_file *file, size_t first, size_t end,
                                               struct view *scratch)
{
	struct tallies best = { 0 }, one;
	struct tally instantiations = { 0 };
	bool has_run = false;
	struct pgokit_error *err;

	for (size_t i = first; i < end; i++) {
		const struct covered_function *function = file->definitions.items[i];
		has_run |= function->count != 0;
		if (function->is_filtered_out)
			continue;
		tally_count(&instantiations, function->count);
		if (!function->weight)
			continue;
		if ((err = summarize_function(function, scratch, &one)))
			return err;
		for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
			best.of[metric].covered =
				max_u64(best.of[metric].covered, one.of[metric].covered);
			best.of[metric].total =
				max_u64(best.of[metric].total, one.of[metric].total);
		}
	}
	best.of[METRIC_INSTANTIATIONS] = instantiations;
	// A function ran if any instantiation did, even one that is filtered out.
	best.of[METRIC_FUNCTIONS].covered = has_run && instantiations.total;
	tallies_add(&file->tallies, &best);
	return NULL;
}

// The instantiations that start at one place.
struct bucket {
	uint64_t start;
	size_t size; // and then where the next of them goes
};

static int compare_buckets(const void *left, const void *right)
{
	return COMPARE((*(struct bucket *const *)left)->start,
	               (*(struct bucket *const *)right)->start);
}

// A bucket sort, since a header has few functions and many instantiations of each.
static bool list_definitions(struct source_file *file)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO(table_free) struct table by_start = { 0 };
	AUTO_VECTOR(struct bucket *) buckets = { 0 };

	FOR_EACH(function, &file->functions) {
		function_list_prefetch(&file->functions, (size_t)(function - file->functions.items),
		                       false);
		if ((*function)->weight && !VECTOR_PUSH(&file->weighted, *function))
			return false;
		if ((*function)->file != file)
			continue;
		const struct bucket empty = { position_key((*function)->start), 0 };
		struct bucket *bucket = table_get(&by_start, empty.start);
		if (!bucket &&
		    (!(bucket = arena_copy(&arena, &empty, 1, sizeof(empty))) ||
		     !table_add(&by_start, empty.start, bucket) || !VECTOR_PUSH(&buckets, bucket)))
			return false;
		bucket->size++;
	}
	mem_sort((void *)buckets.items, buckets.len, sizeof(*buckets.items), compare_buckets);
	size_t total = 0;
	FOR_EACH(bucket, &buckets) {
		total += (*bucket)->size;
		(*bucket)->size = total - (*bucket)->size;
	}
	if (!VECTOR_RESERVE(&file->definitions, total))
		return false;
	FOR_EACH(function, &file->functions) {
		if ((*function)->file != file)
			continue;
		struct bucket *bucket = table_get(&by_start, position_key((*function)->start));
		file->definitions.items[bucket->size++] = *function;
	}
	file->definitions.len = total;
	return true;
}

struct job {
	struct coverage *coverage;
	struct views views;
};

static struct pgokit_error *summarize_file(void *context, const struct output_part *task)
{
	const struct job *job = context;
	struct source_file *file = job->coverage->chosen.items[task->index];
	struct view *view = &job->views.items[task->worker];

	file->weighted.len = 0;
	file->tallies = (struct tallies){ 0 };
	struct pgokit_error *err = list_definitions(file) ? NULL : error_no_memory();

	for (size_t first = 0, end; !err && first < file->definitions.len; first = end) {
		end = file_instantiations_end(file, first);
		err = add_instantiations(file, first, end, view);
	}
	return err || !job->coverage->merges_instantiations ? err : summarize_merged(file, view);
}

static bool weigh_twins(struct coverage *coverage)
{
	AUTO_FREE struct covered_function **firsts =
		(struct covered_function **)mem_array(coverage->twin_group_count, sizeof(*firsts));

	if (!firsts)
		return false;
	FOR_EACH(function, &coverage->functions) {
		function->weight = 0;
		if (function->is_filtered_out)
			continue;
		if (!firsts[function->twin_group])
			firsts[function->twin_group] = function;
		firsts[function->twin_group]->weight++;
	}
	return true;
}

struct pgokit_error *coverage_summarize(struct coverage *coverage)
{
	AUTO(views_free) struct views views = { 0 };
	struct pgokit_error *err;

	if (!weigh_twins(coverage))
		return error_no_memory();
	if ((err = views_create(&views, coverage->threads)) ||
	    (err = write_in_order(
		     &(struct ordered_output){ .threads = coverage->threads,
	                                       .part_count = coverage->chosen.len,
	                                       .write_part = summarize_file,
	                                       .context = &(struct job){ coverage, views } })))
		return err;
	coverage->totals = (struct tallies){ 0 };
	FOR_EACH(file, &coverage->chosen)
		tallies_add(&coverage->totals, &(*file)->tallies);
	return NULL;
}
