// A record of an instrumentation profile applies whole or not at all, by its name and hash.
#include "explain/findings.h"
#include "explain/symbols.h"
#include "instr/indexed.h"

// From this release, clang clears the top bits of front-end hashes, unless the profile is older.
#define SHORT_HASH_RELEASE 22
#define SHORT_HASH_MASK (UINT64_MAX >> 4)

// From worst to best.
enum fit {
	FIT_PLACEHOLDER,
	FIT_CHANGED,
	FIT_OTHER_HASHING,
	FIT_REFUSED,
	FIT_GOOD,
};

static enum fit measure_fit(const struct findings *findings, const struct instr_record *record,
                            const struct code_function *function)
{
	const struct evidence *profile = &findings->profile;

	if (function->is_placeholder)
		return FIT_PLACEHOLDER;
	if (findings_refusal(findings, function))
		return FIT_REFUSED;
	if (record->hash == function->hash)
		return !function->counters || function->counters == record->shape.counters
		               ? FIT_GOOD
		               : FIT_CHANGED;
	if ((profile->counters->origin.flags & INSTR_IR) ||
	    ((record->hash ^ function->hash) & SHORT_HASH_MASK))
		return FIT_CHANGED;
	return findings->code->units.items[function->unit].release >= SHORT_HASH_RELEASE &&
	                       profile->indexed_version < INDEXED_SHORT_HASHES
	               ? FIT_GOOD
	               : FIT_OTHER_HASHING;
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
	// The counts are those of another program, which did use the function.
	if (best && best_fit == FIT_PLACEHOLDER)
		return;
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

// LLVM passes over the records whose hashes differ in the bit of context-sensitive ones.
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

static bool list_mismatches(struct findings *findings)
{
	FOR_EACH(function, &findings->code->functions) {
		if (!findings->code->units.items[function->unit].is_binary ||
		    findings_refusal(findings, function))
			continue;
		const struct subject *subject =
			findings_subject(findings, name_hash(function->name));
		if (subject && is_mismatch(subject, function) &&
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

// A binary built with -fcs-profile-generate has the counters of the code after inlining.
static bool counts_late(const struct findings *findings)
{
	const struct code *code = findings->code;

	return (findings->profile.counters->origin.flags & INSTR_CONTEXT_SENSITIVE) &&
	       code->functions.len &&
	       (code->functions.items[0].hash & INSTR_HASH_CONTEXT_SENSITIVE);
}

static bool add_note(struct findings *findings, bool applies, const char *note)
{
	return !applies || VECTOR_PUSH(&findings->notes, str_from(note));
}

bool judge_counters(struct findings *findings)
{
	bool is_late = counts_late(findings), has_others = false;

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
			                                             record) != is_late) {
				has_others = true;
			} else {
				judge_record(findings, subject, record);
			}
		}
	}
	return list_mismatches(findings) &&
	       add_note(findings, !findings->profile.indexed_version,
	                "Clang reads only one indexed file, so merge first; this is judged as if "
	                "merged.") &&
	       add_note(findings, has_others,
	                is_late ? "Only the context-sensitive counts are judged, as the code has "
	                          "those."
	                        : "The context-sensitive counts belong to the code after inlining, "
	                          "and are not judged.");
}
