#include "coverage/load/decisions.h"

#include "coverage/load/diagram.h"

enum {
	// Clang 18 allows six, since its decisions take a bit for every mask.
	MAX_CONDITIONS_BY_MASK = 30
};

struct found_decision {
	const struct mapped_region *region;
	const struct mapped_region **conditions;
	uint32_t found_count;
	const struct mapped_region *last_condition; // in the order of the mapping
	struct diagram diagram;
};

struct decision_list {
	struct found_decision *items;
	size_t len, capacity;
};

struct search {
	const struct mapping *mapping;
	struct arena *scratch;
	struct decision_list open, complete;
	size_t unclaimed; // the conditions that no open decision has made room for
};

static void search_free(struct search *search)
{
	free(search->open.items);
	free(search->complete.items);
}

static bool open_decision(struct search *search, const struct mapped_region *region)
{
	struct found_decision decision = { .region = region, .last_condition = region };

	// One that can never be completed gets no room, so memory is bounded by the mapping's size.
	if (region->condition_count <= search->unclaimed) {
		search->unclaimed -= region->condition_count;
		decision.conditions = (const struct mapped_region **)arena_array(
			search->scratch, region->condition_count, sizeof(*decision.conditions));
		if (!decision.conditions)
			return false;
	}
	return VECTOR_PUSH(&search->open, decision);
}

static bool add_condition(struct search *search, const struct mapped_region *region)
{
	struct found_decision *decision =
		search->open.len ? &search->open.items[search->open.len - 1] : NULL;

	if (!decision || !decision->conditions)
		return true;
	decision->conditions[decision->found_count++] = region;
	if (region > decision->last_condition)
		decision->last_condition = region;
	if (decision->found_count < decision->region->condition_count)
		return true;
	search->open.len--;
	return VECTOR_PUSH(&search->complete, *decision);
}

// In the order of the preprocessed text, a condition belongs to the innermost open decision. The
// decoder has limited the depth of this recursion.
static bool search_part(struct search *search, uint32_t part)
{
	const struct mapped_part *span = &search->mapping->parts.items[part];

	for (uint32_t i = span->first; i < span->end; i++) {
		const struct mapped_region *region = &search->mapping->regions.items[i];
		if ((region->kind == REGION_EXPANSION &&
		     !search_part(search, region->expanded_part)) ||
		    (region->kind == REGION_DECISION && !open_decision(search, region)) ||
		    (region->kind == REGION_CONDITION && !add_condition(search, region)))
			return false;
	}
	return true;
}

// llvm-cov lists the first condition first, and the others in the order of the mapping.
static int compare_conditions(const void *left, const void *right)
{
	const struct mapped_region *a = *(const struct mapped_region *const *)left;
	const struct mapped_region *b = *(const struct mapped_region *const *)right;

	return !a->id != !b->id ? COMPARE(a->id, b->id) : COMPARE(a, b);
}

static int compare_decisions(const void *left, const void *right)
{
	return COMPARE(((const struct found_decision *)left)->last_condition,
	               ((const struct found_decision *)right)->last_condition);
}

static struct pgokit_error *find_decisions(struct search *search)
{
	const struct mapping *mapping = search->mapping;
	struct pgokit_error *err;

	search->unclaimed = mapping->regions.len;
	for (uint32_t part = 0; part < mapping->parts.len; part++)
		if (mapping->parts.items[part].parent == NO_PART && !search_part(search, part))
			return error_no_memory();
	mem_sort(search->complete.items, search->complete.len, sizeof(struct found_decision),
	         compare_decisions);
	FOR_EACH(decision, &search->complete) {
		mem_sort((void *)decision->conditions, decision->found_count,
		         sizeof(*decision->conditions), compare_conditions);
		if ((err = diagram_build(decision->conditions, decision->found_count,
		                         search->scratch, &decision->diagram)))
			return err;
	}
	return NULL;
}

// Returns how many bits a decision has, and sets `*first` to the first. A number that is larger
// than any bitmap means that the decision cannot have this layout.
static uint64_t locate_bits(const struct found_decision *decision, bool is_by_mask, uint64_t *first)
{
	const uint64_t position = decision->region->bitmap_position,
		       paths = decision->diagram.path_count;

	*first = is_by_mask ? position * 8 : position - min_u64(paths, position);
	if (is_by_mask)
		return decision->found_count > MAX_CONDITIONS_BY_MASK
		               ? UINT64_MAX
		               : UINT64_C(1) << decision->found_count;
	return paths > position ? UINT64_MAX : paths;
}

static bool fits_bitmap(const struct decision_list *decisions, bool is_by_mask,
                        uint64_t bitmap_bits)
{
	uint64_t first, total = 0;

	FOR_EACH(decision, decisions) {
		const uint64_t bits = locate_bits(decision, is_by_mask, &first);
		total = saturating_add(total, bits);
		if (saturating_add(first, bits) > bitmap_bits || total > bitmap_bits)
			return false;
	}
	return true;
}

// Clang 18 stores the byte at which a decision's bits start, and later releases the bit at which
// they end. The mapping has the same version for both. llvm-cov goes by the version of the indexed
// file, which depends on the tool that merged it, and so can read the wrong bits. But a function's
// positions nearly always fit only one layout, so here that version only settles a tie.
static bool decision_layout(const struct decision_input *input,
                            const struct decision_list *decisions, bool *is_by_mask)
{
	const uint64_t bits = input->counts->bitmap_bytes * UINT64_C(8);

	*is_by_mask = input->is_of_llvm_18;
	if (fits_bitmap(decisions, *is_by_mask, bits))
		return true;
	*is_by_mask = !*is_by_mask;
	return fits_bitmap(decisions, *is_by_mask, bits);
}

static bool describe(const struct found_decision *found, struct arena *arena, struct decision *out)
{
	*out = (struct decision){
		.range = found->region->range,
		.part = found->region->part,
		.condition_count = found->found_count,
		.conditions = arena_array(arena, found->found_count, sizeof(*out->conditions)),
	};
	for (size_t i = 0; out->conditions && i < found->found_count; i++) {
		const struct mapped_region *condition = found->conditions[i];
		out->conditions[i] = (struct condition){
			.start = condition->range.start,
			.is_folded = !condition->operands[0] || !condition->operands[1],
		};
	}
	return out->conditions;
}

struct pgokit_error *decisions_evaluate(const struct decision_input *input, struct arena *arena,
                                        struct covered_function *function, bool *is_whole)
{
	AUTO(search_free) struct search search = { .mapping = input->mapping,
		                                   .scratch = input->scratch };
	struct path_bits bits = { 0 };
	struct pgokit_error *err;

	if ((err = find_decisions(&search)))
		return err;
	const bool has_bits =
		input->counts && decision_layout(input, &search.complete, &bits.is_by_mask);
	*is_whole = !search.open.len && (has_bits || !input->counts);
	if (!(function->decisions =
	              arena_array(arena, search.complete.len, sizeof(struct decision))))
		return error_no_memory();
	FOR_EACH(found, &search.complete) {
		struct decision *decision = &function->decisions[function->decision_count++];
		if (!describe(found, arena, decision))
			return error_no_memory();
		if (!has_bits)
			continue;
		bits.bitmap = input->counts->bitmap;
		locate_bits(found, bits.is_by_mask, &bits.first);
		if ((err = diagram_read_vectors(&found->diagram, bits, input->scratch, arena,
		                                decision)))
			return err;
	}
	return NULL;
}
