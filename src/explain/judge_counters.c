// Judges an instrumentation profile. Each record applies either completely or not at all, depending
// on its name and its control flow hash.
#include "explain/findings/symbols.h"
#include "explain/judge.h"
#include "explain/pairing/pairing.h"
#include "instr/indexed/indexed.h"

// From this release on, clang clears the top four bits of front-end hashes, unless the profile's
// format version is older than that change.
#define SHORT_HASH_RELEASE 22
#define SHORT_HASH_MASK (UINT64_MAX >> 4)

// How well a record fits a function, from worst to best.
enum fit {
	FIT_PLACEHOLDER,
	FIT_CHANGED,
	FIT_OTHER_HASHING, // the hashes differ only in the bits that newer clangs clear
	FIT_REFUSED,
	FIT_GOOD,
};

static enum fit compare_hashes(const struct findings *findings, const struct instr_record *record,
                               const struct code_function *function)
{
	const struct evidence *profile = &findings->profile;

	if (record->hash == function->hash)
		return !function->counters || function->counters == record->shape.counters
		               ? FIT_GOOD
		               : FIT_CHANGED;
	if ((profile->counters->origin.flags & INSTR_IR) ||
	    ((record->hash ^ function->hash) & SHORT_HASH_MASK))
		return FIT_CHANGED;
	return code_unit_of(findings->code, function)->release >= SHORT_HASH_RELEASE &&
	                       profile->indexed_version < INDEXED_SHORT_HASHES
	               ? FIT_GOOD
	               : FIT_OTHER_HASHING;
}

static enum fit measure_fit(const struct findings *findings, const struct instr_record *record,
                            const struct code_function *function)
{
	if (function->is_placeholder)
		return FIT_PLACEHOLDER;
	return findings_refusal(findings, function) ? FIT_REFUSED
	                                            : compare_hashes(findings, record, function);
}

static enum cause cause_of_alias(const struct subject *subject)
{
	struct symbol_parts old = symbol_split(name_str(subject->name));
	struct symbol_parts new = symbol_split(subject->function->name);

	return str_equal(old.symbol, new.symbol) && !symbol_is_rust(new.symbol) && old.path.len &&
	                       new.path.len && !str_equal(old.path, new.path)
	               ? CAUSE_PATH
	               : CAUSE_RENAMED;
}

static void judge_record(struct findings *findings, struct subject *subject,
                         const struct instr_record *record)
{
	const struct code_function *best = subject->function;
	enum fit best_fit = FIT_PLACEHOLDER;
	uint64_t count = instr_record_sum(record);

	for (const struct code_function *function = best; function && best_fit != FIT_GOOD;
	     function = code_next_namesake(findings->code, function)) {
		enum fit fit = measure_fit(findings, record, function);
		if (fit > best_fit) {
			best_fit = fit;
			best = function;
		}
	}
	// This binary has only a placeholder for the function. The counts come from another program
	// that did use it, so they are neither applied nor lost.
	if (best && best_fit == FIT_PLACEHOLDER)
		return;
	if (best && code_unit_of(findings->code, best)->is_foreign) {
		add_count(&findings->foreign, count);
		return;
	}
	subject->has_fitting_record |= best && compare_hashes(findings, record, best) == FIT_GOOD;
	add_count(&subject->total, count);
	if (!best)
		add_count(&subject->lost[CAUSE_GONE], count);
	else if (best_fit == FIT_REFUSED)
		findings_refuse(findings, best, count);
	else if (best_fit == FIT_OTHER_HASHING)
		add_count(&subject->lost[CAUSE_WRONG_VERSION], count);
	else if (best_fit == FIT_CHANGED && subject->pairing != PAIRING_AMBIGUOUS)
		add_count(&subject->lost[CAUSE_CONTROL_FLOW], count);
	else if (subject->pairing != PAIRING_EXACT)
		add_count(&subject->lost[cause_of_alias(subject)], count);
	else
		add_count(&subject->applied, count);
}

// Whether LLVM would report a hash mismatch for the function. LLVM ignores the records whose
// context-sensitive bit differs from the function's.
static bool is_mismatch(const struct subject *subject, const struct code_function *function)
{
	bool has_other = false;

	for (size_t i = 0; i < subject->record_count; i++) {
		uint64_t difference = subject->records[i].hash ^ function->hash;
		if (!difference)
			return false;
		has_other |= !(difference & INSTR_HASH_CONTEXT_SENSITIVE);
	}
	return has_other;
}

// Whether clang warns of the function, though no loss points to it. An example is the main() of a
// program that was not trained. Clang does not warn of functions that several files may define.
static bool is_unexplained_warning(const struct findings *findings, const struct subject *subject,
                                   const struct code_function *function)
{
	if ((function->is_shared && (findings->profile.counters->origin.flags & INSTR_IR)) ||
	    (function == subject->function &&
	     (subject->lost[CAUSE_CONTROL_FLOW] || subject->lost[CAUSE_WRONG_VERSION])))
		return false;
	for (size_t i = 0; i < subject->record_count; i++)
		if (compare_hashes(findings, &subject->records[i], function) == FIT_GOOD)
			return false;
	return true;
}

static bool list_mismatches(struct findings *findings)
{
	FOR_EACH(function, &findings->code->functions) {
		const struct code_unit *unit = code_unit_of(findings->code, function);
		const struct subject *subject = findings_subject_of(findings, function);
		if (!subject || subject->pairing != PAIRING_EXACT)
			subject = findings_subject(findings, name_hash(function->name));
		if (!subject || unit->is_foreign || findings_refusal(findings, function) ||
		    !is_mismatch(subject, function))
			continue;
		if ((unit->is_binary || (!findings->is_other_program &&
		                         is_unexplained_warning(findings, subject, function))) &&
		    !VECTOR_PUSH(&findings->mismatches, function))
			return false;
	}
	return true;
}

static bool list_subjects(struct findings *findings)
{
	const struct instr_profile *profile = findings->profile.counters;

	for (size_t first = 0, end; first < profile->records.len; first = end) {
		const struct instr_record *records = &profile->records.items[first];
		end = instr_profile_name_end(profile, first);
		if (!findings_add_subject(findings,
		                          (struct subject){ .name = records->name,
		                                            .records = records,
		                                            .record_count = end - first }))
			return false;
	}
	return true;
}

// Whether the code has context-sensitive counters. A binary built with -fcs-profile-generate has
// them; they are placed after inlining.
static bool has_context_sensitive_counters(const struct findings *findings)
{
	const struct code *code = findings->code;

	return (findings->profile.counters->origin.flags & INSTR_CONTEXT_SENSITIVE) &&
	       code->functions.len &&
	       (code->functions.items[0].hash & INSTR_HASH_CONTEXT_SENSITIVE);
}

// `pgokit cc` merges its profiles by itself.
static bool needs_merge(const struct findings *findings)
{
	FOR_EACH(unit, &findings->code->units)
		if (unit->use.compiler != COMPILER_PGOKIT_CC)
			return !findings->profile.indexed_version;
	return false;
}

static bool add_note(struct findings *findings, bool applies, const char *note)
{
	return !applies || findings_note(findings, "%s", note);
}

bool judge_counters(struct findings *findings)
{
	bool is_context_sensitive = has_context_sensitive_counters(findings), has_skipped = false;

	if (!list_subjects(findings) || !pair_subjects(findings))
		return false;
	FOR_EACH(subject, &findings->subjects) {
		for (size_t i = 0; i < subject->record_count; i++) {
			const struct instr_record *record = &subject->records[i];
			struct implausible_count largest = { subject, instr_record_max(record) };
			if (instr_record_is_pseudo(record))
				continue;
			if (largest.count >= IMPLAUSIBLE_COUNT) {
				if (!VECTOR_PUSH(&findings->implausible, largest))
					return false;
			} else if (instr_record_is_context_sensitive(findings->profile.counters,
			                                             record) !=
			           is_context_sensitive) {
				has_skipped = true;
			} else {
				judge_record(findings, subject, record);
			}
		}
	}
	return list_mismatches(findings) &&
	       add_note(findings, needs_merge(findings),
	                "The compiler reads only one indexed file, so merge first; this is judged "
	                "as if merged.") &&
	       add_note(findings, has_skipped,
	                is_context_sensitive
	                        ? "Only the context-sensitive counts are judged, as the code has "
	                          "those."
	                        : "The context-sensitive counts belong to the code after inlining, "
	                          "and are not judged.");
}
