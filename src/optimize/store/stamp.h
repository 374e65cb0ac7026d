// What a step was made from, so that a later run can tell whether to redo it.
//
// A step removes its stamp before it changes anything, and writes a new one when it has finished.
// A stamp that cannot be read, such as one of another version, therefore only costs that step.
#pragma once

#include "optimize/store/scratch.h"

struct stamp {
	uint64_t key;      // a hash of the step's inputs
	uint64_t products; // a hash of what it made, or 0 if it failed
	uint64_t detail;   // whatever else the step has to remember
};

// The result is all zeros if there is none.
struct stamp stamp_read(struct scratch *scratch, const char *path);

struct pgokit_error *stamp_write(struct scratch *scratch, const char *path, struct stamp stamp);
