// Reading a raw file (.profraw). The file is a series of dumps, each a complete raw profile with
// its own header: one for the program, and one for each instrumented shared library.
#pragma once

#include "instr/raw/cache.h"
#include "instr/raw/sparse_copy.h"
#include "instr/value_sums.h"

struct raw_dump {
	struct raw_layout *layout;
	uint64_t counters_offset;    // in the file
	struct sparse_copy counters; // if they are held; see counters.h
	const uint8_t *bitmap;
	size_t first_value, value_count; // in the reader's `values`
	uint64_t value_count_bits;       // the counts of those values, ORed together
	bool lacks_values;               // it has value sites, but no value data at all
};

// Whether to keep the counters of a truncated file, and where their function names may come from.
enum raw_salvage {
	RAW_SALVAGE_NOTHING,
	RAW_SALVAGE_WITH_OWN_NAMES,
	RAW_SALVAGE_WITH_ANY_NAMES, // also names that other inputs have put in the pool
};

// Set `cache` and zero the rest. One reader reads many files in turn, and reuses its memory.
struct raw_reader {
	struct raw_cache *cache;
	struct input *file; // the one read last; borrowed
	VECTOR(struct raw_dump) dumps;
	struct sparse_store held, piece;
	struct listed_values values; // with addresses turned into name hashes
	bool has_value_data;         // in some dump of this file
	struct arena arena;
	VECTOR(uint64_t) call_targets; // scratch, with their places among the values
	VECTOR(size_t) call_places;
};

// Reads the file and validates its whole structure. If a truncated file is salvaged, a warning says
// what was kept and what was lost.
struct pgokit_error *raw_reader_read(struct raw_reader *reader, struct input *file,
                                     enum raw_salvage salvage, const struct warnings *warnings);

// Fails if what was read has a count that no run can have reached. A merge checks the counters that
// are not held as it adds them. If failing then is soon enough, `held_only` saves reading them
// twice.
struct pgokit_error *raw_reader_check_counts(struct raw_reader *reader, bool held_only);

// Sets `*out` to whether a running program may still be updating this file through a memory
// mapping, as in continuous mode (%c). That is impossible for formats other than raw. A raw file
// with value data is taken to be finished, because continuous mode writes none.
struct pgokit_error *raw_may_be_continuous(struct input *file, bool *out);

void raw_reader_free(struct raw_reader *reader);

// Reads the value data of a dump, which starts at `*offset`, and moves `*offset` past it. `*done`
// is set to the number of functions whose data was read, even after a failure.
struct pgokit_error *raw_read_values(struct raw_reader *reader, struct input *file,
                                     const struct raw_header *header,
                                     struct raw_placement placement, struct raw_dump *dump,
                                     uint64_t *offset, size_t *done);

struct instr_origin raw_dump_origin(const struct raw_dump *dump);

// Decodes the counter at `bytes`, using the byte order and counter size in `header`.
static inline uint64_t raw_load_counter(const struct raw_header *header, const char *bytes)
{
	// A coverage byte starts at 0xff, and the program clears it.
	return header->flags & INSTR_BYTE_COVERAGE ? !*bytes : load_u64(bytes, header->big_endian);
}

// These copy the reader's dumps into an empty profile. The first copies everything, the second all
// but the records, and the third only the temporal trace. The file must still be open.
struct pgokit_error *raw_reader_to_profile(const struct raw_reader *reader,
                                           struct instr_profile *out);
struct pgokit_error *raw_reader_to_outline(const struct raw_reader *reader,
                                           struct instr_profile *out);
struct pgokit_error *raw_reader_to_trace(const struct raw_reader *reader,
                                         struct instr_profile *out);
