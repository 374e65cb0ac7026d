// The options that say how to read profiles, which several commands share.
#pragma once

#include "cli/common/options.h"
#include "profile/file.h"

extern struct option kind_options[];        // --instr, --sample, --memory
extern struct option program_options[];     // the program behind raw files
extern struct option correlation_options[]; // finding such programs
extern struct option sample_read_options[];

// Flags of LLVM's libraries, which every command of llvm-profdata takes. As the last group, they
// catch those that a command has no use for; the command must then warn of them.
extern struct option library_options[];

// Checks that the given ones go together.
struct pgokit_error *read_options_get(struct read_options *out);

// Warns of the options that name a program which no input needed.
void read_options_warn_unused(bool had_raw_counters, bool had_raw_memprof);

// For commands that write no profile, and so have no use for the flow-sensitive mark by itself.
void read_options_warn_unused_mark(void);
