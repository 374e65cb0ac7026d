// Bounds the size of a report, so that a browser can open it.
#pragma once

#include "report/report.h"

// Keeps the heaviest rows of each list, and records what it leaves out. Nothing may be added to the
// report afterwards. Returns false when memory runs out.
bool report_trim(struct report *report);
