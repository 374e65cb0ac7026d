// The steps of `optimize` on standard error.
#pragma once

#include "optimize/job/request.h"

extern const struct step_display printed_steps;
