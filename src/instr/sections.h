// The encodings that raw and indexed files share: version words, binary IDs and value data.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "instr/model.h"

// Splits a header's version word into the version and the flags. Fails if a flag is unknown.
struct pgokit_error *version_word_split(uint64_t word, const char *path, uint32_t *version,
                                        uint64_t *flags);

// Reads all of `in`, and copies the IDs into the profile. `padded` says that each ID is padded to 8
// bytes, which is true of everything but raw version 7.
struct pgokit_error *binary_ids_read(struct cursor *in, bool padded, struct instr_profile *out);

void binary_ids_write(const struct instr_profile *profile, struct buffer *out);

// Reads one record's value data. `shape->sites` gets the site counts that the data has.
struct pgokit_error *value_data_read(struct cursor *in, struct arena *arena,
                                     struct instr_shape *shape, struct value_site **sites);

// No site may have more than INSTR_MAX_SITE_VALUES values.
void value_data_write(const struct instr_record *record, struct buffer *out);
