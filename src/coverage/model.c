#include "coverage/model.h"

#include "base/search.h"

static int compare_parts(const void *left, const void *right)
{
	const struct part_in_file *a = left, *b = right;

	return a->file != b->file ? COMPARE((uintptr_t)a->file, (uintptr_t)b->file)
	                          : COMPARE(a->index, b->index);
}

bool function_index_parts(struct covered_function *function, struct arena *arena)
{
	struct part_in_file *parts = arena_array(arena, function->part_count, sizeof(*parts));
	bool is_sorted = true;

	for (uint32_t i = 0; parts && i < function->part_count; i++) {
		parts[i] = (struct part_in_file){ function->parts[i].file, i };
		is_sorted &= !i || (uintptr_t)parts[i - 1].file <= (uintptr_t)parts[i].file;
	}
	if (!is_sorted)
		mem_sort(parts, function->part_count, sizeof(*parts), compare_parts);
	function->parts_by_file = parts;
	return parts;
}

struct part_list function_parts_in(const struct covered_function *function,
                                   const struct source_file *file)
{
	const struct part_in_file *parts = function->parts_by_file;
	const size_t first =
		LOWER_BOUND(parts, function->part_count, (uintptr_t)item->file < (uintptr_t)file);

	return (struct part_list){ parts + first,
		                   LOWER_BOUND(parts + first, function->part_count - first,
		                               item->file == file) };
}

uint32_t function_last_line(const struct covered_function *function)
{
	const struct region_slice regions = part_regions(function, function->body);
	uint64_t last = 0;

	FOR_EACH(region, &regions)
		last = max_u64(last, region->range.end.line);
	return (uint32_t)last;
}

size_t file_instantiations_end(const struct source_file *file, size_t first)
{
	const uint64_t start = position_key(file->definitions.items[first]->start);
	size_t end = first + 1;

	while (end < file->definitions.len &&
	       position_key(file->definitions.items[end]->start) == start)
		end++;
	return end;
}

struct tally decision_tally(const struct decision *decision)
{
	struct tally tally = { 0 };

	for (size_t i = 0; i < decision->condition_count; i++)
		if (!decision->conditions[i].is_folded)
			tally_count(&tally, decision->conditions[i].pair[false]);
	return tally;
}

void tallies_add(struct tallies *sum, const struct tallies *more)
{
	for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
		sum->of[metric].covered += more->of[metric].covered;
		sum->of[metric].total += more->of[metric].total;
	}
}

static int compare_indexes(const void *left, const void *right)
{
	return COMPARE((*(struct source_file *const *)left)->index,
	               (*(struct source_file *const *)right)->index);
}

bool source_files_sorted(const struct source_files *files, struct source_files *out)
{
	FOR_EACH(file, files)
		if (!VECTOR_PUSH(out, *file))
			return false;
	mem_sort((void *)out->items, out->len, sizeof(*out->items), compare_indexes);
	return true;
}

size_t common_folder_length(struct source_file *const *files, size_t count)
{
	const char *first = files[0]->path;
	size_t len = strlen(first);

	for (size_t i = 1; i < count; i++) {
		size_t same = 0;
		while (same < len && files[i]->path[same] == first[same])
			same++;
		len = same;
	}
	while (len && first[len - 1] != '/')
		len--;
	return len;
}

struct pgokit_error *coverage_index_functions(struct coverage *coverage)
{
	FOR_EACH(file, &coverage->files)
		(*file)->functions.len = 0;
	FOR_EACH(function, &coverage->functions) {
		for (uint32_t part = 0; part < function->part_count; part++) {
			struct function_list *list = &function->parts[part].file->functions;
			if ((!list->len || list->items[list->len - 1] != function) &&
			    !VECTOR_PUSH(list, function))
				return error_no_memory();
		}
	}
	return NULL;
}

void coverage_free(struct coverage *coverage)
{
	FOR_EACH(file, &coverage->files) {
		free((void *)(*file)->functions.items);
		free((void *)(*file)->definitions.items);
		free((void *)(*file)->weighted.items);
		free((*file)->excluded_lines.items);
	}
	free(coverage->functions.items);
	free((void *)coverage->files.items);
	free((void *)coverage->chosen.items);
	free(coverage->left_out.items);
	name_pool_free(&coverage->names);
	FOR_EACH(arena, &coverage->arenas)
		arena_free(arena);
	free(coverage->arenas.items);
}
