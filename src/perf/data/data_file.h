// Reads perf.data in one pass, in either the file layout or the pipe layout, compressed or not.
#pragma once

#include "perf/data/collector.h"

// Passes every record to the collector, but does not call collector_finish(). The path "-" means
// standard input.
struct pgokit_error *perf_data_read(const char *path, struct collector *collector);
