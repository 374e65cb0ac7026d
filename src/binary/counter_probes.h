// The descriptions of counter arrays that clang leaves in DWARF for debug info correlation.
#pragma once

#include "binary/binary.h"

#define BITMAPS_SECTION "__llvm_prf_bits"

// The texts last as long as the binary, and are NULL where the debug information has none.
struct counter_probe {
	const char *name; // as profiles know the function
	const char *linkage_name, *file;
	uint64_t line;
	uint64_t hash, address, counters;
	bool is_complete; // the name and those three numbers are there
	// The MC/DC bitmap, which clang describes from 23 on.
	uint64_t bitmap_address, bitmap_bits;
};

// Visits the probes in file order, and stops at the first error. Finding files takes time.
struct pgokit_error *
binary_visit_probes(struct binary *binary, bool wants_files,
                    struct pgokit_error *(*visit)(void *context, const struct counter_probe *probe),
                    void *context);
