// The programs and libraries that a build has made.
#pragma once

#include "optimize/job/job.h"

// Appends the executables and shared libraries below `folder`, sorted by path.
struct pgokit_error *programs_find(struct job *job, const char *folder, struct text_list *out);

// A hash of their contents and of the static libraries'. It is never 0.
struct pgokit_error *programs_hash(struct job *job, const char *folder, uint64_t *out);

// The user may move, strip or remake a build's programs, and it then no longer holds.
struct pgokit_error *programs_record(struct job *job, const char *folder);
bool programs_are_as_recorded(struct job *job, const char *folder);
