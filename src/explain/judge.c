#include "explain/judge.h"

#include <inttypes.h>

static int compare_recoveries(const void *left, const void *right)
{
	const struct subject *const *a = left, *const *b = right;

	return (*a)->stale.recovered != (*b)->stale.recovered
	               ? COMPARE((*b)->stale.recovered, (*a)->stale.recovered)
	               : name_compare((*a)->name, (*b)->name);
}

static bool add_up(struct findings *findings)
{
	FOR_EACH(subject, &findings->subjects) {
		add_count(&findings->total, subject->total);
		add_count(&findings->applied, subject->applied);
		add_count(&findings->recovered, subject->stale.recovered);
		if (subject->stale.recovered && !VECTOR_PUSH(&findings->recoveries, subject))
			return false;
	}
	mem_sort((void *)findings->recoveries.items, findings->recoveries.len,
	         sizeof(*findings->recoveries.items), compare_recoveries);
	return true;
}

// A function that several files define is counted once.
static void count_functions(struct findings *findings)
{
	const struct code *code = findings->code;

	FOR_EACH(function, &code->functions) {
		if (function->is_placeholder || function->is_exempt ||
		    code_unit_of(code, function)->is_foreign ||
		    !code_is_first_of_name(code, function))
			continue;
		const struct subject *subject = findings_subject_of(findings, function);
		findings->functions++;
		findings->functions_run += subject && (subject->total || findings->profile.samples);
	}
}

static bool add_notes(struct findings *findings)
{
	if (!findings->total && !findings_note(findings, "The profile has no counts to judge."))
		return false;
	return !findings->foreign ||
	       findings_note(findings, "Another %" PRIu64 " %s, and are left out.",
	                     findings->foreign,
	                     findings->profile.samples
	                             ? "samples are in code that the build links but does not "
	                               "compile, such as the standard library"
	                             : "counts come from build scripts and macros");
}

struct pgokit_error *findings_make(struct findings *findings)
{
	if (!(findings->profile.counters ? judge_counters(findings) : judge_samples(findings)) ||
	    !add_up(findings) || !add_notes(findings))
		return error_no_memory();
	count_functions(findings);
	return list_losses(findings) && list_gaps(findings) ? NULL : error_no_memory();
}
