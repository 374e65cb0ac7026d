// The places in a function that have code or samples, and what is called there.
#pragma once

#include "sample/model.h"

// A site's `callee` is one of these, or the hash of a name.
enum {
	CODE_NO_CALL,    // the site is not a call
	CODE_ANY_CALLEE, // an indirect call
};

// A location at which a function has code or a call. As the profile requires, `at` is a line offset
// and a discriminator, or a pseudo-probe. For counters, only direct calls are listed, and `at.line`
// is the number of the block.
struct code_site {
	struct sample_location at;
	uint64_t callee;
};

// The sites are sorted by location, then by callee.
struct code_sites {
	struct code_site *items;
	size_t len, capacity;
};

// Sorts the sites, and removes duplicates.
void code_sites_sort(struct code_sites *sites);

// These return the sites on one line, and at one location. The results point into `sites`.
struct code_sites code_sites_on_line(const struct code_sites *sites, uint32_t line);
struct code_sites code_sites_at(const struct code_sites *sites, struct sample_location at);

size_t code_sites_count_lines(const struct code_sites *sites);

bool code_sites_have_call(struct code_sites sites, uint64_t callee);

// Whether one of the sites could have been sampled as a call of `callee`, or as CODE_NO_CALL.
bool code_sites_fit(struct code_sites sites, uint64_t callee);
