// Rewrites a profile so that the compiler finds the counts that it would otherwise lose.
#pragma once

#include "explain/findings/findings.h"
#include "profile/merge.h"

enum change_kind {
	CHANGE_CONVERTED,
	CHANGE_RENAMED,
	CHANGE_REALIGNED,
	CHANGE_DECLINED, // the repair would have to guess
	CHANGE_KIND_COUNT,
};

struct change {
	enum change_kind kind;
	uint64_t count;  // the function's total, for ranking
	struct str name; // the name in the original profile; empty if the whole profile changes
	struct str detail;
};

// Set `path` and zero the rest.
struct repair {
	const char *path;
	VECTOR(struct change) changes; // sorted by kind, then largest count first
	uint64_t dropped;              // samples on lines that have no certain place
	uint64_t total, applied;       // for the new profile; `total` includes `dropped`
	struct buffer contents;
};

// Modifies `merged`, which must be the profile that `findings` judged. Afterwards only the results
// in `findings` remain valid, and not its view of the profile. The changes in `out` point into
// `findings`.
struct pgokit_error *repair_profile(struct findings *findings, struct merged_profile *merged,
                                    const struct warnings *warnings, struct repair *out);

void repair_free(struct repair *repair);
