// From an address to the functions inlined there. A compile unit is indexed when the first address
// falls in it; after that a lookup is three binary searches.
#pragma once

#include "binary/binary.h"

struct source_frame {
	const char *function;   // the linkage name, or the plain name if there is none; never NULL
	uint32_t function_line; // where the function is declared
	// Of the instruction in the innermost frame, and of the inlined call in the others.
	uint32_t line, column, discriminator;
};

// Innermost first. The last frame is the function that was not inlined.
struct inline_stack {
	const struct source_frame *items;
	size_t len;
	const char *unit; // the source file that was compiled; never NULL if there are frames
};

struct symbolizer;

// `binary` must outlive the symbolizer. Fails if it has no debug information that can be read.
struct pgokit_error *symbolizer_new(struct binary *binary, struct symbolizer **out);

// `address` is as linked, not as loaded. The stack is empty if no function is described there.
// It lasts until the next lookup, and its names as long as the binary.
struct pgokit_error *symbolizer_lookup(struct symbolizer *symbolizer, uint64_t address,
                                       struct inline_stack *out);

// `*symbolizer` may be NULL, and is afterwards.
void symbolizer_free(struct symbolizer **symbolizer);
