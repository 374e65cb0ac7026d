// Deciding which of the evaluated records count, and warning of those that are lost.
#pragma once

#include "coverage/load/evaluate.h"

// Fills `coverage->functions` with the first counted record of each name and list of files. The
// warnings name all the functions that they concern if `names_all`, and otherwise the first few.
struct pgokit_error *settle_functions(const struct gathering *gathering,
                                      struct evaluation *evaluation, bool names_all,
                                      const struct warnings *warnings, struct coverage *coverage);
