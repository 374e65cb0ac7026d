// The executable that raw MemProf files came from. Threads may share one.
#pragma once

#include "memprof/raw/raw.h"

struct memprof_program;

struct pgokit_error *memprof_program_open(const char *path, struct memprof_program **out);

// Closes `*program`, which may be NULL, and sets it to NULL.
void memprof_program_close(struct memprof_program **program);

// Both functions take the bytes of a raw MemProf file. The first adds its data to an empty profile,
// and the second writes what `show` prints. If `program` is NULL, they fail with an error that
// gives the build ID of the executable that is needed.
struct pgokit_error *memprof_program_read(struct memprof_program *program, struct str bytes,
                                          const char *path, struct memprof_profile *out);
struct pgokit_error *memprof_program_list(struct memprof_program *program, struct str bytes,
                                          const char *path, struct buffer *out);
