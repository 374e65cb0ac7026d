// The state that the steps of matching share, and the steps in their order.
//
// Matching works on its own copy of the profile, in which every context is a nested function whose
// `head` counts its calls. Contexts that do not end up inlined are moved to their callee, so that
// at the end the copy has the shape of the code.
#pragma once

#include "apply/samples/match.h"
#include "ir/inlining/cost.h"
#include "sample/symbols.h"

// An attribute of the contexts whose code is, or will be, inlined.
#define SAMPLE_IN_PLACE (UINT32_C(1) << 31)

// A call in a function as it was read.
struct sample_site {
	LLVMValueRef call; // dangles once inlining starts
	LLVMMetadataRef location;
	LLVMValueRef callee;         // NULL if the call is indirect
	uint64_t key;                // of the callee
	struct sample_unit *unit;    // of the callee, if it is defined here
	bool always;                 // it is marked `alwaysinline`, or the callee is
	struct ir_inline_cost *cost; // NULL if it cannot come into question
};

// A function definition.
struct sample_unit {
	struct sample_match *match;
	uint64_t key;              // the hash of the name that the profile has for it
	struct sample_unit *owner; // the one that gets the contexts, if several share a key
	bool has_fresh_records;    // some are not stale
	bool is_mentioned;         // the copy has records of it, if only nested ones
	bool has_locations;
	size_t size; // in instructions
	VECTOR(struct sample_site) sites;
	VECTOR(LLVMMetadataRef) inlined_code; // a location in each call that was inlined earlier
	VECTOR(struct sample_unit *) callees; // those that it might inline
	VECTOR(uint64_t) imports;

	bool is_settled; // its contexts have been kept or handed on
	bool has_late_contexts;
	size_t first_decision, decision_count;
	size_t calls_to_inline;
	size_t times_on_path; // while planning: how often it is being expanded
};

enum sample_verdict {
	SAMPLE_INLINE_HOT,
	SAMPLE_INLINE_ALWAYS,
	SAMPLE_INLINE_PREDECIDED,
	SAMPLE_TOO_COSTLY,
	SAMPLE_REFUSED,
};

#define SAMPLE_NO_DECISION SIZE_MAX

// On a call of a function, or of the code that is to be inlined into it.
struct sample_decision {
	const struct sample_site *site;
	size_t parent; // the decision that brings the call in, or SAMPLE_NO_DECISION
	struct sample_function *context; // NULL for `alwaysinline` code that the profile lacks
	enum sample_verdict verdict;
	int cost;
	const char *reason; // for a refusal
	bool was_tried;     // false if the call went away as dead code
};

struct sample_matcher {
	struct ir_module *ir;
	const struct sample_profile *profile;
	const struct sample_match_options *options;
	struct sample_matches *matches;
	uint64_t hot_count;

	struct sample_unit *units; // like the matches
	struct table units_by_key, units_by_function, units_by_subprogram;
	struct sample_name_set names; // all that the profile mentions
	bool keeps_unique_suffixes;
	struct table checksums;  // from key to a pointer into `arena`
	struct table debug_keys; // likewise, from subprogram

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

static inline bool sample_is_stale(const struct sample_unit *unit)
{
	return unit->owner->match->stale && !unit->owner->has_fresh_records;
}

static inline bool sample_is_inlined(enum sample_verdict verdict)
{
	return verdict < SAMPLE_TOO_COSTLY;
}

// The steps. Each bool is false when memory runs out.

struct pgokit_error *sample_list_units(struct sample_matcher *matcher);
bool sample_copy_profile(struct sample_matcher *matcher);
struct pgokit_error *sample_list_sites(struct sample_matcher *matcher);
bool sample_decide_inlining(struct sample_matcher *matcher);
struct pgokit_error *sample_inline(struct sample_matcher *matcher);
void sample_remark_decisions(struct sample_matcher *matcher);
bool sample_weigh(struct sample_matcher *matcher, struct sample_unit *unit);
