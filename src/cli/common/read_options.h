// The options that say how to read profiles, which several commands share.
#pragma once

#include "cli/common/options.h"
#include "profile/file.h"

extern struct option kind_options[];        // --instr, --sample, --memory
extern struct option program_options[];     // the program behind raw files
extern struct option correlation_options[]; // finding such programs
extern struct option sample_read_options[];

// Options of LLVM's libraries, which every llvm-profdata command accepts. List this group last, so
// that it takes only those that the command does not define. The command must warn that they have
// no effect.
extern struct option library_options[];

// Checks that the given ones go together.
struct pgokit_error *read_options_get(struct read_options *out);

// Warns of the options that name a program which no input needed.
void read_options_warn_unused(bool had_raw_counters, bool had_raw_memprof);

// Warns of the options for reading samples if --fs-discriminator-pass is missing. Without it they
// only mark the output as flow-sensitive, so this is for commands that write no profile.
void read_options_warn_unused_mark(void);
