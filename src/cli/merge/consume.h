// merge --consume, once or until it is interrupted.
#pragma once

#include "consume/consume.h"

struct pgokit_error *run_consumer(const struct consume_options *options, bool watch);
