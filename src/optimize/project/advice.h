// Telling from a failed build's log what the user can do about it.
#pragma once

#include "optimize/job/job.h"

// `release` is that of the compiler, or 0 for the baseline, which has no flags of ours to blame.
const char *advise_on_build(struct job *job, const char *log, unsigned release);

// Why the first word of a command of the user's names no program, if the word itself tells; else
// NULL. A relative path starts at `folder`.
const char *advise_on_program_name(struct job *job, const char *word, const char *folder);
