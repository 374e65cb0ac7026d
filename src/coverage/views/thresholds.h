// Checking that enough of the chosen files is covered.
#pragma once

#include "coverage/model.h"

// `minimums` has a percentage for each metric, or 0 for none. The error names each that is not met.
// One is not met if there is nothing to cover. Functions that are left out count as missed, since
// that could otherwise raise the share.
struct pgokit_error *check_thresholds(const struct coverage *coverage,
                                      const double minimums[METRIC_COUNT]);
