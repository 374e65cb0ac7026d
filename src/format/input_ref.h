// Identifies an input of a merge, so that a message can name it. Where several inputs qualify, the
// earliest in the list is kept, which makes the message independent of which thread read what.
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
