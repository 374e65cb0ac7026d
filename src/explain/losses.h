// What the causes of a loss are called.
#pragma once

#include "explain/findings.h"

struct cause_names {
	const char *id; // in JSON, and so a promise
	const char *phrase;
};

extern const struct cause_names cause_names[CAUSE_COUNT];

// "4 lines have moved, the first from 12 to 15; 1 cannot be placed".
void describe_moves(const struct subject *subject, struct buffer *out);

// "... could as well be ...".
void describe_rival(const struct subject *subject, struct buffer *out);
