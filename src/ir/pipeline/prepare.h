// The passes that clang runs on the front end's output before it reads a profile.
#pragma once

#include "ir/pipeline/gcov.h"
#include "toolchain/level.h"

// In both functions, `gcov` is NULL unless the compilation asks for gcov's coverage. At -O0 it must
// be NULL, because clang then adds those counters after it has read the profile.

// Clang runs the same passes before it instruments the code. The inliner thresholds that this sets
// stay in effect for the rest of the process.
struct pgokit_error *ir_prepare_for_counters(struct ir_module *ir, enum opt_level level,
                                             const struct ir_gcov *gcov);

// The passes add pseudo-probes if `with_probes` is set, and otherwise discriminators.
struct pgokit_error *ir_prepare_for_samples(struct ir_module *ir, enum opt_level level,
                                            const struct ir_gcov *gcov, bool with_probes);
