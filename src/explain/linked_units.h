// Tells the files that ran too little to be sampled from those that the sampled program lacked.
#pragma once

#include "explain/findings/findings.h"

// Returns a flag for each unit, which is set if a program with the sampled functions has to link
// it. Free the result. It is NULL when memory runs out.
bool *find_linked_units(const struct findings *findings);
