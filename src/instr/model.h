// The in-memory model of an instrumentation profile. It is independent of any file format.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "format/names/names.h"

// The profile's flags (LLVM's VARIANT_MASK_*), at the bits that they have in a file's version word.
#define INSTR_LOOP_ENTRIES (UINT64_C(1) << 55)
#define INSTR_IR (UINT64_C(1) << 56)
#define INSTR_CONTEXT_SENSITIVE (UINT64_C(1) << 57)
#define INSTR_ENTRY_FIRST (UINT64_C(1) << 58)
#define INSTR_DEBUG_CORRELATED (UINT64_C(1) << 59)
#define INSTR_BYTE_COVERAGE (UINT64_C(1) << 60)
#define INSTR_ENTRY_ONLY (UINT64_C(1) << 61)
#define INSTR_MEMPROF (UINT64_C(1) << 62)
#define INSTR_TEMPORAL (UINT64_C(1) << 63)
#define INSTR_KNOWN_FLAGS (~UINT64_C(0) << 55)

// In an IR profile, this bit of a function hash marks a context-sensitive record.
#define INSTR_HASH_CONTEXT_SENSITIVE (UINT64_C(1) << 60)

// A first counter above INSTR_MAX_COUNT is a pseudo count: it marks the function as hot or warm,
// and the record's counters are not real counts.
#define INSTR_MAX_COUNT (UINT64_MAX - 2)
#define INSTR_PSEUDO_WARM (UINT64_MAX - 1)
#define INSTR_PSEUDO_HOT UINT64_MAX

enum {
	INSTR_MAX_SITE_VALUES = 255,     // in an output
	INSTR_MAX_LISTED_VALUES = 65535, // in a site of an input
};

enum value_kind {
	VALUE_CALL_TARGET,
	VALUE_MEMOP_SIZE,
	VALUE_VTABLE,
	VALUE_KIND_COUNT,
};

// Call targets and vtables are name hashes; 0 is a symbol outside the program.
struct site_value {
	uint64_t value, count;
};

struct value_site {
	struct site_value *items;
	size_t len;
};

// The shape of a record is its number of counters, bitmap bytes and value sites of each kind.
// Records can be added together only if their shapes are equal.
struct instr_shape {
	uint32_t counters; // at least 1
	uint32_t bitmap_bytes;
	uint32_t sites[VALUE_KIND_COUNT];
};

struct instr_record {
	const struct name *name;
	uint64_t hash; // the function hash, which reflects its control flow
	uint64_t *counters;
	uint8_t *bitmap;
	struct value_site *sites; // grouped by kind, in the order of `enum value_kind`
	struct instr_shape shape;
};

// A temporal trace: the functions of one run, in the order in which they were first called.
struct instr_trace {
	uint64_t weight;
	uint64_t *name_hashes;
	size_t len;
};

enum instr_format {
	INSTR_FORMAT_TEXT,
	INSTR_FORMAT_RAW,
	INSTR_FORMAT_INDEXED,
};

// The format, version and other properties of the file that a profile was read from.
struct instr_origin {
	enum instr_format format;
	uint32_t version; // 0 for text
	uint64_t flags;
	bool declares_level; // false for text with neither ":fe" nor ":ir"
	bool has_records, has_binary_ids;
	bool has_gpu_uniformity; // the data itself is not kept
	// The rest is for raw files.
	bool lacks_values; // it has value sites, but no value data at all
	bool big_endian;
	uint8_t pointer_size, value_kinds;
	uint32_t dumps;
};

// Set `names` and zero the rest to get an empty profile.
struct instr_profile {
	struct name_pool *names; // borrowed
	struct instr_origin origin;
	VECTOR(struct instr_record) records; // in file order; by name and hash after a merge
	VECTOR(struct str) binary_ids;
	struct name_list vtable_names;
	VECTOR(struct instr_trace) traces;
	uint64_t traces_seen; // `traces` is a sample of this many
	struct arena arena;   // holds what the items above point to
};

static inline size_t instr_shape_site_count(const struct instr_shape *shape)
{
	return (size_t)shape->sites[VALUE_CALL_TARGET] + shape->sites[VALUE_MEMOP_SIZE] +
	       shape->sites[VALUE_VTABLE];
}

// How many sites come before those of `kind`.
static inline size_t instr_shape_first_site(const struct instr_shape *shape, enum value_kind kind)
{
	size_t first = 0;

	for (unsigned earlier = 0; earlier < kind; earlier++)
		first += shape->sites[earlier];
	return first;
}

static inline struct value_site *instr_record_site(const struct instr_record *record,
                                                   enum value_kind kind, size_t index)
{
	return &record->sites[instr_shape_first_site(&record->shape, kind) + index];
}

static inline bool instr_record_is_pseudo(const struct instr_record *record)
{
	return record->counters[0] > INSTR_MAX_COUNT;
}

static inline bool instr_record_is_context_sensitive(const struct instr_profile *profile,
                                                     const struct instr_record *record)
{
	return (profile->origin.flags & INSTR_IR) && (record->hash & INSTR_HASH_CONTEXT_SENSITIVE);
}

// These return the saturating sum and the maximum of a record's counters.
uint64_t instr_record_sum(const struct instr_record *record);
uint64_t instr_record_max(const struct instr_record *record);

// The index just past the records that share the name of record `first`.
size_t instr_profile_name_end(const struct instr_profile *profile, size_t first);

// Maps the hash of every function and vtable name in the profile to its `struct name`.
struct pgokit_error *instr_profile_symbols(const struct instr_profile *profile, struct table *out);

// Empties the profile, and keeps its memory for the next file.
void instr_profile_reset(struct instr_profile *profile);
void instr_profile_free(struct instr_profile *profile);
