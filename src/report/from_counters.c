// The parts of a report that come from an instrumentation profile.
#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"
#include "instr/summarize.h"
#include "report/parts.h"

static bool name_target(struct report *report, const struct table *symbols, uint64_t hash,
                        struct str *out)
{
	const struct name *name = table_get(symbols, hash);
	char digits[sizeof("0x0123456789abcdef")];

	if (name || !hash) {
		*out = name ? name_str(name) : str_from("");
		return true;
	}
	snprintf(digits, sizeof(digits), "0x%016" PRIx64, hash);
	*out = str_from(digits);
	return report_keep(report, out);
}

static bool add_calls(struct report *report, const struct table *symbols,
                      const struct instr_record *record)
{
	for (uint32_t i = 0; i < record->shape.sites[VALUE_CALL_TARGET]; i++) {
		const struct value_site *site = instr_record_site(record, VALUE_CALL_TARGET, i);
		struct report_call call = { .function = name_str(record->name), .offset = i };
		struct report_target *targets =
			arena_array(&report->arena, site->len, sizeof(*targets));

		if (!targets)
			return false;
		FOR_EACH(value, site) {
			struct report_target *target = &targets[call.target_count++];
			target->count = value->count;
			if (!name_target(report, symbols, value->value, &target->name))
				return false;
		}
		if (site->len && !report_add_call(report, call, targets))
			return false;
	}
	return true;
}

static bool add_record(struct report *report, const struct instr_record *record, bool has_entries)
{
	struct report_function *function =
		report_get_hashed_function(report, name_str(record->name), record->name->hash);

	if (!function || instr_record_is_pseudo(record))
		return function;
	function->total = saturating_add(function->total, instr_record_sum(record));
	function->max = max_u64(function->max, instr_record_max(record));
	if (has_entries) {
		uint64_t earlier = function->entries == REPORT_UNKNOWN ? 0 : function->entries;
		function->entries =
			min_u64(saturating_add(earlier, record->counters[0]), INSTR_MAX_COUNT);
	}
	return true;
}

static const char *explain_omission(const struct instr_profile *profile,
                                    const struct instr_record *record, bool context_sensitive)
{
	if (instr_record_is_context_sensitive(profile, record) != context_sensitive)
		return "The context-sensitive records, which count the same code again after "
		       "inlining, are not shown.";
	if (instr_record_is_pseudo(record))
		return "Some functions are only marked as hot or warm, and are shown without "
		       "counts.";
	return NULL;
}

static bool note_once(struct report *report, const char *text)
{
	FOR_EACH(note, &report->notes)
		if (note->data == text)
			return true;
	return VECTOR_PUSH(&report->notes, str_from(text));
}

struct pgokit_error *report_add_counters(struct report *report, const struct instr_profile *profile)
{
	AUTO(summary_free) struct summary summary = { 0 };
	AUTO(table_free) struct table symbols = { 0 };
	uint64_t flags = profile->origin.flags;
	// The first counter is the entry count only in these kinds of profile. In the others,
	// deriving the entry count needs the function's CFG.
	bool has_entries = !(flags & INSTR_IR) || (flags & (INSTR_ENTRY_FIRST | INSTR_ENTRY_ONLY));
	bool context_sensitive = true;
	struct pgokit_error *err;

	if (!profile->records.len)
		return NULL;
	if ((err = instr_profile_symbols(profile, &symbols)))
		return err;
	// The context-sensitive records are shown only if the profile has no others.
	FOR_EACH(record, &profile->records)
		context_sensitive &= instr_record_is_context_sensitive(profile, record);
	FOR_EACH(record, &profile->records) {
		const char *omission = explain_omission(profile, record, context_sensitive);

		if (omission && !note_once(report, omission))
			return error_no_memory();
		if (instr_record_is_context_sensitive(profile, record) != context_sensitive)
			continue;
		if (!add_record(report, record, has_entries) ||
		    !add_calls(report, &symbols, record))
			return error_no_memory();
		instr_summary_add(&summary, record, NULL);
	}
	if ((err = summary_finish(&summary, summary_default_cutoffs, SUMMARY_DEFAULT_CUTOFF_COUNT)))
		return err;
	report->kind = REPORT_COUNTERS;
	report->total = summary.total;
	report->hot_threshold = summary_threshold(&summary, SUMMARY_HOT_CUTOFF);
	return NULL;
}
