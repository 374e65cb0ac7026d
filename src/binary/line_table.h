// One unit's map from addresses to source positions.
//
// libdw sorts all of a unit's rows into one list. A linker leaves the rows of a discarded function
// at address 0, from where they can reach into live code, and in such a list they would be taken
// for that code's rows. So the line program is run here, one sequence at a time.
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

// Whether a range that starts here is code, rather than what a linker left of discarded code.
bool binary_is_code_address(const struct binary *binary, uint64_t address);

// `in` is at the unit's line program header.
struct pgokit_error *line_table_read(const struct binary *binary, struct cursor in,
                                     struct line_table *out);

// NULL if no row covers the address.
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);

void line_table_free(struct line_table *table);
