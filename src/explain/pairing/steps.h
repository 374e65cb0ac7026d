// The steps of pair_subjects(). Those that return a bool return false when memory runs out.
#pragma once

#include "explain/findings/findings.h"

enum {
	// If a group of candidates has more than this many names on both sides, comparing every
	// pair would take too long, so none of them is paired.
	MAX_GROUP = 512
};

void pair_subject(struct findings *findings, struct subject *subject,
                  const struct code_function *function, enum pairing pairing);

bool pair_aliases(struct findings *findings, bool files_break_ties);

// How well a function's callers and callees agree with its being a subject, from worst to best.
enum support {
	SUPPORT_AGAINST,
	SUPPORT_NONE,
	SUPPORT_SOME,
	SUPPORT_STRONG,
};

// A function that an unpaired or ambiguous subject may be.
struct proposal {
	struct subject *subject;
	const struct code_function *function;
	enum support support; // never SUPPORT_AGAINST
	bool is_enough;       // the two may be paired if neither has a rival
};

struct proposals {
	struct proposal *items;
	size_t len, capacity;
};

bool propose_by_counted_calls(const struct findings *findings, struct proposals *out);
bool propose_by_sampled_calls(const struct findings *findings, struct proposals *out);

// Whether the subject is ambiguous among functions of one name, of which this is one.
bool is_choice_of_namesakes(const struct subject *subject, const struct code_function *function);
