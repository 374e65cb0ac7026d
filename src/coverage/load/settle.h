// Deciding which of the evaluated records count.
#pragma once

#include "coverage/load/evaluate.h"
#include "coverage/load/losses.h"
#include "coverage/load/naming.h"

// Fills `coverage->functions` with the first counted record of each name and list of files, and
// `coverage->left_out` with the functions that have none.
//
// `names` may be NULL, which leaves the functions nameless. If that could make another difference,
// `*lacked_names` is set, and the caller must settle them again, with names.
struct pgokit_error *settle_functions(const struct gathering *gathering,
                                      const struct evaluation *evaluation,
                                      const struct function_name *names, struct coverage *coverage,
                                      struct losses *losses, bool *lacked_names);
