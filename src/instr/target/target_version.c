// Choosing the indexed version to write. The version decides more than the layout: clang hashes
// front-end functions by it, and llvm-cov reads MC/DC bitmaps by it.
#include <inttypes.h>

#include "base/numbers.h"
#include "instr/indexed/indexed.h"
#include "instr/target/target.h"

enum {
	// The version for text inputs, unless their data needs a later one. Every LLVM from 12 on
	// reads it.
	USUAL_VERSION = 7,
	// The version of LLVM 19, which is the first release that reads the MemProf sections that
	// pgokit writes.
	MEMPROF_VERSION = 12,
};

// A minimum version, and a description of the data that a lower one would lose or misrepresent.
struct requirement {
	uint32_t version;
	const char *what;
};

struct choice {
	const struct instr_profile *profile;
	const struct instr_toolchains *toolchains;
	const struct warnings *warnings;
	bool is_front_end;
	struct instr_needs sum;      // of the merged records
	struct hash_needs hashes;    // of the inputs, one by one
	struct version_range stated; // by the oldest input; zeros if all are text
	struct version_range oldest; // the same, narrowed by the hashes
	struct requirement data;
};

struct version_range instr_narrow_versions(const struct instr_needs *needs,
                                           struct version_range range)
{
	if (range.oldest >= INDEXED_SHORT_HASHES || range.newest < INDEXED_SHORT_HASHES)
		return range;
	if (needs->has_long_digest)
		range.newest = INDEXED_SHORT_HASHES - 1;
	else if (instr_needs_has_digests(needs))
		range.oldest = INDEXED_SHORT_HASHES;
	return range;
}

// Returns the minimum version that can hold the profile's data. `highest` is the highest version of
// any input's toolchain. Data that needs more than that cannot have come from an input, but was
// added by supplementing (profile/supplement.h), and is ignored here.
static struct requirement find_data_requirement(const struct choice *choice, uint32_t highest)
{
	const uint64_t flags = choice->profile->origin.flags;
	bool has_vtables = false, has_values = false, has_pseudo_counts = false;

	FOR_EACH(record, &choice->profile->records) {
		has_vtables |= record->shape.sites[VALUE_VTABLE] > 0;
		has_values |= instr_shape_site_count(&record->shape) > 0;
		// Looking at the counters is a cache miss, and matters only for old inputs.
		has_pseudo_counts |= choice->stated.oldest <= INDEXED_PSEUDO_COUNTS &&
		                     instr_record_is_pseudo(record);
	}
	const bool has_bitmaps = choice->sum.has_bitmaps;
	const struct {
		bool applies;
		struct requirement requirement;
	} by_falling_version[] = {
		{ has_bitmaps && choice->toolchains->bitmaps[BITMAPS_BY_PATH].path,
		  { INDEXED_PATH_BITMAPS, "MC/DC bitmaps" } },
		{ has_vtables, { INDEXED_VTABLES, "vtable profiles" } },
		{ flags & INSTR_LOOP_ENTRIES,
		  { INDEXED_LOOP_ENTRIES, "counters at loop entries" } },
		{ has_bitmaps, { INDEXED_BITMAPS, "MC/DC bitmaps" } },
		{ flags & INSTR_TEMPORAL, { INDEXED_TRACES, "temporal traces" } },
		{ has_pseudo_counts, { INDEXED_PSEUDO_COUNTS, "functions marked as hot or warm" } },
		{ flags & (INSTR_BYTE_COVERAGE | INSTR_ENTRY_ONLY | INSTR_ENTRY_FIRST),
		  { INDEXED_COUNTER_MODES, "byte coverage or entry-first counters" } },
		{ flags & INSTR_CONTEXT_SENSITIVE,
		  { INDEXED_CONTEXT_SENSITIVE, "context-sensitive counters" } },
		{ has_values, { INDEXED_VALUES, "value profiles" } },
	};

	for (size_t i = 0; i < ARRAY_LEN(by_falling_version); i++)
		if (by_falling_version[i].applies &&
		    by_falling_version[i].requirement.version <= highest)
			return by_falling_version[i].requirement;
	return (struct requirement){ 0 };
}

// Clang chooses how to hash functions and where to place counters from the version of the profile
// that it reads. This identifies the scheme of `version` by the newest version that uses the same
// one. The schemes are those of versions 1 to 4, 5, 6, 7 to 12, and 13 onwards.
static uint32_t hash_scheme(uint32_t version)
{
	if (version >= INDEXED_SHORT_HASHES)
		return INDEXED_NEWEST;
	return version >= INDEXED_STABLE_HASHES ? INDEXED_SHORT_HASHES - 1
	                                        : (uint32_t)max_u64(version, 4);
}

// Returns the range of versions in which clang would match the profile's front-end hashes. If the
// inputs use several hash schemes, the newest one decides, because only that toolchain can read all
// the versions in question.
static struct version_range find_hashed_for(const struct choice *choice, uint32_t version)
{
	uint32_t required = choice->hashes.suspect.path && version >= INDEXED_SHORT_HASHES
	                            ? INDEXED_SHORT_HASHES
	                            : choice->hashes.required.value;
	struct version_range range = choice->oldest;

	range.oldest = (uint32_t)max_u64(range.oldest, required);
	range.newest = (uint32_t)max_u64(range.newest, required);
	// Version 13 differs only in clearing the top four bits of digests. So versions 7 to 12 and
	// the later ones are interchangeable if there are no digests, and the later ones are also
	// valid if all the digests are already short.
	if (!choice->sum.has_long_digest && range.newest >= INDEXED_STABLE_HASHES)
		range.newest = INDEXED_NEWEST;
	if (!instr_needs_has_digests(&choice->sum) && range.oldest > INDEXED_STABLE_HASHES)
		range.oldest = INDEXED_STABLE_HASHES;
	return range;
}

// Lowers `version` if it is too new for the front-end hashes, and warns if it is too old for them.
static uint32_t keep_hashes_valid(const struct choice *choice, uint32_t version)
{
	const struct version_range hashed_for = find_hashed_for(choice, version);

	if (hash_scheme(version) > hash_scheme(hashed_for.newest)) {
		warning(choice->warnings,
		        "writing indexed version %" PRIu32
		        ", which the chosen LLVM also reads: in version %" PRIu32
		        ", clang would not match these front-end hashes",
		        hash_scheme(hashed_for.newest), version);
		return hash_scheme(hashed_for.newest);
	}
	if (hash_scheme(version) < hash_scheme(hashed_for.oldest))
		warning(choice->warnings,
		        "these front-end hashes were made for indexed version %" PRIu32
		        "; in version %" PRIu32
		        ", clang will take some functions for changed, though llvm-cov will not",
		        hashed_for.oldest, version);
	else if (hash_scheme(version) > hash_scheme(choice->oldest.newest) &&
	         choice->sum.has_long_digest)
		warning(choice->warnings,
		        "the inputs' compilers made front-end hashes in different ways; in indexed "
		        "version "
		        "%" PRIu32 ", clang will take some functions of the older ones for "
		        "changed, though llvm-cov will not",
		        version);
	return version;
}

// Whether the output should stay at version 11, because it has MC/DC bitmaps from LLVM 18, which
// later versions misinterpret, and no other data that needs a later version.
static bool is_bound_to_mask_bitmaps(const struct choice *choice, const struct instr_target *target)
{
	return choice->sum.has_bitmaps && choice->toolchains->bitmaps[BITMAPS_BY_MASK].path &&
	       choice->data.version <= INDEXED_BITMAPS && !target->memprof_release;
}

// Chooses the version when the user has named a release or a version.
static uint32_t choose_for_release(const struct choice *choice, const struct instr_target *target)
{
	uint32_t version =
		target->version ? target->version : instr_release_version(target->release);
	bool serves_short_hashes = version >= INDEXED_SHORT_HASHES &&
	                           choice->hashes.required.value >= INDEXED_SHORT_HASHES;

	if (version > INDEXED_BITMAPS && is_bound_to_mask_bitmaps(choice, target) &&
	    !serves_short_hashes) {
		warning(choice->warnings,
		        "writing indexed version %d, which the chosen LLVM also reads: in version "
		        "%" PRIu32
		        ", llvm-cov would misread the MC/DC bitmaps of %s, which LLVM 18 made",
		        INDEXED_BITMAPS, version,
		        choice->toolchains->bitmaps[BITMAPS_BY_MASK].path);
		version = INDEXED_BITMAPS;
	}
	return choice->is_front_end ? keep_hashes_valid(choice, version) : version;
}

static void warn_of_raised_version(const struct choice *choice, uint32_t version)
{
	const struct instr_toolchains *toolchains = choice->toolchains;
	unsigned first_reader = instr_writers(INSTR_FORMAT_INDEXED, version).first;
	AUTO(buffer_free) struct buffer text = { 0 };

	if (choice->data.version == version)
		buffer_text(&text, choice->data.what);
	else
		buffer_printf(&text, "the front-end hashes of %s",
		              choice->hashes.required.input.path);
	buffer_text(&text, "; no release before ");
	releases_write(&text, (struct releases){ first_reader, first_reader });
	buffer_text(&text, " can read it");
	if (toolchains->oldest.path) {
		buffer_printf(&text, ", and %s %s ", toolchains->oldest.path,
		              toolchains->oldest_is_raw ? "comes from" : "is in the format of");
		releases_write(&text, toolchains->oldest_makers);
	}
	warning(choice->warnings,
	        "writing indexed version %" PRIu32
	        " to keep %.*s; for an older toolchain, merge its files apart or give --for-llvm",
	        version, (int)text.len, buffer_contents(&text).data);
}

// Chooses the version when only the inputs say who will read the output.
static uint32_t choose_for_inputs(const struct choice *choice, const struct instr_target *target)
{
	const struct hash_needs *hashes = &choice->hashes;
	uint32_t usual = choice->oldest.oldest;

	if (!choice->stated.oldest)
		usual = (uint32_t)max_u64(max_u64(usual, USUAL_VERSION), choice->data.version);
	uint32_t version = (uint32_t)max_u64(usual, choice->data.version);
	if (hashes->required.value > version && is_bound_to_mask_bitmaps(choice, target))
		warning(choice->warnings,
		        "the MC/DC bitmaps of %s need indexed version %d, in which clang will not "
		        "match the front-end hashes of %s; merge them apart",
		        choice->toolchains->bitmaps[BITMAPS_BY_MASK].path, INDEXED_BITMAPS,
		        hashes->required.input.path);
	else
		version = (uint32_t)max_u64(version, hashes->required.value);
	if (version > usual)
		warn_of_raised_version(choice, version);
	if (hashes->suspect.path && version < INDEXED_SHORT_HASHES)
		warning(choice->warnings,
		        "%s may come from clang 22 or later, which would not match its front-end "
		        "hashes in indexed version %" PRIu32
		        "; --for-llvm says which release the output is for",
		        hashes->suspect.path, version);
	// A compiler that cannot read the MemProf section rejects the whole file, counters
	// included.
	if (target->memprof_release && choice->stated.oldest && choice->profile->records.len &&
	    version <= instr_release_version(target->memprof_release - 1))
		warning(choice->warnings,
		        "the output needs LLVM %u or later for its MemProf data; --for-llvm "
		        "chooses another release",
		        target->memprof_release);
	if (target->memprof_release && version < MEMPROF_VERSION)
		return MEMPROF_VERSION;
	if (choice->is_front_end && version == 5 && choice->stated.newest == 7)
		warning(choice->warnings, "LLVM 10, 11 and 12 write the same raw version but hash "
		                          "functions differently; unless the output is for LLVM 10 "
		                          "or llvm-cov, give --for-llvm");
	return version;
}

static void warn_of_misread_bitmaps(const struct choice *choice, uint32_t version, bool is_chosen)
{
	const struct input_ref *bitmaps = choice->toolchains->bitmaps;
	bool is_by_mask = version < INDEXED_PATH_BITMAPS;
	const char *misread = bitmaps[is_by_mask ? BITMAPS_BY_PATH : BITMAPS_BY_MASK].path;

	if (!choice->sum.has_bitmaps || version < INDEXED_BITMAPS)
		return;
	if (misread)
		warning(choice->warnings,
		        "in indexed version %" PRIu32
		        ", llvm-cov will misread the MC/DC bitmaps of %s, which have the layout of "
		        "LLVM %s; --for-llvm=%s keeps their meaning",
		        version, misread, is_by_mask ? "19 and later" : "18",
		        is_by_mask ? "19 or later" : "18");
	else if (is_by_mask && !is_chosen && bitmaps[BITMAPS_UNSTATED].path)
		warning(choice->warnings,
		        "%s: text does not say which release made its MC/DC bitmaps, and llvm-cov "
		        "will take them for LLVM 18's; give that release with --for-llvm",
		        bitmaps[BITMAPS_UNSTATED].path);
}

uint32_t instr_choose_version(const struct instr_profile *profile,
                              const struct instr_provenance *provenance,
                              const struct instr_target *target, const struct warnings *warnings)
{
	const struct version_range any = { 1, INDEXED_NEWEST };
	bool is_chosen = target->version || target->release;
	struct choice choice = {
		.profile = profile,
		.toolchains = &provenance->toolchains,
		.warnings = warnings,
		.is_front_end = !(profile->origin.flags & INSTR_IR) && profile->records.len,
		.sum = instr_profile_needs(profile),
		.stated = instr_deciding_inputs(provenance)->versions,
	};

	if (choice.is_front_end)
		choice.hashes = instr_toolchains_hash_needs(choice.toolchains);
	// Filters may have left no function whose hash depends on the version.
	if (!choice.sum.short_digests) {
		choice.hashes.suspect.path = NULL;
		choice.hashes.required.value =
			(uint32_t)min_u64(choice.hashes.required.value, INDEXED_STABLE_HASHES);
	}
	choice.oldest =
		instr_narrow_versions(&choice.sum, choice.stated.oldest ? choice.stated : any);
	choice.data = find_data_requirement(&choice, choice.stated.oldest
	                                                     ? choice.toolchains->highest_version
	                                                     : INDEXED_NEWEST);
	uint32_t version = is_chosen ? choose_for_release(&choice, target)
	                             : choose_for_inputs(&choice, target);
	warn_of_misread_bitmaps(&choice, version, is_chosen);
	return version;
}
