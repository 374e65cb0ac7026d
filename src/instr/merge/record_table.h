// The distinct records of a merge, each with its place in the flat arrays of sums.
#pragma once

#include "instr/model.h"

// An index into each of the arrays of sums (sums.h), or the length of each. Four billion counters
// would take 32 GiB, so a merge that needs more fails as if memory had run out.
struct instr_places {
	uint32_t counters, bitmap, sites;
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

// An entry as the table stores it, in half a cache line. The shape of nearly every function fits in
// `form` itself; for the others, `form` is the number of a `struct unusual_form`.
struct packed_entry {
	const struct name *name;
	uint64_t hash;
	struct instr_places at;
	uint32_t form;
};

struct unusual_form {
	struct instr_shape shape;
	bool is_pseudo;
};

// All zeros is an empty table.
struct instr_record_table {
	VECTOR(struct packed_entry) entries;
	VECTOR(struct unusual_form) unusual_forms;
	struct instr_places size;
	bool has_pseudo_counts;
	struct index_table index;
};

enum {
	// A usual form has its lowest bit set, and then fields of these widths.
	FORM_COUNTER_BITS = 15,
	FORM_SITE_BITS = 8, // call targets, and then memop sizes
};

// Returns 0 if the form is not a usual one.
static inline uint32_t instr_usual_form(const struct instr_shape *shape, bool is_pseudo)
{
	uint32_t calls = shape->sites[VALUE_CALL_TARGET], sizes = shape->sites[VALUE_MEMOP_SIZE];

	if (is_pseudo | shape->bitmap_bytes | shape->sites[VALUE_VTABLE] |
	    shape->counters >> FORM_COUNTER_BITS | (calls | sizes) >> FORM_SITE_BITS)
		return 0;
	return ((sizes << FORM_SITE_BITS | calls) << FORM_COUNTER_BITS | shape->counters) << 1 | 1;
}

static inline struct instr_entry instr_entry_unpack(const struct instr_record_table *table,
                                                    const struct packed_entry *packed)
{
	struct instr_entry entry = { .name = packed->name, .hash = packed->hash, .at = packed->at };
	uint32_t form = packed->form >> 1, sites = form >> FORM_COUNTER_BITS;

	if (packed->form & 1) {
		entry.shape.counters = form % (1 << FORM_COUNTER_BITS);
		entry.shape.sites[VALUE_CALL_TARGET] = sites % (1 << FORM_SITE_BITS);
		entry.shape.sites[VALUE_MEMOP_SIZE] = sites >> FORM_SITE_BITS;
	} else {
		entry.shape = table->unusual_forms.items[form].shape;
		entry.is_pseudo = table->unusual_forms.items[form].is_pseudo;
	}
	return entry;
}

static inline bool instr_entry_has_form(const struct instr_record_table *table,
                                        const struct packed_entry *entry,
                                        const struct instr_shape *shape, bool is_pseudo)
{
	if (entry->form & 1)
		return entry->form == instr_usual_form(shape, is_pseudo);
	const struct unusual_form *form = &table->unusual_forms.items[entry->form >> 1];
	return form->is_pseudo == is_pseudo && memcmp(&form->shape, shape, sizeof(*shape)) == 0;
}

// Makes room for at least this many entries in all. False when memory runs out.
bool instr_record_table_reserve(struct instr_record_table *table, size_t total);

// A record whose name need not be in the pool.
struct instr_key {
	struct str name;
	uint64_t name_hash, hash;
	const struct instr_shape *shape;
	bool is_pseudo;
};

static inline bool instr_entry_matches(const struct instr_record_table *table,
                                       const struct packed_entry *entry,
                                       const struct instr_key *key)
{
	return entry->hash == key->hash &&
	       instr_entry_has_form(table, entry, key->shape, key->is_pseudo) &&
	       entry->name->hash == key->name_hash && str_equal(name_str(entry->name), key->name);
}

// Returns the entry that matches, or NULL. It is valid until the table grows.
const struct packed_entry *instr_record_table_find(const struct instr_record_table *table,
                                                   const struct instr_key *key);

// Sets the place of each of `entries` to that of the equal entry in the table, which is added if
// there is none. Returns false when memory runs out.
//
// `*next` starts at 0, and holds the index after the entry found last. Programs that share code
// list its functions in the same order, so that entry is tried before the hash table.
bool instr_record_table_enter(struct instr_record_table *table, struct instr_entry *entries,
                              size_t len, size_t *next);

// Saves memory. instr_record_table_find() then finds nothing, until reserving room or entering a
// record has rebuilt the index.
static inline void instr_record_table_drop_index(struct instr_record_table *table)
{
	index_table_free(&table->index);
}

void instr_record_table_free(struct instr_record_table *table);
