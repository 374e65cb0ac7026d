// Finding the functions that a dump's call targets are the addresses of.
#pragma once

#include "instr/raw/layout.h"

// Fills in the layout's `by_address`. False when memory runs out.
bool raw_layout_index_addresses(struct raw_layout *layout);

// Replaces each of the addresses, which a dump recorded, with the name hash of its function, or
// with 0 if the dump has no record of that function. If the linker folded identical functions to
// one address, the first one's name is used.
struct pgokit_error *raw_resolve_addresses(const struct raw_layout *layout, struct input *file,
                                           const struct raw_header *header,
                                           struct raw_placement placement, uint64_t *addresses,
                                           size_t len);
