// Fitting a profile into an indexed version that cannot hold all of it.
#include "instr/target/target.h"

#include <inttypes.h>

#include "format/release.h"
#include "instr/indexed/indexed.h"

struct fitting {
	uint32_t version;
	const struct warnings *warnings;
};

static void report_loss(const struct fitting *fitting, bool happened, const char *what,
                        unsigned release)
{
	if (happened)
		warning(fitting->warnings,
		        "indexed version %" PRIu32
		        " cannot hold %s, so they are left out; --for-llvm=%u or later keeps them",
		        fitting->version, what, release);
}

// Before version 9, a hot function was marked by setting all its counters to -1. There was no mark
// for a warm function, so those records are dropped.
static void fit_pseudo_counts(struct instr_profile *profile, const struct fitting *fitting)
{
	size_t kept = 0;

	FOR_EACH(record, &profile->records) {
		if (record->counters[0] == INSTR_PSEUDO_HOT)
			memset(record->counters, 0xff, record->shape.counters * sizeof(uint64_t));
		if (record->counters[0] != INSTR_PSEUDO_WARM)
			profile->records.items[kept++] = *record;
	}
	report_loss(fitting, kept < profile->records.len, "functions marked as warm", 16);
	profile->records.len = kept;
}

// Removes all value sites of one kind, and returns whether any had values. A record stores its
// sites kind by kind, so the kinds must be dropped from last to first.
static bool drop_sites(struct instr_profile *profile, enum value_kind kind)
{
	bool had_values = false;

	FOR_EACH(record, &profile->records) {
		for (size_t i = 0; i < record->shape.sites[kind]; i++)
			had_values |= instr_record_site(record, kind, i)->len > 0;
		record->shape.sites[kind] = 0;
	}
	return had_values;
}

static void fit_records(struct instr_profile *profile, const struct fitting *fitting)
{
	bool had_bitmaps = false;

	if (fitting->version < INDEXED_VTABLES)
		report_loss(fitting, drop_sites(profile, VALUE_VTABLE), "vtable profiles", 19);
	if (fitting->version < INDEXED_VALUES) {
		report_loss(fitting, drop_sites(profile, VALUE_MEMOP_SIZE), "memop sizes",
		            OLDEST_TARGET_RELEASE);
		report_loss(fitting, drop_sites(profile, VALUE_CALL_TARGET), "call targets",
		            OLDEST_TARGET_RELEASE);
	}
	if (fitting->version < INDEXED_PSEUDO_COUNTS)
		fit_pseudo_counts(profile, fitting);
	if (fitting->version >= INDEXED_BITMAPS)
		return;
	FOR_EACH(record, &profile->records) {
		had_bitmaps |= record->shape.bitmap_bytes > 0;
		record->shape.bitmap_bytes = 0;
	}
	report_loss(fitting, had_bitmaps, "MC/DC bitmaps", 18);
}

static void fit_flags(struct instr_profile *profile, unsigned release,
                      const struct fitting *fitting)
{
	static const struct {
		uint64_t flag;
		unsigned release;
		uint32_t version;
		const char *what;
	} marks[] = {
		{ INSTR_CONTEXT_SENSITIVE, 9, INDEXED_CONTEXT_SENSITIVE,
		  "context-sensitive counters" },
		{ INSTR_ENTRY_FIRST, 12, INDEXED_COUNTER_MODES,
		  "counters that start at the function's entry" },
		{ INSTR_BYTE_COVERAGE, 14, INDEXED_COUNTER_MODES, "byte coverage" },
		{ INSTR_ENTRY_ONLY, 14, INDEXED_COUNTER_MODES, "function entry coverage" },
		{ INSTR_LOOP_ENTRIES, 20, INDEXED_LOOP_ENTRIES, "counters at loop entries" },
	};

	for (size_t i = 0; i < ARRAY_LEN(marks); i++) {
		bool is_known = release ? release >= marks[i].release
		                        : fitting->version >= marks[i].version;
		if (is_known || !(profile->origin.flags & marks[i].flag))
			continue;
		warning(fitting->warnings,
		        "the output cannot be marked as having %s, which needs LLVM %u; a compiler "
		        "will misread it",
		        marks[i].what, marks[i].release);
		profile->origin.flags &= ~marks[i].flag;
	}
}

void instr_fit_target(struct instr_profile *profile, const struct instr_provenance *provenance,
                      const struct instr_target *target, uint32_t version,
                      const struct warnings *warnings)
{
	const struct fitting fitting = { version, warnings };

	fit_records(profile, &fitting);
	fit_flags(profile, target->release, &fitting);
	if (version < INDEXED_TRACES) {
		report_loss(&fitting, profile->traces.len, "temporal traces", 17);
		profile->origin.flags &= ~INSTR_TEMPORAL;
	}
	// LLVM 13 to 15 put binary IDs in raw files but always dropped them when merging, so the
	// loss is reported only if an input is certain to come from a later release.
	if (version < INDEXED_BINARY_IDS)
		report_loss(&fitting, provenance->has_indexed_binary_ids, "binary IDs", 16);
}
