// A fast sort by name. Mangled names share long prefixes, so a comparison sort of a large profile
// would take a noticeable part of the time of a merge.
#pragma once

#include "format/names/names.h"

struct named_item {
	const struct name *name;
	const void *item;
	uint64_t prefix; // scratch
};

// `compare` gets two `struct named_item`, and must order them by name_compare() first.
void name_sort(struct named_item *items, size_t len, int (*compare)(const void *, const void *),
               unsigned threads);
