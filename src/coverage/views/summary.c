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
	struct pgokit_error *err;

	for (size_t i = first; i < end; i++) {
		const struct covered_function *function = file->definitions.items[i];
		if (function->is_filtered_out)
			continue;
		if ((err = summarize_function(function, scratch, &one)))
			return err;
		tally_count(&instantiations, function->count);
		for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
			best.of[metric].covered =
				max_u64(best.of[metric].covered, one.of[metric].covered);
			best.of[metric].total =
				max_u64(best.of[metric].total, one.of[metric].total);
		}
	}
	best.of[METRIC_INSTANTIATIONS] = instantiations;
	tallies_add(&file->tallies, &best);
	return NULL;
}

struct definition {
	uint64_t start;
	struct covered_function *function;
};

// The functions are in one array, so their addresses give the order of loading.
static int compare_definitions(const void *left, const void *right)
{
	const struct definition *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start)
	                            : COMPARE(a->function, b->function);
}

static bool list_definitions(struct source_file *file)
{
	AUTO_VECTOR(struct definition) sorted = { 0 };

	FOR_EACH(function, &file->functions)
		if (function_file(*function) == file &&
		    !VECTOR_PUSH(&sorted,
		                 (struct definition){ position_key(function_start(*function)),
		                                      *function }))
			return false;
	mem_sort(sorted.items, sorted.len, sizeof(*sorted.items), compare_definitions);
	FOR_EACH(definition, &sorted)
		if (!VECTOR_PUSH(&file->definitions, definition->function))
			return false;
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
	struct pgokit_error *err = list_definitions(file) ? NULL : error_no_memory();

	for (size_t first = 0, end; !err && first < file->definitions.len; first = end) {
		end = file_instantiations_end(file, first);
		err = add_instantiations(file, first, end, view);
	}
	return err || !job->coverage->merges_instantiations
	               ? err
	               : summarize_merged(job->coverage, file, view);
}

struct pgokit_error *coverage_summarize(struct coverage *coverage)
{
	AUTO(views_free) struct views views = { 0 };
	struct pgokit_error *err;

	if ((err = views_create(&views, coverage->threads)) ||
	    (err = write_in_order(
		     &(struct ordered_output){ .threads = coverage->threads,
	                                       .part_count = coverage->chosen.len,
	                                       .write_part = summarize_file,
	                                       .context = &(struct job){ coverage, views } })))
		return err;
	FOR_EACH(file, &coverage->chosen)
		tallies_add(&coverage->totals, &(*file)->tallies);
	return NULL;
}
