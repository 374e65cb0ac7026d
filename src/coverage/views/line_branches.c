#include "coverage/views/line_branches.h"

// The use of a macro, or the place of a branch, within the uses that lead to it. Places form a
// tree, in which the instantiations of a template meet.
struct place {
	struct place *outer;
	struct range range;
	size_t first_inner; // 1 more than the index of its first child in the sorted list, or 0
	size_t listed;      // 1 more than the index of the branch that adds up those here, or 0
	size_t rank;        // in a depth-first walk of the tree
};

struct found_branch {
	struct line_branch listed;
	const struct place *place;
	size_t order;
};

struct lister {
	enum branch_listing listing;
	VECTOR(struct found_branch) found;
	struct place root;
	VECTOR(struct place *) places;
	struct table places_by_key;
	struct arena arena;
	size_t next_order;
	uint32_t times; // that the function at hand counts
	bool has_failed;
};

static void lister_free(struct lister *lister)
{
	free(lister->found.items);
	free((void *)lister->places.items);
	table_free(&lister->places_by_key);
	arena_free(&lister->arena);
}

// When memory runs out, this sets `has_failed` and returns `outer`.
static struct place *find_place(struct lister *lister, struct place *outer, struct range range)
{
	struct place *place;

	// llvm-cov tells places apart by their start alone.
	if (lister->listing != LIST_MERGED)
		range.end = range.start;
	struct table_search search = table_search(mix_u64((uintptr_t)outer) + range_hash(range));
	while ((place = table_next(&lister->places_by_key, &search)))
		if (place->outer == outer && range_compare(place->range, range) == 0)
			return place;
	place = arena_copy(&lister->arena, &(struct place){ .outer = outer, .range = range }, 1,
	                   sizeof(*place));
	if (place && table_add(&lister->places_by_key, search.key, place) &&
	    VECTOR_PUSH(&lister->places, place))
		return place;
	lister->has_failed = true;
	return outer;
}

// `use` is the root outside macros.
static void add_branch(struct lister *lister, struct place *use, struct position at,
                       struct branch branch)
{
	const size_t order = lister->next_order++;

	if (branch_is_constant(&branch))
		return;
	struct place *place = use != &lister->root && lister->listing != LIST_MERGED
	                              ? use
	                              : find_place(lister, use, branch.range);
	for (size_t outcome = 0; outcome < 2; outcome++)
		branch.counts[outcome] = saturating_multiply(branch.counts[outcome], lister->times);
	if (place->listed)
		branch_add(&lister->found.items[place->listed - 1].listed.branch, &branch);
	else if (!VECTOR_PUSH(&lister->found,
	                      (struct found_branch){
				      { at, use != &lister->root, branch }, place, order }))
		lister->has_failed = true;
	else if (lister->listing != LIST_EACH_INSTANTIATION)
		place->listed = lister->found.len;
}

// The use of a macro, on the stack of add_macro(). Most have no branches, and never get a place.
struct macro_use {
	struct macro_use *outer;
	struct range range;
	struct place *place;
};

static struct place *place_of(struct lister *lister, struct macro_use *use)
{
	if (use && !use->place)
		use->place = find_place(lister, place_of(lister, use->outer), use->range);
	return use ? use->place : &lister->root;
}

static void add_macro(struct lister *lister, const struct covered_function *function,
                      const struct region *expansion, struct macro_use *outer, struct position at)
{
	const struct region_slice regions = part_regions(function, expansion->expanded_part);
	const struct branch_slice branches = part_branches(function, expansion->expanded_part);
	struct macro_use use = { outer, expansion->range, NULL };

	FOR_EACH(region, &regions)
		if (region_is_expansion(region))
			add_macro(lister, function, region, &use, at);
	FOR_EACH(branch, &branches)
		add_branch(lister, place_of(lister, &use), at, *branch);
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
	const struct part_list parts = function_parts_in(function, file);

	FOR_EACH(part, &parts) {
		const struct branch_slice branches = part_branches(function, part->index);
		FOR_EACH(branch, &branches)
			if (!branch_is_constant(branch) &&
			    (lister->listing != LIST_MERGED || part->index == function->body))
				add_branch(lister, &lister->root, branch->range.start, *branch);
	}
}

static void add_macros(struct lister *lister, const struct covered_function *function)
{
	const struct region_slice regions = part_regions(function, function->body);

	FOR_EACH(region, &regions)
		if (region_is_expansion(region))
			add_macro(lister, function, region, NULL, region->range.start);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = *(struct place *const *)left, *b = *(struct place *const *)right;

	return a->outer != b->outer ? COMPARE((uintptr_t)a->outer, (uintptr_t)b->outer)
	                            : range_compare(a->range, b->range);
}

static void rank_from(const struct lister *lister, struct place *place, size_t *next_rank)
{
	place->rank = (*next_rank)++;
	for (size_t i = place->first_inner - 1;
	     i < lister->places.len && lister->places.items[i]->outer == place; i++)
		rank_from(lister, lister->places.items[i], next_rank);
}

static int compare_branches(const void *left, const void *right)
{
	const struct found_branch *a = left, *b = right;

	return a->place != b->place ? COMPARE(a->place->rank, b->place->rank)
	                            : COMPARE(a->order, b->order);
}

static void sort_branches(struct lister *lister)
{
	mem_sort((void *)lister->places.items, lister->places.len, sizeof(*lister->places.items),
	         compare_places);
	for (size_t i = lister->places.len; i; i--)
		lister->places.items[i - 1]->outer->first_inner = i;
	rank_from(lister, &lister->root, &(size_t){ 0 });
	mem_sort(lister->found.items, lister->found.len, sizeof(*lister->found.items),
	         compare_branches);
}

struct pgokit_error *line_branches_list(struct line_branches *out, const struct source_file *file,
                                        enum branch_listing listing)
{
	AUTO(lister_free) struct lister lister = { .listing = listing };
	const struct function_list *functions =
		listing == LIST_EACH_INSTANTIATION ? &file->functions : &file->weighted;

	FOR_EACH(function, functions)
		if (start_function(&lister, *function))
			add_own_branches(&lister, *function, file);
	lister.next_order = 0; // as in llvm-cov, which numbers the branches of macros apart
	FOR_EACH(function, functions)
		if (function_file(*function) == file && start_function(&lister, *function))
			add_macros(&lister, *function);
	if (lister.has_failed || !VECTOR_RESERVE(out, lister.found.len))
		return error_no_memory();
	sort_branches(&lister);
	for (out->len = 0; out->len < lister.found.len; out->len++)
		out->items[out->len] = lister.found.items[out->len].listed;
	return NULL;
}

void line_branches_free(struct line_branches *branches)
{
	free(branches->items);
}
