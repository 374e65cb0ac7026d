// The names and descriptions of the causes of a loss.
#pragma once

#include "explain/findings/findings.h"

struct cause_names {
	const char *id; // appears in JSON output, so it must not change
	const char *phrase;
};

extern const struct cause_names cause_names[CAUSE_COUNT];

// Appends a text such as "4 sampled lines have moved, the first by +3 to line 15; 1 line has no
// certain place".
void describe_moves(const struct subject *subject, struct buffer *out);

// Appends "it may be X, but Y fits as well", for an ambiguous pairing.
void describe_rival(const struct subject *subject, struct buffer *out);

// Appends how clang's stale matching finds the subject's samples.
void describe_recovery(const struct subject *subject, struct buffer *out);
