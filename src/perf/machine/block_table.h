// Writes the frequencies of machine basic blocks as CSV or JSON.
#pragma once

#include "base/buffer.h"
#include "binary/block_map.h"
#include "binary/contents.h"
#include "perf/machine/counts.h"

enum block_format {
	BLOCKS_CSV,
	BLOCKS_LONG_CSV,
	BLOCKS_JSON,
};

struct block_table {
	const struct block_map *map;
	const struct binary_symbols *functions;
	// The measured counts, or NULL. If it is NULL, the functions for which the compiler
	// recorded no frequencies are left out.
	const struct code_counts *measured;
	enum block_format format;
};

void block_table_write(const struct block_table *table, struct buffer *out);
