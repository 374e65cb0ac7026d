// Laying a linked program out anew with BOLT, by samples of the training.
#pragma once

#include "optimize/build/flags.h"

struct bolt {
	const char *rewriter, *aggregator; // llvm-bolt and perf2bolt
};

// Returns NULL, or why BOLT cannot be tried.
const char *bolt_find(struct job *job, struct bolt *out);

// Replaces the programs of the build that the training runs, unless an earlier run has done so.
struct pgokit_error *bolt_rewrite(struct job *job, const struct bolt *bolt,
                                  const struct build *build);
