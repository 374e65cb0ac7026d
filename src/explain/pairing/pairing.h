// Pairs each name in the profile with a function in the code.
#pragma once

#include "explain/findings/findings.h"

// The subjects must be listed, with their sampled sites. Returns false when memory runs out.
bool pair_subjects(struct findings *findings);
