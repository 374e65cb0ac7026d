// The state that the steps of matching share, and those steps in their order.
//
// A "record" is the count of one line or pseudo-probe. A "context" holds the records of a callee at
// one call site. A "unit" is a function definition in the module, and its "key" is the hash of the
// name that the profile has for it.
//
// Matching works on its own copy of the profile, in which every context is nested in its caller and
// has the number of its calls as its `head`. A context whose call is not inlined is merged into its
// callee's top-level records, which is called "settling" the caller. At the end, the copy has the
// same inline structure as the code.
#pragma once

#include "apply/samples/match.h"
#include "ir/inlining/cost.h"
#include "sample/symbols.h"

// This attribute marks the contexts whose code is, or will be, inlined.
#define SAMPLE_IN_PLACE (UINT32_C(1) << 31)

// A call in a function's original body, before any inlining.
struct sample_site {
	LLVMValueRef call; // dangles once inlining starts
	LLVMMetadataRef location;
	LLVMValueRef callee;         // NULL if the call is indirect
	uint64_t key;                // of the callee
	struct sample_unit *unit;    // of the callee, if it is defined here
	bool always;                 // it is marked `alwaysinline`, or the callee is
	struct ir_inline_cost *cost; // NULL if the call is not a candidate for inlining
};

// A function definition.
struct sample_unit {
	struct sample_match *match;
	uint64_t key; // the hash of the name that the profile has for it
	// Several units can share a key, such as f and f.part.0. Their owner is the one that
	// receives the contexts. A unit with a key of its own is its own owner.
	struct sample_unit *owner;
	bool has_fresh_records; // at least some of its records are not stale
	bool is_mentioned;      // the copy has records of it, at the top level or as a context
	bool has_locations;     // some instruction has a debug location
	size_t size;            // in instructions
	VECTOR(struct sample_site) sites;
	// A location from each stretch of code that was already inlined in the input.
	VECTOR(LLVMMetadataRef) inlined_code;
	VECTOR(struct sample_unit *) callees; // the units that it might inline
	VECTOR(uint64_t) imports;             // name hashes for ThinLTO to import

	bool is_settled;        // sample_settle() has been called for it
	bool has_late_contexts; // it has contexts to move since then, so it must be settled again
	size_t first_decision, decision_count; // its range of the matcher's `decisions`
	size_t calls_to_inline;                // how many of those decisions are to inline
	// While deciding: how often the unit occurs in the chain of inlined calls being explored.
	size_t times_on_path;
};

enum sample_verdict {
	SAMPLE_INLINE_HOT,
	SAMPLE_INLINE_ALWAYS,
	SAMPLE_INLINE_PREDECIDED,
	SAMPLE_TOO_COSTLY,
	SAMPLE_REFUSED,
};

#define SAMPLE_NO_DECISION SIZE_MAX

// The decision about one call, either in a function's own body or in code that is to be inlined
// into the function.
struct sample_decision {
	const struct sample_site *site;
	// The index of the decision that inlines the code with this call, or SAMPLE_NO_DECISION.
	size_t parent;
	struct sample_function *context; // NULL for `alwaysinline` code that the profile lacks
	enum sample_verdict verdict;
	int cost;
	const char *reason; // for a refusal
	// Whether LLVM was asked to inline the call. For a call that was to be inlined, this stays
	// false if earlier inlining removed the call as dead code.
	bool was_tried;
};

struct sample_matcher {
	struct ir_module *ir;
	const struct sample_profile *profile;
	const struct sample_mentions *mentions; // in the functions that `profile` leaves out
	const struct sample_match_options *options;
	struct sample_matches *matches;
	uint64_t hot_count; // the profile summary's hot threshold, but at least 1

	struct sample_unit *units; // parallel to `matches->items`
	struct table units_by_key, units_by_function, units_by_subprogram;
	struct sample_name_set names; // every name that the profile mentions
	bool keeps_unique_suffixes;   // whether the profile's names include ".__uniq." suffixes
	struct table checksums;       // from a key to the module's probe checksum, kept in `arena`
	struct table debug_keys;      // from a subprogram to the key of its name, kept in `arena`

	struct sample_profile copy;
	struct ir_scopes scopes;
	VECTOR(struct ir_inline_cost) costs;
	VECTOR(struct sample_decision) decisions;
	struct arena arena;
	bool failed; // memory ran out
};

static inline bool sample_has_probes(const struct sample_matcher *matcher)
{
	return matcher->profile->flags & SAMPLE_PROBES;
}

// Whether the function has samples with another probe checksum, and no records that are still
// valid.
static inline bool sample_is_stale(const struct sample_unit *unit)
{
	return unit->owner->match->stale && !unit->owner->has_fresh_records;
}

static inline bool sample_is_inlined(enum sample_verdict verdict)
{
	return verdict < SAMPLE_TOO_COSTLY;
}

// The steps, in the order in which they run. Those that return bool return false when memory runs
// out.

struct pgokit_error *sample_list_units(struct sample_matcher *matcher);
bool sample_copy_profile(struct sample_matcher *matcher);
struct pgokit_error *sample_list_sites(struct sample_matcher *matcher);
bool sample_decide_inlining(struct sample_matcher *matcher);
struct pgokit_error *sample_inline(struct sample_matcher *matcher);
void sample_remark_decisions(struct sample_matcher *matcher);
bool sample_weigh(struct sample_matcher *matcher, struct sample_unit *unit);
