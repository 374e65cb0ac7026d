// Reading a profile for a command that needs few of its records, or none. An indexed file may hold
// a million, so the others are neither decoded nor checked. Any other file goes to profile_read().
#pragma once

#include "profile/file.h"

// Like profile_read(), but `file.instr` may be left without records.
struct pgokit_error *profile_read_memprof(struct loaded_profile *profile,
                                          const struct warnings *warnings);

// Like profile_read(), but `file.instr` may be left with only the records of the functions in its
// temporal traces, and `file.memprof` empty. A file is read whole if that is faster.
struct pgokit_error *profile_read_traces(struct loaded_profile *profile,
                                         const struct warnings *warnings);
