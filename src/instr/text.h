// The text format (.proftext).
#pragma once

#include "base/buffer.h"
#include "instr/model.h"

#define INSTR_EXTERNAL_SYMBOL "** External Symbol **"

struct pgokit_error *instr_text_read(struct str text, const char *path, struct instr_profile *out);

// Fails for a name that would not read back, such as one with a line break.
struct pgokit_error *instr_text_write(const struct instr_profile *profile,
                                      const struct warnings *warnings, struct buffer *out);

// `symbols` maps name hashes to names.
void instr_text_write_record(const struct instr_record *record, const struct table *symbols,
                             struct buffer *out);
