#include "instr/target.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "format/release.h"
#include "instr/indexed.h"

enum {
	// What text becomes unless it needs more: every LLVM from 12 on reads it.
	USUAL_VERSION = 7,
	// LLVM 19's, the first release to read a MemProf section that we write.
	MEMPROF_VERSION = 12,
	LOOP_ENTRIES_VERSION = 12,
};

uint32_t instr_release_version(unsigned release)
{
	static const uint8_t versions[NEWEST_RELEASE - OLDEST_TARGET_RELEASE + 1] = {
		6, 7, 7, 7, 8, 9, 10, 11, 12, 12, 12, 13, 14,
	};

	return versions[release - OLDEST_TARGET_RELEASE];
}

// Clang's hash of a short function is just its statements, as 6-bit codes from 1 to about 30.
static bool is_digest(uint64_t hash)
{
	if (hash < UINT64_C(1) << 40) // Too unlikely for one.
		return false;
	for (; hash; hash >>= 6)
		if ((hash & 63) == 0 || (hash & 63) > 32)
			return true;
	return false;
}

// From LLVM 22, clang clears the top four bits of a digest.
enum hash_evidence {
	NO_DIGESTS,
	SHORT_DIGESTS,
	LONG_DIGESTS
};

static enum hash_evidence weigh_hashes(const struct instr_profile *profile)
{
	enum hash_evidence evidence = NO_DIGESTS;

	FOR_EACH(record, &profile->records) {
		if (record->hash >> 60)
			return LONG_DIGESTS;
		if (evidence == NO_DIGESTS && is_digest(record->hash))
			evidence = SHORT_DIGESTS;
	}
	return evidence;
}

struct version_range instr_narrow_versions(const struct instr_profile *profile,
                                           struct version_range range)
{
	if ((profile->origin.flags & INSTR_IR) || range.oldest >= INDEXED_SHORT_HASHES ||
	    range.newest < INDEXED_SHORT_HASHES)
		return range;
	enum hash_evidence evidence = weigh_hashes(profile);
	if (evidence == LONG_DIGESTS)
		range.newest = INDEXED_SHORT_HASHES - 1;
	if (evidence == SHORT_DIGESTS)
		range.oldest = INDEXED_SHORT_HASHES;
	return range;
}

struct version_range instr_input_versions(const struct instr_profile *profile)
{
	struct version_range range = instr_version_range(&profile->origin);

	if (range.newest == INDEXED_SHORT_HASHES - 1 && !(profile->origin.flags & INSTR_IR) &&
	    weigh_hashes(profile) == NO_DIGESTS)
		range.newest = INDEXED_SHORT_HASHES;
	return range;
}

// Clang hashes functions and places their counters by the version of the profile that it reads.
// Versions that agree on that share their newest one.
static uint32_t hash_scheme(uint32_t version)
{
	if (version >= INDEXED_SHORT_HASHES)
		return INDEXED_NEWEST;
	return version >= 7 ? INDEXED_SHORT_HASHES - 1 : (uint32_t)max_u64(version, 4);
}

static uint32_t version_needed(const struct instr_profile *profile)
{
	uint64_t flags = profile->origin.flags;
	uint64_t version = flags & INSTR_TEMPORAL ? INDEXED_TRACES : USUAL_VERSION;

	if (flags & INSTR_LOOP_ENTRIES)
		return LOOP_ENTRIES_VERSION;
	FOR_EACH(record, &profile->records) {
		if (record->shape.sites[VALUE_VTABLE])
			return INDEXED_VTABLES;
		if (record->shape.bitmap_bytes)
			version = INDEXED_BITMAPS;
		if (instr_record_is_pseudo(record))
			version = max_u64(version, INDEXED_PSEUDO_COUNTS);
	}
	return (uint32_t)version;
}

static uint32_t keep_hashes_valid(const struct instr_profile *profile, uint32_t version,
                                  struct version_range made_for, const struct warnings *warnings)
{
	enum hash_evidence evidence = weigh_hashes(profile);

	// Clearing the top bits changes nothing where they are clear, or where there is no digest.
	if (evidence != LONG_DIGESTS && made_for.newest >= USUAL_VERSION)
		made_for.newest = INDEXED_NEWEST;
	if (evidence == NO_DIGESTS && made_for.oldest > USUAL_VERSION)
		made_for.oldest = USUAL_VERSION;
	if (hash_scheme(version) > hash_scheme(made_for.newest)) {
		warning(warnings,
		        "writing indexed version %" PRIu32 ", which the chosen LLVM also reads: in "
		        "version %" PRIu32 ", clang would not match these front-end hashes",
		        hash_scheme(made_for.newest), version);
		return hash_scheme(made_for.newest);
	}
	if (hash_scheme(version) < hash_scheme(made_for.oldest))
		warning(warnings,
		        "these front-end hashes were made for indexed version %" PRIu32
		        "; in version %" PRIu32
		        ", clang will take some functions for changed, though llvm-cov will not",
		        made_for.oldest, version);
	return version;
}

uint32_t instr_choose_version(const struct instr_profile *profile,
                              const struct instr_census *census, const struct instr_target *target,
                              const struct warnings *warnings)
{
	struct version_range stated = instr_census_tally(census)->versions;
	bool is_front_end = !(profile->origin.flags & INSTR_IR) && profile->records.len;
	struct version_range range = instr_narrow_versions(
		profile, stated.oldest ? stated : (struct version_range){ 1, INDEXED_NEWEST });

	if (target->version || target->release) {
		uint32_t version =
			target->version ? target->version : instr_release_version(target->release);
		return is_front_end ? keep_hashes_valid(profile, version, range, warnings)
		                    : version;
	}
	uint32_t version = stated.oldest ? range.oldest
	                                 : (uint32_t)max_u64(range.oldest, version_needed(profile));
	// A compiler that cannot read the MemProf section refuses the counters too.
	if (target->memprof_release && stated.oldest && profile->records.len &&
	    version <= instr_release_version(target->memprof_release - 1))
		warning(warnings,
		        "the output needs LLVM %u or later for its MemProf data; --for-llvm "
		        "chooses another release",
		        target->memprof_release);
	if (target->memprof_release && version < MEMPROF_VERSION)
		return MEMPROF_VERSION;
	if (is_front_end && stated.oldest == 5 && stated.newest == 7)
		warning(warnings, "LLVM 10, 11 and 12 write the same raw version but hash "
		                  "functions differently; "
		                  "unless the output is for LLVM 10 or llvm-cov, give --for-llvm");
	return version;
}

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

// Before pseudo counts, a hot function had all its counters at -1, and warm did not exist.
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

// Later kinds follow earlier ones in a record, so they must be dropped first.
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
		{ INSTR_CONTEXT_SENSITIVE, 9, 5, "context-sensitive counters" },
		{ INSTR_ENTRY_FIRST, 12, 7, "counters that start at the function's entry" },
		{ INSTR_BYTE_COVERAGE, 14, 7, "byte coverage" },
		{ INSTR_ENTRY_ONLY, 14, 7, "function entry coverage" },
		{ INSTR_LOOP_ENTRIES, 20, LOOP_ENTRIES_VERSION, "counters at loop entries" },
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

void instr_fit_target(struct instr_profile *profile, const struct instr_census *census,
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
	// LLVM 13 to 15 put IDs in raw files and never kept them, so their users expect no word.
	if (version < INDEXED_BINARY_IDS)
		report_loss(&fitting, census->has_indexed_binary_ids, "binary IDs", 16);
}
