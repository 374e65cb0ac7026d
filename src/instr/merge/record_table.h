// The distinct records of a merge, each with its place in the flat arrays of sums.
#pragma once

#include "instr/model.h"

// An index into each of the arrays of sums (sums.h), or the length of each.
struct instr_places {
	size_t counters;
	uint32_t bitmap, sites;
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

// All zeros is an empty table.
struct instr_record_table {
	VECTOR(struct instr_entry) entries;
	struct instr_places size;
	bool has_pseudo_counts;
	struct index_table index;
};

// Makes room for at least this many entries in all. False when memory runs out.
bool instr_record_table_reserve(struct instr_record_table *table, size_t total);

// A record whose name need not be in the pool.
struct instr_key {
	struct str name;
	uint64_t name_hash, hash;
	const struct instr_shape *shape;
	bool is_pseudo;
};

static inline bool instr_entry_matches(const struct instr_entry *entry, const struct instr_key *key)
{
	return entry->hash == key->hash && entry->is_pseudo == key->is_pseudo &&
	       memcmp(&entry->shape, key->shape, sizeof(entry->shape)) == 0 &&
	       entry->name->hash == key->name_hash && str_equal(name_str(entry->name), key->name);
}

// Returns the entry that matches, or NULL. It is valid until the table grows.
const struct instr_entry *instr_record_table_find(const struct instr_record_table *table,
                                                  const struct instr_key *key);

void instr_record_table_prefetch(const struct instr_record_table *table,
                                 const struct instr_key *key);

// Sets the place of each of `entries` to that of the equal entry in the table, which is added if
// there is none. Returns false when memory runs out.
//
// `*next` starts at 0, and holds the index after the entry found last. Programs that share code
// list its functions in the same order, so that entry is tried before the hash table.
bool instr_record_table_enter(struct instr_record_table *table, struct instr_entry *entries,
                              size_t len, size_t *next);

void instr_record_table_free(struct instr_record_table *table);
