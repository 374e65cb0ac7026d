// Predicts clang's stale profile matching, which is on by default for pseudo-probe profiles.
#pragma once

#include "explain/findings/findings.h"

// Sets the `stale` of the subjects, which must have been paired. Returns false when memory runs
// out.
bool match_stale_samples(struct findings *findings);
