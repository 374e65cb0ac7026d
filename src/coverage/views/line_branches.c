#include "coverage/views/line_branches.h"

struct lister {
	struct line_branches *out;
	enum branch_listing listing;
	size_t next_order;
	uint32_t times; // that the function at hand counts
	bool has_failed;
};

// llvm-cov tells places apart by their start alone.
static struct nested_place nest(const struct lister *lister, const struct nested_place *outer,
                                struct range range)
{
	if (lister->listing != LIST_MERGED)
		range.end = range.start;
	return (struct nested_place){ outer, range, outer ? outer->depth + 1 : 0 };
}

static const struct nested_place *keep_place(struct lister *lister, struct nested_place place)
{
	const struct nested_place *kept =
		arena_copy(&lister->out->places, &place, 1, sizeof(place));

	lister->has_failed |= !kept;
	return kept;
}

// `use` is NULL outside macros.
static void add_branch(struct lister *lister, const struct nested_place *use,
                       struct position outermost, const struct branch *branch)
{
	const size_t order = lister->next_order++;

	if (branch_is_constant(branch))
		return;
	struct line_branch listed = {
		.line = outermost.line,
		.branch = *branch,
		.outermost_start = position_key(outermost),
		.place = use && lister->listing != LIST_MERGED
		                 ? use
		                 : keep_place(lister, nest(lister, use, branch->range)),
		.order = order,
	};
	for (size_t outcome = 0; outcome < 2; outcome++)
		listed.branch.counts[outcome] =
			saturating_multiply(branch->counts[outcome], lister->times);
	lister->has_failed |= !VECTOR_PUSH(lister->out, listed);
}

static void add_macro(struct lister *lister, const struct covered_function *function,
                      const struct region *use, const struct nested_place *outer,
                      struct position outermost)
{
	const struct nested_place *place = keep_place(lister, nest(lister, outer, use->range));
	const struct region_slice regions = part_regions(function, use->expanded_part);
	const struct branch_slice branches = part_branches(function, use->expanded_part);

	FOR_EACH(region, &regions)
		if (region_is_expansion(region))
			add_macro(lister, function, region, place, outermost);
	FOR_EACH(branch, &branches)
		add_branch(lister, place, outermost, branch);
}

// Compares the chains from the outermost place inwards. A chain comes before those that extend it.
static int compare_places(const struct nested_place *a, const struct nested_place *b)
{
	int order = COMPARE(a->depth, b->depth);

	while (a->depth > b->depth)
		a = a->outer;
	while (b->depth > a->depth)
		b = b->outer;
	for (; a != b; a = a->outer, b = b->outer) {
		const int here = range_compare(a->range, b->range);
		order = here ? here : order;
	}
	return order;
}

static int compare_branches(const void *left, const void *right)
{
	const struct line_branch *a = left, *b = right;

	if (a->outermost_start != b->outermost_start)
		return COMPARE(a->outermost_start, b->outermost_start);
	const int order = compare_places(a->place, b->place);
	return order ? order : COMPARE(a->order, b->order);
}

static void add_up_instantiations(struct line_branches *list)
{
	size_t kept = 0;

	FOR_EACH(listed, list) {
		if (kept && compare_places(list->items[kept - 1].place, listed->place) == 0)
			branch_add(&list->items[kept - 1].branch, &listed->branch);
		else
			list->items[kept++] = *listed;
	}
	list->len = kept;
}

// Returns whether the function has anything to add.
static bool start_function(struct lister *lister, const struct covered_function *function)
{
	lister->times = lister->listing == LIST_EACH_INSTANTIATION ? !function->is_filtered_out
	                                                           : function->weight;
	return lister->times && function->parts[function->part_count].first_branch;
}

static void add_own_branches(struct lister *lister, const struct covered_function *function,
                             const struct source_file *file)
{
	for (uint32_t part = 0; part < function->part_count; part++) {
		if (function->parts[part].file != file ||
		    (lister->listing == LIST_MERGED && part != function->body))
			continue;
		const struct branch_slice branches = part_branches(function, part);
		FOR_EACH(branch, &branches)
			if (!branch_is_constant(branch))
				add_branch(lister, NULL, branch->range.start, branch);
	}
}

struct pgokit_error *line_branches_list(struct line_branches *out, const struct source_file *file,
                                        const struct view *view, enum branch_listing listing)
{
	struct lister lister = { .out = out, .listing = listing };

	out->len = 0;
	arena_reset(&out->places);
	FOR_EACH(function, &file->functions)
		if (start_function(&lister, *function))
			add_own_branches(&lister, *function, file);
	lister.next_order = 0; // as in llvm-cov, which numbers the branches of macros apart
	FOR_EACH(use, &view->expansions)
		if (start_function(&lister, use->function))
			add_macro(&lister, use->function, use->region, NULL,
			          use->region->range.start);
	if (lister.has_failed)
		return error_no_memory();
	mem_sort(out->items, out->len, sizeof(*out->items), compare_branches);
	if (listing != LIST_EACH_INSTANTIATION)
		add_up_instantiations(out);
	return NULL;
}

void line_branches_free(struct line_branches *branches)
{
	free(branches->items);
	arena_free(&branches->places);
}
