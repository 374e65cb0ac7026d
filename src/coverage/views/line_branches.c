// The uses of macros, and the branches in them, form a tree of places in which the instantiations
// of a template meet. Walking that tree in the order of the source gives the list.

#include "coverage/views/line_branches.h"

struct found_branch {
	struct line_branch listed;
	size_t order;
	struct found_branch *next; // at the same place
};

struct place {
	struct place *outer, *first_inner, *next;
	struct range range;
	struct found_branch *branches;
};

struct lister {
	enum branch_listing listing;
	struct place root;
	struct table places;
	struct arena arena;
	size_t next_order;
	uint32_t times; // that the function at hand counts
	bool has_failed;
};

static void lister_free(struct lister *lister)
{
	table_free(&lister->places);
	arena_free(&lister->arena);
}

// When memory runs out, this sets `has_failed` and returns `outer`.
static struct place *find_place(struct lister *lister, struct place *outer, struct range range)
{
	struct place *place;

	// llvm-cov tells places apart by their start alone.
	if (lister->listing != LIST_MERGED)
		range.end = range.start;
	struct table_search search = table_search((uintptr_t)outer + range_hash(range));
	while ((place = table_next(&lister->places, &search)))
		if (place->outer == outer && range_compare(place->range, range) == 0)
			return place;
	if (!(place = arena_array(&lister->arena, 1, sizeof(*place))) ||
	    !table_add(&lister->places, search.key, place)) {
		lister->has_failed = true;
		return outer;
	}
	*place = (struct place){ .outer = outer, .next = outer->first_inner, .range = range };
	return outer->first_inner = place;
}

// `use` is the root outside macros.
static void add_branch(struct lister *lister, struct place *use, struct position at,
                       struct branch branch)
{
	const bool is_in_macro = use != &lister->root;
	const size_t order = lister->next_order++;

	if (branch_is_constant(&branch))
		return;
	struct place *place = is_in_macro && lister->listing != LIST_MERGED
	                              ? use
	                              : find_place(lister, use, branch.range);
	for (size_t outcome = 0; outcome < 2; outcome++)
		branch.counts[outcome] = saturating_multiply(branch.counts[outcome], lister->times);
	if (place->branches && lister->listing != LIST_EACH_INSTANTIATION) {
		branch_add(&place->branches->listed.branch, &branch);
		return;
	}
	struct found_branch *found = arena_array(&lister->arena, 1, sizeof(*found));
	lister->has_failed |= !found;
	if (found) {
		*found = (struct found_branch){ { at, is_in_macro, branch },
			                        order,
			                        place->branches };
		place->branches = found;
	}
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
	return range_compare((*(struct place *const *)left)->range,
	                     (*(struct place *const *)right)->range);
}

static int compare_branches(const void *left, const void *right)
{
	const struct found_branch *a = *(struct found_branch *const *)left,
				  *b = *(struct found_branch *const *)right;

	return a->order != b->order ? COMPARE(a->order, b->order)
	                            : COMPARE(a->listed.is_in_macro, b->listed.is_in_macro);
}

// Each level of the walk sorts its items at the top of one stack.
struct walk {
	VECTOR(const void *) stack;
	struct line_branches *out;
};

static bool list_place(struct walk *walk, const struct place *place)
{
	const size_t base = walk->stack.len;

	for (const struct found_branch *found = place->branches; found; found = found->next)
		if (!VECTOR_PUSH(&walk->stack, found))
			return false;
	if (walk->stack.len > base + 1)
		mem_sort((void *)(walk->stack.items + base), walk->stack.len - base, sizeof(void *),
		         compare_branches);
	for (size_t i = base; i < walk->stack.len; i++)
		if (!VECTOR_PUSH(walk->out,
		                 ((const struct found_branch *)walk->stack.items[i])->listed))
			return false;
	walk->stack.len = base;

	for (const struct place *inner = place->first_inner; inner; inner = inner->next)
		if (!VECTOR_PUSH(&walk->stack, inner))
			return false;
	const size_t end = walk->stack.len;
	if (end > base + 1)
		mem_sort((void *)(walk->stack.items + base), end - base, sizeof(void *),
		         compare_places);
	for (size_t i = base; i < end; i++)
		if (!list_place(walk, walk->stack.items[i]))
			return false;
	walk->stack.len = base;
	return true;
}

struct pgokit_error *line_branches_list(struct line_branches *out, const struct source_file *file,
                                        enum branch_listing listing)
{
	AUTO(lister_free) struct lister lister = { .listing = listing };
	const struct function_list *functions =
		listing == LIST_EACH_INSTANTIATION ? &file->functions : &file->weighted;
	struct walk walk = { .out = out };

	FOR_EACH(function, functions)
		if (start_function(&lister, *function))
			add_own_branches(&lister, *function, file);
	lister.next_order = 0; // as in llvm-cov, which numbers the branches of macros apart
	FOR_EACH(function, functions)
		if ((*function)->file == file && start_function(&lister, *function))
			add_macros(&lister, *function);
	out->len = 0;
	const bool is_listed = !lister.has_failed && list_place(&walk, &lister.root);
	free((void *)walk.stack.items);
	return is_listed ? NULL : error_no_memory();
}

void line_branches_free(struct line_branches *branches)
{
	free(branches->items);
}
