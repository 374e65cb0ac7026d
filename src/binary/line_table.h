// The DWARF line table of one compile unit, which maps addresses to source positions.
//
// libdw's reader is not used, because it sorts all of a unit's rows into one list. A linker
// relocates a discarded function to address 0, so its rows can overlap live code, and in one list
// they would be mistaken for that code's rows. This reader runs the line number program itself, and
// keeps the sequences apart.
#pragma once

#include "base/cursor.h"
#include "binary/binary.h"
#include "binary/ranges.h"

struct line_row {
	uint64_t address;
	uint32_t file, line, column, discriminator;
};

// All zeros is an empty table.
struct line_table {
	VECTOR(struct line_row) rows;
	VECTOR(size_t) sequence_ends; // indexes into `rows`
	struct range_index sequences;
};

// Whether a range that starts at `address` is live code, not code that the linker discarded.
bool binary_is_code_address(const struct binary *binary, uint64_t address);

// `in` is at the unit's line program header.
struct pgokit_error *line_table_read(const struct binary *binary, struct cursor in,
                                     struct line_table *out);

// NULL if no row covers the address.
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);

void line_table_free(struct line_table *table);
