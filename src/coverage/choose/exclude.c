#include "coverage/choose/exclude.h"

#include "base/search.h"
#include "coverage/choose/markers.h"
#include "coverage/choose/rust_tests.h"

// What becomes of a part of a function. A macro inherits it from its use.
enum fate {
	FATE_KEPT,
	FATE_WITHOUT_BRANCHES,
	FATE_EXCLUDED,
};

struct exclusion {
	struct coverage *coverage;
	struct line_spans *branchless;        // by the index of the file
	const struct covered_function **done; // for each group of twins, the one that was cut down
	VECTOR(uint8_t) fates;                // of the parts of one function
};

static void exclusion_free(struct exclusion *exclusion)
{
	for (size_t i = 0; exclusion->branchless && i < exclusion->coverage->files.len; i++)
		free(exclusion->branchless[i].items);
	free(exclusion->branchless);
	free((void *)exclusion->done);
	free(exclusion->fates.items);
}

static int compare_spans(const void *left, const void *right)
{
	return COMPARE(((const struct line_span *)left)->first,
	               ((const struct line_span *)right)->first);
}

static void join_spans(struct line_spans *spans)
{
	size_t kept = 0;

	mem_sort(spans->items, spans->len, sizeof(*spans->items), compare_spans);
	FOR_EACH(span, spans) {
		if (!kept || span->first > spans->items[kept - 1].last + 1)
			spans->items[kept++] = *span;
		else if (span->last > spans->items[kept - 1].last)
			spans->items[kept - 1].last = span->last;
	}
	spans->len = kept;
}

static bool spans_hold(const struct line_spans *spans, uint32_t first, uint32_t last)
{
	const size_t found = LOWER_BOUND(spans->items, spans->len, item->last < last);

	return found < spans->len && spans->items[found].first <= first;
}

// A function's counts depend on the files of its macros, and a macro's on the files that use it.
static bool mark_needed_files(const struct coverage *coverage, bool *is_needed)
{
	AUTO_FREE bool *is_done = mem_array(coverage->twin_group_count, sizeof(*is_done));

	if (!is_done)
		return false;
	FOR_EACH(file, &coverage->chosen) {
		FOR_EACH(function, &(*file)->functions) {
			for (uint32_t part = 0;
			     !is_done[(*function)->twin_group] && part < (*function)->part_count;
			     part++)
				is_needed[(*function)->parts[part].file->index] = true;
			is_done[(*function)->twin_group] = true;
		}
	}
	FOR_EACH(function, &coverage->left_out)
		is_needed[function->file->index] = true;
	return true;
}

static struct pgokit_error *find_excluded_lines(struct exclusion *exclusion,
                                                struct exclusion_options options,
                                                const struct warnings *warnings)
{
	const struct coverage *coverage = exclusion->coverage;
	AUTO_FREE bool *is_needed = mem_array(coverage->files.len, sizeof(*is_needed));
	AUTO_FREE struct source_files rust_files = { 0 };
	AUTO(source_free) struct source source = { 0 };
	struct pgokit_error *err;

	if (!is_needed || !mark_needed_files(coverage, is_needed))
		return error_no_memory();
	for (size_t i = 0; i < coverage->files.len; i++) {
		struct source_file *file = coverage->files.items[i];
		const bool has_modules =
			options.skips_test_modules && text_ends_with(file->local_path, ".rs");
		if (!is_needed[i] || (!options.follows_markers && !has_modules))
			continue;
		if ((err = source_read(&source, file, warnings)) ||
		    (options.follows_markers &&
		     (err = find_marked_lines(&source, file->local_path, warnings,
		                              &file->excluded_lines, &exclusion->branchless[i]))))
			return err;
		if (has_modules && !VECTOR_PUSH(&rust_files, file))
			return error_no_memory();
	}
	if ((err = exclude_test_modules(&rust_files)))
		return err;
	FOR_EACH(file, &coverage->files) {
		join_spans(&(*file)->excluded_lines);
		join_spans(&exclusion->branchless[(*file)->index]);
	}
	return NULL;
}

// The fate of what starts on a line of a part.
static enum fate fate_at(const struct exclusion *exclusion, const struct covered_function *function,
                         uint32_t part, uint32_t line)
{
	const struct source_file *file = function->parts[part].file;
	const enum fate inherited = exclusion->fates.items[part];

	if (inherited == FATE_EXCLUDED || spans_hold(&file->excluded_lines, line, line))
		return FATE_EXCLUDED;
	return spans_hold(&exclusion->branchless[file->index], line, line) ? FATE_WITHOUT_BRANCHES
	                                                                   : inherited;
}

static void mark_regions(struct exclusion *exclusion, struct covered_function *function,
                         uint32_t part)
{
	const struct region_slice regions = part_regions(function, part);

	FOR_EACH(region, &regions) {
		const enum fate fate = fate_at(exclusion, function, part, region->range.start.line);
		// A function that stays keeps the region that has its count.
		region->is_excluded = fate == FATE_EXCLUDED &&
		                      (region != regions.items || part != function->body ||
		                       region->kind == REGION_EXPANSION);
		if (region->kind == REGION_EXPANSION) {
			exclusion->fates.items[region->expanded_part] = (uint8_t)fate;
			mark_regions(exclusion, function, region->expanded_part);
		}
	}
}

static void remove_excluded(const struct exclusion *exclusion, struct covered_function *function)
{
	uint32_t region_count = 0, branch_count = 0, decision_count = 0;

	for (uint32_t part = 0; part < function->part_count; part++) {
		const struct region_slice regions = part_regions(function, part);
		const struct branch_slice branches = part_branches(function, part);
		function->parts[part].first_region = region_count;
		function->parts[part].first_branch = branch_count;
		FOR_EACH(region, &regions)
			if (exclusion->fates.items[part] != FATE_EXCLUDED)
				function->regions[region_count++] = *region;
		FOR_EACH(branch, &branches)
			if (fate_at(exclusion, function, part, branch->range.start.line) ==
			    FATE_KEPT)
				function->branches[branch_count++] = *branch;
	}
	function->parts[function->part_count] =
		(struct function_part){ NULL, region_count, branch_count };
	for (uint32_t i = 0; i < function->decision_count; i++) {
		const struct decision *decision = &function->decisions[i];
		if (fate_at(exclusion, function, decision->part, decision->range.start.line) ==
		    FATE_KEPT)
			function->decisions[decision_count++] = *decision;
	}
	function->decision_count = decision_count;
}

static void drop_empty_files(struct source_files *files)
{
	size_t kept = 0;

	FOR_EACH(file, files)
		if ((*file)->functions.len)
			files->items[kept++] = *file;
	files->len = kept;
}

// Twins share their arrays, so those are changed only once.
static bool cut_down(struct exclusion *exclusion, struct covered_function *function)
{
	const struct covered_function **twin = &exclusion->done[function->twin_group];

	if (*twin) {
		function->decision_count = (*twin)->decision_count;
		return true;
	}
	if (!VECTOR_RESERVE(&exclusion->fates, function->part_count))
		return false;
	memset(exclusion->fates.items, FATE_KEPT, function->part_count);
	mark_regions(exclusion, function, function->body);
	remove_excluded(exclusion, function);
	*twin = function;
	return true;
}

static bool is_wholly_excluded(const struct covered_function *function)
{
	return spans_hold(&function->file->excluded_lines, function->start.line,
	                  function_last_line(function));
}

struct pgokit_error *coverage_exclude(struct coverage *coverage, struct exclusion_options options,
                                      const struct warnings *warnings)
{
	AUTO(exclusion_free) struct exclusion exclusion = { .coverage = coverage };
	struct pgokit_error *err;
	size_t kept = 0;

	if (!options.follows_markers && !options.skips_test_modules)
		return NULL;
	exclusion.branchless = mem_array(coverage->files.len, sizeof(*exclusion.branchless));
	exclusion.done = (const struct covered_function **)mem_array(coverage->twin_group_count,
	                                                             sizeof(*exclusion.done));
	if (!exclusion.branchless || !exclusion.done)
		return error_no_memory();
	if ((err = find_excluded_lines(&exclusion, options, warnings)))
		return err;
	FOR_EACH(function, &coverage->functions) {
		if (is_wholly_excluded(function))
			continue;
		coverage->functions.items[kept] = *function;
		if (!cut_down(&exclusion, &coverage->functions.items[kept++]))
			return error_no_memory();
	}
	coverage->functions.len = kept;
	kept = 0;
	FOR_EACH(function, &coverage->left_out)
		if (!is_wholly_excluded(function))
			coverage->left_out.items[kept++] = *function;
	coverage->left_out.len = kept;
	if ((err = coverage_index_functions(coverage)))
		return err;
	drop_empty_files(&coverage->chosen);
	return NULL;
}
