// Maps an address to the stack of functions inlined there. A compile unit is indexed on the first
// look-up that falls in it. After that, a look-up costs a few binary searches.
#pragma once

#include "binary/binary.h"

struct source_frame {
	const char *function;   // the linkage name, or the plain name if there is none; never NULL
	uint32_t function_line; // where the function is declared
	// The position of the instruction in the innermost frame, and of the inlined call in the
	// others.
	uint32_t line, column, discriminator;
	void *die; // private to the symbolizer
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

// `address` is a link-time address, not a run-time one. The stack is empty if no function is
// described there. It stays valid until the next look-up, and its names until binary_close().
struct pgokit_error *symbolizer_lookup(struct symbolizer *symbolizer, uint64_t address,
                                       struct inline_stack *out);

// Gives a number for the compile unit whose code includes the address. False if there is none.
bool symbolizer_find_unit(const struct symbolizer *symbolizer, uint64_t address, size_t *unit);

// Returns a hash of the file and line that define a frame's function. It tells different functions
// of one name apart, even in different binaries.
uint64_t symbolizer_hash_definition(const struct symbolizer *symbolizer,
                                    const struct source_frame *frame);

// Frees the symbolizer, and sets `*symbolizer` to NULL. It may already be NULL.
void symbolizer_free(struct symbolizer **symbolizer);
