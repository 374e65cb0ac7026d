// The options of `record` that print a compiler's flags instead of recording.
#pragma once

#include "cli/common/options.h"

extern struct option print_flags_options[];

bool print_flags_is_asked(void);

// `word_count` is the length of the command line, which may hold nothing else.
struct pgokit_error *print_flags(int word_count);
