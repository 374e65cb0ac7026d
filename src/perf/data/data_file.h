// Reading perf.data: in the layout of a file or of a pipe, compressed or not, in one pass.
#pragma once

#include "perf/data/collector.h"

// Gives every record to the collector, without finishing it. "-" is standard input.
struct pgokit_error *perf_data_read(const char *path, struct collector *collector);
