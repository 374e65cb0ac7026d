#include "coverage/load/settle.h"

enum {
	NAMED_BY_DEFAULT = 10
};

struct settling {
	const struct gathering *gathering;
	struct evaluation *evaluations;
	struct coverage *coverage;
	bool names_all;
	const struct warnings *warnings;
};

// A placeholder passes the profile's test if the profile has an idle record with its hash as well
// as the real one. It would then hide the real function's counts, by coming first.
static bool supersede_placeholders(const struct settling *settling)
{
	const size_t count = settling->coverage->functions.len;
	AUTO(table_free) struct table placeholders = { 0 };
	struct evaluation *all = settling->evaluations;
	size_t found;

	for (size_t i = 0; i < count; i++)
		if (all[i].verdict == VERDICT_COUNTED && all[i].is_placeholder &&
		    !table_add_index(&placeholders, all[i].name_key, i))
			return false;
	for (size_t i = 0; i < count; i++) {
		struct table_search search = table_search(all[i].name_key);
		if (all[i].verdict != VERDICT_COUNTED || !all[i].has_run)
			continue;
		while (table_next_index(&placeholders, &search, &found))
			all[found].verdict = VERDICT_SUPERSEDED;
	}
	return true;
}

static uint64_t repeat_key(const void *address, size_t index)
{
	const struct settling *settling = address;

	return settling->evaluations[index].name_key ^
	       settling->gathering->candidates.items[index].shape->files_key;
}

static bool supersede_repeats(const struct settling *settling)
{
	const size_t count = settling->coverage->functions.len;
	AUTO(index_table_free) struct index_table seen = { 0 };

	if (!index_table_reserve(&seen, count, settling, 0, repeat_key))
		return false;
	for (size_t i = 0; i < count; i++) {
		enum verdict *verdict = &settling->evaluations[i].verdict;
		const uint64_t key = repeat_key(settling, i);
		struct index_search search = index_table_search(&seen, key);
		for (size_t earlier;
		     *verdict == VERDICT_COUNTED && index_table_next(&seen, &search, &earlier);)
			if (repeat_key(settling, earlier) == key)
				*verdict = VERDICT_SUPERSEDED;
		if (*verdict == VERDICT_COUNTED)
			index_table_put(&seen, search, i);
	}
	return true;
}

static bool is_mismatched(const struct evaluation *evaluation)
{
	return evaluation->verdict == VERDICT_MISMATCHED;
}

static bool has_no_regions(const struct evaluation *evaluation)
{
	return evaluation->verdict == VERDICT_NO_REGIONS;
}

static bool has_negative(const struct evaluation *evaluation)
{
	return evaluation->verdict == VERDICT_COUNTED && evaluation->has_negative;
}

static bool lacks_decisions(const struct evaluation *evaluation)
{
	return evaluation->verdict == VERDICT_COUNTED && evaluation->lacks_decisions;
}

// `trouble` follows "3 functions have".
static struct pgokit_error *warn_of(const struct settling *settling,
                                    bool (*is_affected)(const struct evaluation *),
                                    const char *trouble)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < settling->coverage->functions.len; i++) {
		const struct covered_function *function = &settling->coverage->functions.items[i];
		if (!is_affected(&settling->evaluations[i]) ||
		    (++count > NAMED_BY_DEFAULT && !settling->names_all))
			continue;
		buffer_printf(&list, "\n  %.*s", STR_ARGS(function->name));
		if (!has_no_regions(&settling->evaluations[i]))
			buffer_printf(&list, " at %s:%u", function_file(function)->path,
			              function_start(function).line);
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

struct pgokit_error *settle_functions(const struct gathering *gathering,
                                      struct evaluation *evaluations, bool names_all,
                                      const struct warnings *warnings, struct coverage *coverage)
{
	const struct settling settling = { gathering, evaluations, coverage, names_all, warnings };
	struct pgokit_error *err;
	size_t kept = 0;

	if (!supersede_placeholders(&settling) || !supersede_repeats(&settling))
		return error_no_memory();
	if ((err = give_warnings(&settling)))
		return err;
	for (size_t i = 0; i < coverage->functions.len; i++) {
		const struct covered_function *function = &coverage->functions.items[i];
		if (is_mismatched(&evaluations[i]) &&
		    !VECTOR_PUSH(&coverage->mismatched, *function))
			return error_no_memory();
		if (evaluations[i].verdict != VERDICT_COUNTED)
			continue;
		note_build_time(function, gathering->candidates.items[i].origin->built);
		coverage->functions.items[kept++] = *function;
	}
	coverage->functions.len = kept;
	return NULL;
}
