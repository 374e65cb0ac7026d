// The data access part of a MemProf section.
#pragma once

#include "memprof/indexed/indexed.h"

struct pgokit_error *memprof_accesses_read(struct cursor *in, struct memprof_profile *out);
void memprof_accesses_write(const struct memprof_profile *profile, struct buffer *out);
