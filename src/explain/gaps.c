// Lists the source files that have functions without a profile.
#include "explain/judge.h"
#include "explain/linked_units.h"

// Whether the profile has records for functions that never ran. Sample profiles, and counters
// merged with --sparse, omit them. A missing function then means nothing, and only a file with no
// profiled function at all is reported.
static bool lists_idle_functions(const struct instr_profile *counters)
{
	for (size_t i = 0; counters && i < counters->records.len; i++)
		if (!instr_record_max(&counters->records.items[i]))
			return true;
	return false;
}

static int compare_gaps(const void *left, const void *right)
{
	const struct gap *a = left, *b = right;

	return a->unprofiled != b->unprofiled ? COMPARE(b->unprofiled, a->unprofiled)
	                                      : str_compare(a->file, b->file);
}

// Counts a function of the file, and returns the file's gap. NULL when memory runs out.
static struct gap *count_in(struct findings *findings, struct table *by_file, struct str file)
{
	size_t index = findings->gaps.len;

	if (!table_get_index(by_file, str_hash(file), &index) &&
	    (!table_add_index(by_file, str_hash(file), index) ||
	     !VECTOR_PUSH(&findings->gaps, (struct gap){ .file = file })))
		return NULL;
	findings->gaps.items[index].functions++;
	return &findings->gaps.items[index];
}

// `is_linked` has a flag for each unit, or is NULL.
static bool count_functions(struct findings *findings, const bool *is_linked)
{
	AUTO(table_free) struct table by_file = { 0 };
	const struct code *code = findings->code;
	struct gap *gap;

	FOR_EACH(function, &code->functions) {
		const struct code_unit *unit = code_unit_of(code, function);
		if (function->is_shared || function->is_exempt || unit->is_foreign ||
		    findings_refusal(findings, function))
			continue;
		if (!(gap = count_in(findings, &by_file,
		                     unit->is_binary ? function->file : unit->path)))
			return false;
		gap->is_linked |= is_linked && is_linked[function->unit];
		gap->unprofiled += !findings_subject_of(findings, function) &&
		                   !table_has(&findings->listed_symbols, name_hash(function->name));
	}
	FOR_EACH(file, &code->uninstrumented) {
		if (!(gap = count_in(findings, &by_file, *file)))
			return false;
		gap->unprofiled++;
		gap->is_uninstrumented = true;
	}
	return true;
}

static bool add_notes(struct findings *findings)
{
	size_t uninstrumented = findings->code->uninstrumented.len;
	size_t unsampled = findings->unsampled.len;

	FOR_EACH(unit, &findings->code->units)
		if (unit->is_stripped &&
		    !findings_note(findings,
		                   "%.*s is stripped, so code that is not instrumented may go "
		                   "unnoticed.",
		                   STR_ARGS(unit->path)))
			return false;
	if (uninstrumented &&
	    !findings_note(findings, "%zu of the program's %zu functions %s not instrumented.",
	                   uninstrumented, uninstrumented + findings->functions,
	                   uninstrumented == 1 ? "is" : "are"))
		return false;
	return !unsampled ||
	       findings_note(
		       findings, "%zu %s no samples, which is usual for code that hardly runs.",
		       unsampled,
		       unsampled == 1 ? "file of the program has" : "files of the program have");
}

bool list_gaps(struct findings *findings)
{
	bool is_complete = lists_idle_functions(findings->profile.counters);
	// A symbol list says which functions the program had, so nothing needs to be inferred.
	bool needs_links = findings->profile.samples && !findings->listed_symbols.len;
	size_t kept = 0;

	if (findings->is_other_program)
		return true;
	AUTO_FREE bool *is_linked = needs_links ? find_linked_units(findings) : NULL;
	if ((needs_links && !is_linked) || !count_functions(findings, is_linked))
		return false;
	mem_sort(findings->gaps.items, findings->gaps.len, sizeof(struct gap), compare_gaps);
	FOR_EACH(gap, &findings->gaps) {
		if (is_complete || gap->is_uninstrumented ? !gap->unprofiled
		                                          : gap->unprofiled != gap->functions)
			continue;
		if (!gap->is_linked)
			findings->gaps.items[kept++] = *gap;
		else if (!VECTOR_PUSH(&findings->unsampled, *gap))
			return false;
	}
	findings->gaps.len = kept;
	return add_notes(findings);
}
