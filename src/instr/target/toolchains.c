#include "instr/target/toolchains.h"

#include "base/numbers.h"
#include "instr/indexed/indexed.h"

enum {
	// This many short digests without a long one prove clang 22. An older clang produces that
	// by chance in one of 16^5 programs, or about one in a million.
	CONCLUSIVE_DIGESTS = 5,
	// If more programs than this come from an older clang, a program with a single short digest
	// is put down to chance.
	FEW_PROGRAMS = 4,
	// LLVM 22, in the tenths that `struct releases` uses.
	FIRST_SHORT_HASHES_RELEASE = 220,
};

static void keep_leader(struct leading_input *kept, uint32_t value, struct input_ref input)
{
	if (value > kept->value)
		*kept = (struct leading_input){ value, input };
	else if (value && value == kept->value)
		input_ref_keep_earlier(&kept->input, input);
}

static void keep_oldest(struct instr_toolchains *toolchains, const struct instr_origin *origin,
                        const struct instr_needs *needs, struct input_ref input)
{
	struct releases makers = instr_writers(origin->format, origin->version);
	const struct releases kept = toolchains->oldest_makers;

	if (needs->has_long_digest && makers.first < FIRST_SHORT_HASHES_RELEASE)
		makers.last = (unsigned)min_u64(makers.last, FIRST_SHORT_HASHES_RELEASE - 10);
	int order = makers.first != kept.first ? COMPARE(makers.first, kept.first)
	                                       : COMPARE(makers.last, kept.last);
	if (!toolchains->oldest.path || order < 0) {
		toolchains->oldest = input;
		toolchains->oldest_makers = makers;
	} else if (order == 0) {
		input_ref_keep_earlier(&toolchains->oldest, input);
	}
	if (toolchains->oldest.position == input.position)
		toolchains->oldest_is_raw = origin->format == INSTR_FORMAT_RAW;
}

static void add_hashes(struct instr_toolchains *toolchains, struct version_range versions,
                       const struct instr_needs *needs, struct input_ref input)
{
	bool is_text = !versions.oldest;
	// Version 13 alone does not prove clang 22, because an earlier merge may have guessed it
	// from an older clang's short digests. If the file also has long digests, that merge must
	// have had stronger evidence.
	bool is_proven = versions.oldest > INDEXED_SHORT_HASHES ||
	                 (versions.oldest == INDEXED_SHORT_HASHES && needs->has_long_digest);
	bool is_in_question =
		is_text || (versions.oldest >= INDEXED_SHORT_HASHES - 1 && !is_proven);

	keep_leader(&toolchains->proven_hashes,
	            is_proven && needs->short_digests
	                    ? INDEXED_SHORT_HASHES
	                    : (uint32_t)min_u64(versions.oldest, INDEXED_STABLE_HASHES),
	            input);
	if (!is_in_question || !instr_needs_has_digests(needs))
		return;
	if (needs->has_long_digest || (!is_text && versions.newest < INDEXED_SHORT_HASHES))
		toolchains->older_programs |= UINT64_C(1) << table_home(needs->fingerprint) % 64;
	else
		keep_leader(is_text ? &toolchains->short_in_text : &toolchains->short_in_binary,
		            needs->short_digests, input);
}

void instr_toolchains_add(struct instr_toolchains *toolchains, const struct instr_origin *origin,
                          const struct instr_needs *needs, struct input_ref input)
{
	const struct version_range versions = instr_version_range(origin);
	bool is_text = origin->format == INSTR_FORMAT_TEXT;

	if (!is_text)
		keep_oldest(toolchains, origin, needs, input);
	toolchains->highest_version = (uint32_t)max_u64(toolchains->highest_version,
	                                                is_text ? INDEXED_NEWEST : versions.oldest);
	if (needs->has_bitmaps) {
		enum bitmap_layout layout =
			versions.oldest >= INDEXED_PATH_BITMAPS ? BITMAPS_BY_PATH : BITMAPS_BY_MASK;
		input_ref_keep_earlier(&toolchains->bitmaps[is_text ? BITMAPS_UNSTATED : layout],
		                       input);
	}
	if (!(origin->flags & INSTR_IR))
		add_hashes(toolchains, versions, needs, input);
}

// Decides whether an input with only short digests comes from clang 22. It is assumed to, unless
// `is_contested` says that other inputs show an older compiler that could have produced it too.
// More digests are then required, because a wrong guess would give that compiler a file that it
// cannot read.
static void weigh_short_digests(const struct instr_toolchains *toolchains,
                                const struct leading_input *candidate, bool is_contested,
                                struct hash_needs *out)
{
	if (!candidate->value || out->required.value >= INDEXED_SHORT_HASHES)
		return;
	if (!is_contested || candidate->value >= CONCLUSIVE_DIGESTS)
		*out = (struct hash_needs){ .required = { INDEXED_SHORT_HASHES,
			                                  candidate->input } };
	else if (candidate->value > 1 ||
	         __builtin_popcountll(toolchains->older_programs) <= FEW_PROGRAMS)
		input_ref_keep_earlier(&out->suspect, candidate->input);
}

struct hash_needs instr_toolchains_hash_needs(const struct instr_toolchains *toolchains)
{
	struct hash_needs needs = { .required = toolchains->proven_hashes };
	bool has_older_programs = toolchains->older_programs != 0;
	bool has_older_format = toolchains->oldest.path &&
	                        toolchains->oldest_makers.last < FIRST_SHORT_HASHES_RELEASE;

	weigh_short_digests(toolchains, &toolchains->short_in_binary, has_older_programs, &needs);
	weigh_short_digests(toolchains, &toolchains->short_in_text,
	                    has_older_programs || has_older_format, &needs);
	return needs;
}
