#include "coverage/views/view.h"

static void view_clear(struct view *view)
{
	view->branches.len = view->decisions.len = view->expansions.len = 0;
}

static bool add_branches(struct view *view, const struct covered_function *function, uint32_t part)
{
	const struct branch_slice branches = part_branches(function, part);

	FOR_EACH(branch, &branches)
		if (!VECTOR_PUSH(&view->branches, *branch))
			return false;
	return true;
}

static bool add_expansions(struct view *view, const struct covered_function *function,
                           uint32_t part)
{
	const struct region_slice regions = part_regions(function, part);

	if (function->part_count == 1)
		return true;
	FOR_EACH(region, &regions)
		if (region_is_expansion(region) &&
		    !VECTOR_PUSH(&view->expansions, (struct expansion){ function, region, part }))
			return false;
	return true;
}

static bool add_function(struct view *view, const struct covered_function *function,
                         const struct source_file *file)
{
	const struct part_list parts = function_parts_in(function, file);

	FOR_EACH(part, &parts)
		if (!add_branches(view, function, part->index))
			return false;
	for (size_t i = 0; i < function->decision_count; i++)
		if (function->parts[function->decisions[i].part].file == file &&
		    !VECTOR_PUSH(&view->decisions, &function->decisions[i]))
			return false;
	return function->file != file || add_expansions(view, function, function->body);
}

void branch_add(struct branch *sum, const struct branch *other)
{
	for (size_t outcome = 0; outcome < 2; outcome++) {
		sum->counts[outcome] = saturating_add(sum->counts[outcome], other->counts[outcome]);
		sum->is_folded[outcome] &= other->is_folded[outcome];
	}
}

void tally_branch(struct tally *tally, const struct branch *branch)
{
	for (size_t outcome = 0; outcome < 2; outcome++)
		if (!branch->is_folded[outcome])
			tally_count(tally, branch->counts[outcome]);
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	const int order = range_compare(a->range, b->range);

	return order                ? order
	       : a->part != b->part ? COMPARE(a->part, b->part)
	                            : COMPARE(a->is_condition, b->is_condition);
}

static void merge_branches(struct view *view)
{
	struct branch *branches = view->branches.items;
	size_t kept = 0;

	mem_sort(branches, view->branches.len, sizeof(*branches), compare_branches);
	FOR_EACH(branch, &view->branches) {
		if (kept && range_compare(branches[kept - 1].range, branch->range) == 0)
			branch_add(&branches[kept - 1], branch);
		else
			branches[kept++] = *branch;
	}
	view->branches.len = kept;
}

static struct pgokit_error *finish_segments(struct view *view, const struct source_file *file)
{
	return segment_builder_finish(&view->builder, &view->segments) &&
	                       segments_skip_lines(&view->segments, &file->excluded_lines)
	               ? NULL
	               : error_no_memory();
}

struct pgokit_error *view_file_segments(struct view *view, const struct source_file *file)
{
	for (size_t i = 0; i < file->weighted.len; i++) {
		const struct covered_function *function = file->weighted.items[i];
		function_list_prefetch(&file->weighted, i, false);
		if (i + 4 < file->weighted.len) {
			const struct covered_function *later = file->weighted.items[i + 4];
			__builtin_prefetch(later->parts_by_file);
			__builtin_prefetch(later->parts);
			__builtin_prefetch(later->regions);
		}
		const struct part_list parts = function_parts_in(function, file);
		FOR_EACH(part, &parts)
			if (!segment_builder_combine(&view->builder,
			                             part_regions(function, part->index),
			                             function->weight))
				return error_no_memory();
	}
	return finish_segments(view, file);
}

struct pgokit_error *view_file(struct view *view, const struct coverage *coverage,
                               const struct source_file *file)
{
	view_clear(view);
	FOR_EACH(function, &file->functions)
		if (!(*function)->is_filtered_out && !add_function(view, *function, file))
			return error_no_memory();
	if (coverage->merges_instantiations)
		merge_branches(view);
	return view_file_segments(view, file);
}

struct pgokit_error *view_part_segments(struct view *view, const struct covered_function *function,
                                        uint32_t part)
{
	if (!segment_builder_add(&view->builder, part_regions(function, part)))
		return error_no_memory();
	return finish_segments(view, function->parts[part].file);
}

struct pgokit_error *view_part(struct view *view, const struct covered_function *function,
                               uint32_t part)
{
	view_clear(view);
	if (!add_branches(view, function, part) || !add_expansions(view, function, part))
		return error_no_memory();
	for (size_t i = 0; part == function->body && i < function->decision_count; i++)
		if (function->decisions[i].part == part &&
		    !VECTOR_PUSH(&view->decisions, &function->decisions[i]))
			return error_no_memory();
	return view_part_segments(view, function, part);
}

void view_free(struct view *view)
{
	free(view->segments.items);
	free(view->branches.items);
	free((void *)view->decisions.items);
	free(view->expansions.items);
	segment_builder_free(&view->builder);
}

struct pgokit_error *views_create(struct views *views, unsigned count)
{
	if (!(views->items = mem_array(count, sizeof(*views->items))))
		return error_no_memory();
	views->len = count;
	return NULL;
}

void views_free(struct views *views)
{
	FOR_EACH(view, views)
		view_free(view);
	free(views->items);
}
