// The source files that were compiled into a program.
#pragma once

#include "base/words.h"
#include "binary/binary.h"

// Appends the name of each compile unit, as the compiler was given it and after any
// -fdebug-prefix-map. The names last as long as the binary.
struct pgokit_error *binary_read_unit_names(struct binary *binary, struct text_list *out);
