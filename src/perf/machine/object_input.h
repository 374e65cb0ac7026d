// The file that `blocks` is given: ELF, or IR that has to be compiled first.
#pragma once

#include "binary/binary.h"

// "-" is standard input. `llc` may be NULL, to look for one. `*was_ir` says whether it was run.
struct pgokit_error *object_input_open(const char *path, const char *llc, bool *was_ir,
                                       struct binary **out);
