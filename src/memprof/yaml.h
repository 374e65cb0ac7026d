// MemProf profiles as YAML.
#pragma once

#include "base/buffer.h"
#include "memprof/model.h"

// Whether a file that begins with `head` looks like MemProf YAML, even if it is damaged further on.
bool memprof_yaml_detect(struct str head);

// The data is added to `out`, which must be discarded after a failure.
struct pgokit_error *memprof_yaml_read(struct str text, const char *path,
                                       struct memprof_profile *out);

// The comments that LLVM prints above a profile.
void memprof_yaml_write_summary(const struct memprof_profile *profile,
                                const struct memprof_summary *summary, struct buffer *out);

// One document, with the fields of the profile's schema.
void memprof_yaml_write(const struct memprof_profile *profile, const struct warnings *warnings,
                        struct buffer *out);
