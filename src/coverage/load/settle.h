// Deciding which of the evaluated records count.
#pragma once

#include "coverage/load/evaluate.h"
#include "coverage/load/losses.h"

// Fills `coverage->functions` with the first counted record of each name and list of files, and
// `coverage->left_out` with the functions that have none.
struct pgokit_error *settle_functions(const struct gathering *gathering,
                                      const struct evaluation *evaluation,
                                      struct coverage *coverage, struct losses *losses);
