// Giving each candidate the name that the output has for it.
#pragma once

#include "coverage/load/gather.h"

struct function_name {
	struct str text;
	uint64_t hash;
};

// Reads the programs' names, and sets `*out` to an array with one for each candidate. The caller
// frees that. The names' text is in the gathering's pool.
struct pgokit_error *name_candidates(struct gathering *gathering, struct function_name **out);
