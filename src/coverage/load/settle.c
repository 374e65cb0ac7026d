#include "coverage/load/settle.h"

enum {
	NAMED_BY_DEFAULT = 10
};

struct settling {
	const struct gathering *gathering;
	struct named_candidate *named;
	size_t count;
	const struct original *originals;
	VECTOR(size_t) troubled; // the candidates that a warning is about
	bool names_all;
	const struct warnings *warnings;
};

static const struct original *original_of(const struct settling *settling, size_t candidate)
{
	return &settling->originals[settling->named[candidate].original];
}

// A placeholder passes the profile's test if the profile has an idle record with its hash as well
// as the real one. It would then hide the real function's counts, by coming first.
static bool supersede_placeholders(const struct settling *settling)
{
	AUTO(table_free) struct table placeholders = { 0 };
	size_t found;

	for (size_t i = 0; i < settling->count; i++)
		if (original_of(settling, i)->is_placeholder &&
		    original_of(settling, i)->verdict == VERDICT_COUNTED &&
		    !table_add_index(&placeholders, settling->named[i].name_key, i))
			return false;
	for (size_t i = 0; i < settling->count; i++) {
		struct table_search search = table_search(settling->named[i].name_key);
		while (table_next_index(&placeholders, &search, &found))
			settling->named[found].is_superseded |=
				original_of(settling, i)->verdict == VERDICT_COUNTED &&
				original_of(settling, i)->has_run;
	}
	return true;
}

static uint64_t repeat_key(const void *address, size_t index)
{
	const struct settling *settling = address;

	return settling->named[index].name_key ^
	       settling->gathering->candidates.items[index].shape->files_key;
}

// Enters a counted candidate, unless an earlier one has its name and files.
static bool is_first(const struct settling *settling, struct index_table *seen, size_t candidate)
{
	const uint64_t key = repeat_key(settling, candidate);
	struct index_search search = index_table_search(seen, key);

	for (size_t earlier; index_table_next(seen, &search, &earlier);)
		if (repeat_key(settling, earlier) == key)
			return false;
	index_table_put(seen, search, candidate);
	return true;
}

static bool is_mismatched(const struct original *original)
{
	return original->verdict == VERDICT_MISMATCHED;
}

static bool has_no_regions(const struct original *original)
{
	return original->verdict == VERDICT_NO_REGIONS;
}

static bool has_negative(const struct original *original)
{
	return original->verdict == VERDICT_COUNTED && original->has_negative;
}

static bool lacks_decisions(const struct original *original)
{
	return original->verdict == VERDICT_COUNTED && original->lacks_decisions;
}

// `trouble` follows "3 functions have".
static struct pgokit_error *warn_of(const struct settling *settling,
                                    bool (*is_affected)(const struct original *),
                                    const char *trouble)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	size_t count = 0;

	FOR_EACH(troubled, &settling->troubled) {
		const size_t i = *troubled;
		const struct original *original = original_of(settling, i);
		if (!is_affected(original) || (++count > NAMED_BY_DEFAULT && !settling->names_all))
			continue;
		buffer_printf(&list, "\n  %.*s", STR_ARGS(settling->named[i].name));
		if (!has_no_regions(original))
			buffer_printf(&list, " at %s:%u", function_file(&original->function)->path,
			              function_start(&original->function).line);
		buffer_printf(&list, " in %s",
		              settling->gathering->candidates.items[i].origin->object);
	}
	if (count > NAMED_BY_DEFAULT && !settling->names_all)
		buffer_printf(&list, "\n  and %zu more, which --dump names",
		              count - NAMED_BY_DEFAULT);
	buffer_char(&list, '\0');
	if (count && !list.failed)
		warning(settling->warnings, "%zu %s %s:%s", count,
		        count == 1 ? "function has" : "functions have", trouble, list.data);
	return buffer_error(&list);
}

static struct pgokit_error *give_warnings(const struct settling *settling)
{
	struct pgokit_error *err;

	if ((err = warn_of(settling, is_mismatched,
	                   "mismatched data and no place in the output, as the profile is from "
	                   "other code of the same name")) ||
	    (err = warn_of(settling, has_no_regions,
	                   "no regions in the coverage mapping, and no place in the output")) ||
	    (err = warn_of(
		     settling, has_negative,
		     "negative counts, which show as 0; threads without -fprofile-update=atomic, "
		     "longjmp() and exit() cause those")))
		return err;
	return warn_of(
		settling, lacks_decisions,
		"incomplete MC/DC data, as the profile lacks a bitmap or the mapping a condition");
}

static void note_build_time(const struct covered_function *function, struct timespec built)
{
	for (uint32_t part = 0; built.tv_sec && part < function->part_count; part++) {
		struct timespec *oldest = &function->parts[part].file->built;
		if (!oldest->tv_sec || time_is_before(built, *oldest))
			*oldest = built;
	}
}

static bool keep_function(struct settling *settling, struct index_table *seen, size_t candidate,
                          struct coverage *coverage)
{
	const struct named_candidate *named = &settling->named[candidate];
	const struct original *original = original_of(settling, candidate);
	const bool is_counted = original->verdict == VERDICT_COUNTED;

	if (original->verdict == VERDICT_SUPERSEDED || named->is_superseded ||
	    (is_counted && !is_first(settling, seen, candidate)))
		return true;
	if ((!is_counted || original->has_negative || original->lacks_decisions) &&
	    !VECTOR_PUSH(&settling->troubled, candidate))
		return false;
	struct covered_function function = original->function;
	function.shown_name = function.name = named->name;
	function.twin_group = named->original;
	if (!is_counted)
		return has_no_regions(original) || VECTOR_PUSH(&coverage->mismatched, function);
	note_build_time(&function, settling->gathering->candidates.items[candidate].origin->built);
	return VECTOR_PUSH(&coverage->functions, function);
}

struct pgokit_error *settle_functions(const struct gathering *gathering,
                                      struct evaluation *evaluation, bool names_all,
                                      const struct warnings *warnings, struct coverage *coverage)
{
	struct settling settling = { .gathering = gathering,
		                     .named = evaluation->named,
		                     .count = gathering->candidates.len,
		                     .originals = evaluation->originals.items,
		                     .names_all = names_all,
		                     .warnings = warnings };
	AUTO(index_table_free) struct index_table seen = { 0 };
	bool has_memory = supersede_placeholders(&settling) &&
	                  VECTOR_RESERVE(&coverage->functions, settling.count) &&
	                  index_table_reserve(&seen, settling.count, &settling, 0, repeat_key);

	coverage->twin_group_count = evaluation->originals.len;
	for (size_t i = 0; has_memory && i < settling.count; i++)
		has_memory = keep_function(&settling, &seen, i, coverage);
	struct pgokit_error *err = has_memory ? give_warnings(&settling) : error_no_memory();
	free(settling.troubled.items);
	return err;
}
