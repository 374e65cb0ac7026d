// The encodings that raw and indexed files share: version words, binary IDs and value data.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "instr/value_sums.h"

enum {
	VALUE_HEADER_SIZE = 8, // of a record's value data, and of each kind in it
	VALUE_SIZE = 16
};

// Splits a header's version word into the version and the flags. Fails if a flag is unknown.
struct pgokit_error *version_word_split(uint64_t word, const char *path, uint32_t *version,
                                        uint64_t *flags);

// Reads all of `in`, and copies the IDs into the profile. `padded` says that each ID is padded to 8
// bytes, which is true of everything but raw version 7.
struct pgokit_error *binary_ids_read(struct cursor *in, bool padded, struct instr_profile *out);

void binary_ids_write(const struct instr_profile *profile, struct buffer *out);

// One record's value data, checked but still as the file has it. For each kind that has sites,
// there is a byte with the length of each site, then padding, and then the values.
struct value_data {
	const uint8_t *kinds[VALUE_KIND_COUNT];
	size_t value_count;
};

// Reads one record's value data in an indexed file, whose first word has been read as `header`.
// `shape->sites` and `*out` start as zeros, and get what the data has.
struct pgokit_error *value_data_locate(struct cursor *in, uint64_t header,
                                       struct instr_shape *shape, struct value_data *out);

// Returns the record's sites, or NULL when memory runs out.
struct value_site *value_data_copy(const struct value_data *data, const struct instr_shape *shape,
                                   struct arena *arena);

// Appends the values, with sites numbered from `first_site`. False when memory runs out.
bool value_data_list(const struct value_data *data, const struct instr_shape *shape,
                     uint32_t first_site, struct listed_values *out);

size_t value_data_size(const struct instr_record *record);

// Writes value_data_size() bytes, and returns their end. That size must fit in 32 bits, and no site
// may have more than INSTR_MAX_SITE_VALUES values.
char *value_data_write(const struct instr_record *record, char *out);
