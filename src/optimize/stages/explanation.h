// What `pgokit explain --json` has said of a build.
#pragma once

#include "optimize/store/scratch.h"

struct explanation {
	bool is_known;
	double percent;
	double repaired_percent;   // after a repair
	bool has_repairs;          // The repair changed something.
	struct text_list problems; // each with its fix
	bool is_useless;           // A problem leaves nothing to gain.
};

// All zeros if there is no answer.
struct explanation explanation_read(struct scratch *scratch, const char *answer);
