// The report of `show`. Scripts parse it, so it follows llvm-profdata 22 to the byte.
#pragma once

#include "base/buffer.h"
#include "instr/inspect/survey.h"

// Prints the report on a profile whose records have all been surveyed, and visits them again if it
// must. Names are looked up in the profile's pool, which should hold no other profile's.
struct pgokit_error *instr_show_surveyed(struct instr_survey *survey, struct record_source records,
                                         const struct warnings *warnings, struct buffer *out);

// Does both steps, for a profile that holds its records.
struct pgokit_error *instr_show(const struct instr_profile *profile,
                                const struct instr_show_options *options,
                                const struct warnings *warnings, struct buffer *out);
