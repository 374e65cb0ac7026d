// The earliest input with some property, to name in a message whichever thread read it.
#pragma once

#include <stddef.h>

struct witness {
	const char *path; // borrowed; NULL if there is none
	size_t position;  // in the list of inputs
};

static inline void witness_keep_earlier(struct witness *kept, struct witness other)
{
	if (!kept->path || other.position < kept->position)
		*kept = other;
}
