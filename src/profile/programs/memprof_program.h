// The executable that raw MemProf files came from. Threads may share one.
#pragma once

#include "memprof/raw/raw.h"

struct memprof_program;

struct pgokit_error *memprof_program_open(const char *path, struct memprof_program **out);

// `*program` may be NULL, and is afterwards.
void memprof_program_close(struct memprof_program **program);

// Both take the bytes of a raw file. If `program` is NULL they fail, naming the one that is needed.
// The first adds to an empty profile; the second writes what `show` prints.
struct pgokit_error *memprof_program_read(struct memprof_program *program, struct str bytes,
                                          const char *path, struct memprof_profile *out);
struct pgokit_error *memprof_program_list(struct memprof_program *program, struct str bytes,
                                          const char *path, struct buffer *out);
