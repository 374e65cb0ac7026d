// The earliest input with some property, to name in a message whichever thread read it.
#pragma once

#include <stddef.h>

struct input_ref {
	const char *path; // borrowed; NULL if there is none
	size_t position;  // in the list of inputs
};

static inline void input_ref_keep_earlier(struct input_ref *kept, struct input_ref other)
{
	if (!kept->path || other.position < kept->position)
		*kept = other;
}
