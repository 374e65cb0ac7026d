// Getting at the counters of a dump that a reader has accepted. Its file must still be open.
//
// The reader holds a sparse copy of a small counter section. A large one is left in the file, and
// read piece by piece when it is needed, so that a thread's memory does not grow with the program.
#pragma once

#include "instr/raw/read.h"
#include "instr/raw/record.h"

// A part of a dump's counter section. It lasts until the next one is taken.
struct counter_piece {
	const struct sparse_store *store;
	struct sparse_copy copy;
	size_t start, end; // byte offsets in the section
};

// Makes the copy of a dump that has just been found, if its section is small.
struct pgokit_error *raw_dump_hold_counters(struct raw_reader *reader, struct raw_dump *dump);

bool raw_dump_holds_counters(const struct raw_dump *dump);

static inline size_t raw_dump_counters_size(const struct raw_dump *dump)
{
	return (size_t)dump->layout->header.sizes[RAW_COUNTERS];
}

// Replaces `*piece`, which starts as zeros, with the next one. Call it while its `end` is less than
// raw_dump_counters_size().
struct pgokit_error *raw_dump_next_piece(struct raw_reader *reader, const struct raw_dump *dump,
                                         struct counter_piece *piece);

// Sets `*out`, which the caller frees even after a failure, to the whole section.
struct pgokit_error *raw_dump_copy_counters(const struct raw_reader *reader,
                                            const struct raw_dump *dump, char **out);

// Fails if the dump has a counter that no run can have reached. `word_bits` are those of all its
// pieces together.
struct pgokit_error *raw_dump_check_counters(const struct raw_reader *reader,
                                             const struct raw_dump *dump, uint64_t word_bits);

// The same check, of a copy of the whole section.
struct pgokit_error *raw_dump_check_section(const struct raw_reader *reader,
                                            const struct raw_dump *dump, const char *section);
