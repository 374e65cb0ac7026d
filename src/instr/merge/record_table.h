// The distinct records of a merge, each with its place in the flat arrays of sums.
#pragma once

#include "instr/model.h"

// An index into each of the arrays of sums (sums.h), or the length of each.
struct instr_places {
	size_t counters, bitmap, sites;
};

// One distinct record. Records with the same name and hash get separate entries if they cannot be
// added together, because their shapes differ or only some are pseudo counts.
struct instr_entry {
	const struct name *name;
	uint64_t hash;
	struct instr_shape shape;
	bool is_pseudo;
	struct instr_places at;
};

// All zeros is an empty table. Entries never move or change, so they may be read without a lock.
struct instr_record_table {
	VECTOR(const struct instr_entry *) entries;
	struct instr_places size;
	struct table index;
	struct arena arena;
};

static inline bool instr_entry_matches(const struct instr_entry *a, const struct instr_entry *b)
{
	return a->name == b->name && a->hash == b->hash && a->is_pseudo == b->is_pseudo &&
	       memcmp(&a->shape, &b->shape, sizeof(a->shape)) == 0;
}

// Makes room for at least this many entries in all. False when memory runs out.
bool instr_record_table_reserve(struct instr_record_table *record_table, size_t total);

// Finds or adds the entry that matches `key`. Returns NULL when memory runs out.
//
// `*previous` holds the index of the entry found last, and starts at 0. Programs that share code
// list its functions in the same order, so the entry after that one is tried before the hash table.
const struct instr_entry *instr_record_table_get(struct instr_record_table *record_table,
                                                 const struct instr_entry *key, size_t *previous);

void instr_record_table_free(struct instr_record_table *record_table);
