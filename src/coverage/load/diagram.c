// Paths are numbered as in Ball and Larus's path profiling: each edge has an offset, and the
// offsets along a path add up to a number that no other path has. For `a && b`, the paths "a
// false", "b false" and "b true" get 0, 1 and 2.

#include "coverage/load/diagram.h"

struct final_edge {
	uint64_t width;
	size_t order;
	uint64_t *offset;
};

static int compare_final_edges(const void *left, const void *right)
{
	const struct final_edge *a = left, *b = right;

	return a->width != b->width ? COMPARE(b->width, a->width) : COMPARE(a->order, b->order);
}

static struct pgokit_error *place_nodes(const struct mapped_region *const *conditions,
                                        struct diagram *diagram)
{
	const uint32_t count = diagram->node_count;

	for (uint32_t id = 0; id < count; id++)
		diagram->nodes[id] = (struct diagram_node){ .column = count };
	for (uint32_t column = 0; column < count; column++) {
		const struct mapped_region *condition = conditions[column];
		if (condition->id >= count || diagram->nodes[condition->id].column != count)
			return error_new(ERROR_INVALID,
			                 "the conditions of a decision are numbered wrongly");
		struct diagram_node *node = &diagram->nodes[condition->id];
		node->column = column;
		for (size_t value = 0; value < 2; value++) {
			const uint16_t next = node->next_if[value] = condition->next_if[value];
			if (next != NO_CONDITION && next >= count)
				return error_new(ERROR_INVALID,
				                 "a condition leads to one that is missing");
			if (next != NO_CONDITION)
				diagram->nodes[next].waiting++;
		}
	}
	return NULL;
}

// This visits the nodes in topological order (Kahn's algorithm), and lists the edges to an outcome.
// It returns false if it cannot visit them all.
static bool number_inner_edges(struct diagram *diagram, uint32_t *queue, struct final_edge *finals,
                               size_t *final_count)
{
	size_t queued = 0;

	diagram->nodes[0].width = 1;
	if (!diagram->nodes[0].waiting)
		queue[queued++] = 0;
	for (size_t next = 0; next < queued; next++) {
		struct diagram_node *node = &diagram->nodes[queue[next]];
		for (size_t value = 0; value < 2; value++) {
			if (node->next_if[value] == NO_CONDITION) {
				finals[*final_count] =
					(struct final_edge){ node->width, *final_count,
					                     &node->offsets[value] };
				++*final_count;
				continue;
			}
			struct diagram_node *target = &diagram->nodes[node->next_if[value]];
			node->offsets[value] = target->width;
			target->width = saturating_add(target->width, node->width);
			if (!--target->waiting)
				queue[queued++] = node->next_if[value];
		}
	}
	return queued == diagram->node_count;
}

struct pgokit_error *diagram_build(const struct mapped_region *const *conditions, uint32_t count,
                                   struct arena *arena, struct diagram *out)
{
	uint32_t *queue = arena_array(arena, count, sizeof(*queue));
	struct final_edge *finals = arena_array(arena, count, 2 * sizeof(*finals));
	struct pgokit_error *err;
	size_t final_count = 0;

	*out = (struct diagram){ arena_array(arena, count, sizeof(*out->nodes)), count, 0 };
	if (!queue || !finals || !out->nodes)
		return error_no_memory();
	if ((err = place_nodes(conditions, out)))
		return err;
	if (!number_inner_edges(out, queue, finals, &final_count))
		return error_new(ERROR_INVALID,
		                 "the conditions of a decision form a cycle, or are not connected");
	mem_sort(finals, final_count, sizeof(*finals), compare_final_edges);
	for (size_t i = 0; i < final_count; i++) {
		*finals[i].offset = out->path_count;
		out->path_count = saturating_add(out->path_count, finals[i].width);
	}
	return NULL;
}

struct taken_path {
	bool outcome;
	uint64_t number;
	const uint8_t *values; // by column
};

struct taken_paths {
	struct taken_path *items;
	size_t len, capacity;
};

static int compare_paths(const void *left, const void *right)
{
	const struct taken_path *a = left, *b = right;

	return a->outcome != b->outcome ? COMPARE(a->outcome, b->outcome)
	                                : COMPARE(a->number, b->number);
}

struct step {
	uint16_t id;
	uint8_t next_value;
	uint64_t number, mask; // of the path so far
};

// Tries every path, depth first. There are no more of them than the bitmap has bits.
static struct pgokit_error *find_taken_paths(const struct diagram *diagram, struct path_bits bits,
                                             struct arena *scratch, struct taken_paths *out)
{
	const size_t count = diagram->node_count;
	struct step *steps = arena_array(scratch, count, sizeof(*steps));
	uint8_t *values = arena_array(scratch, count, 1);
	size_t depth = 1;

	if (!steps || !values)
		return error_no_memory();
	memset(values, CONDITION_NOT_EVALUATED, count);
	for (steps[0] = (struct step){ 0 }; depth;) {
		struct step *step = &steps[depth - 1];
		const struct diagram_node *node = &diagram->nodes[step->id];
		const uint8_t value = values[node->column] = step->next_value++;
		if (value == CONDITION_NOT_EVALUATED) {
			depth--;
			continue;
		}
		const struct step next = {
			node->next_if[value], CONDITION_FALSE, step->number + node->offsets[value],
			bits.is_by_mask ? step->mask | (uint64_t)value << step->id : 0
		};
		if (next.id != NO_CONDITION) {
			steps[depth++] = next;
			continue;
		}
		const uint64_t bit = bits.first + (bits.is_by_mask ? next.mask : next.number);
		if (!(bits.bitmap[bit / 8] >> bit % 8 & 1))
			continue;
		if (out->len == DECISION_MAX_VECTORS)
			return error_new(ERROR_INVALID,
			                 "more than %d test vectors of one decision ran",
			                 DECISION_MAX_VECTORS);
		const struct taken_path path = { value, next.number,
			                         arena_copy(scratch, values, count, 1) };
		if (!path.values || !VECTOR_PUSH(out, path))
			return error_no_memory();
	}
	return NULL;
}

// Returns the only condition that is true in one vector and false in the other, or else `count`.
static size_t only_difference(const uint8_t *a, const uint8_t *b, size_t count)
{
	size_t found = count;

	for (size_t i = 0; i < count; i++) {
		if (a[i] + b[i] != CONDITION_FALSE + CONDITION_TRUE)
			continue;
		if (found != count)
			return count;
		found = i;
	}
	return found;
}

// Of several pairs for a condition, this keeps the one that llvm-cov does.
static void find_pairs(struct decision *decision)
{
	const size_t count = decision->condition_count;
	size_t unpaired = count;

	for (uint32_t yes = decision->false_count; unpaired && yes < decision->vector_count;
	     yes++) {
		for (uint32_t no = 0; no < decision->false_count; no++) {
			const size_t column = only_difference(decision_vector(decision, yes),
			                                      decision_vector(decision, no), count);
			if (column == count || decision->conditions[column].pair[false])
				continue;
			decision->conditions[column].pair[false] = no + 1;
			decision->conditions[column].pair[true] = yes + 1;
			unpaired--;
		}
	}
}

struct pgokit_error *diagram_read_vectors(const struct diagram *diagram, struct path_bits bits,
                                          struct arena *scratch, struct arena *arena,
                                          struct decision *decision)
{
	AUTO_FREE struct taken_paths paths = { 0 };
	const size_t count = diagram->node_count;
	struct pgokit_error *err = find_taken_paths(diagram, bits, scratch, &paths);

	if (err)
		return err;
	if (!(decision->vectors = arena_array(arena, paths.len, count)))
		return error_no_memory();
	mem_sort(paths.items, paths.len, sizeof(*paths.items), compare_paths);
	FOR_EACH(path, &paths) {
		memcpy(decision->vectors + decision->vector_count++ * count, path->values, count);
		decision->false_count += !path->outcome;
	}
	find_pairs(decision);
	return NULL;
}
