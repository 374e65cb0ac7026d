// What report_add_profile() does for each kind of profile.
#pragma once

#include "report/report.h"

struct pgokit_error *report_add_counters(struct report *report,
                                         const struct instr_profile *profile);
struct pgokit_error *report_add_samples(struct report *report,
                                        const struct sample_profile *profile);
struct pgokit_error *report_add_memory(struct report *report,
                                       const struct memprof_profile *profile);

void report_source_free(struct report_source *source);

// Sorts `targets`, which must be in the report's arena. False when memory runs out.
bool report_add_call(struct report *report, struct report_call call, struct report_target *targets);
