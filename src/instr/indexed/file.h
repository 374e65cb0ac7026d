// Where the parts of an indexed file are, and reading those that follow the records.
#pragma once

#include "format/summary.h"
#include "instr/indexed/indexed.h"

struct indexed_file {
	struct input *input;
	struct instr_origin origin; // what the header and the number of items tell
	uint64_t offsets[INDEXED_SECTION_COUNT];
	uint64_t summary_offset, context_summary_offset; // 0 if the file has no such summary
	uint64_t items_start, items_end, item_count;
	uint64_t buckets_start, bucket_count; // the whole array lies within the file
};

// Reads the header and the sizes of the hash table. `*out` borrows `input`, and owns nothing.
struct pgokit_error *indexed_file_open(struct input *input, struct indexed_file *out);

// Reads one of the two stored summaries. `out` stays empty if the file lacks it.
struct pgokit_error *indexed_file_read_summary(const struct indexed_file *file,
                                               bool context_sensitive, struct summary *out);

// Fails if the file ends within its binary IDs, vtable names or traces. It reads only their sizes.
struct pgokit_error *indexed_file_check_length(const struct indexed_file *file);

// Adds only the vtable names to `out`.
struct pgokit_error *indexed_file_read_vtable_names(const struct indexed_file *file,
                                                    struct instr_profile *out);

// Opens the file, and reads all that an instr_profile holds but the records.
struct pgokit_error *indexed_read_without_records(struct input *input, struct indexed_file *file,
                                                  struct instr_profile *out);

// Adds the binary IDs, vtable names and temporal traces to `out`.
struct pgokit_error *indexed_file_read_sections(const struct indexed_file *file,
                                                struct instr_profile *out);
