// Rewriting a profile so that the compiler finds what it would miss.
#pragma once

#include "explain/findings.h"
#include "profile/merge.h"

enum change_kind {
	CHANGE_CONVERTED,
	CHANGE_RENAMED,
	CHANGE_REALIGNED,
	CHANGE_DECLINED, // since there are two candidates
	CHANGE_KIND_COUNT,
};

struct change {
	enum change_kind kind;
	uint64_t count;  // of the function, for ranking
	struct str name; // in the original profile; empty if it concerns all of that
	struct str detail;
};

// Set `path` and zero the rest.
struct repair {
	const char *path;
	VECTOR(struct change) changes; // by kind, then by falling count
	uint64_t dropped;              // samples on lines that have no certain place
	uint64_t total, applied;       // of the new profile; the total includes what was dropped
	struct buffer contents;
};

// Changes `merged`, which is the profile that was judged. Of `findings`, only the results stay
// valid; the changes point into them.
struct pgokit_error *repair_profile(struct findings *findings, struct merged_profile *merged,
                                    const struct warnings *warnings, struct repair *out);

void repair_free(struct repair *repair);
