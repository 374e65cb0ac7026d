// The descriptions of counter arrays that clang leaves in DWARF for debug info correlation.
#pragma once

#include "binary/binary.h"

#define BITMAPS_SECTION "__llvm_prf_bits"

// The strings stay valid until binary_close(). Each is NULL if the debug information lacks it.
struct counter_probe {
	const char *name; // the function's PGO name
	const char *linkage_name, *file;
	uint64_t line;
	uint64_t hash, address, counters;
	bool is_complete; // `name`, `hash`, `address` and `counters` were all present
	// The MC/DC bitmap, which clang 23 and later describe.
	uint64_t bitmap_address, bitmap_bits;
};

// Visits the probes in file order, and stops at the first error. A probe's `file` is filled in only
// if `wants_files` is set, because finding it is slow.
struct pgokit_error *
binary_visit_probes(struct binary *binary, bool wants_files,
                    struct pgokit_error *(*visit)(void *context, const struct counter_probe *probe),
                    void *context);
