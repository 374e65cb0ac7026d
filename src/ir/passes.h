// Running LLVM's passes.
#pragma once

#include "ir/module.h"
#include "toolchain/level.h"

// Sets one of LLVM's options, such as "-inline-cost-full", for the rest of the process.
// LLVM ignores one that it does not know.
void ir_set_option(const char *option);

// Like ir_set_option(), for a boolean option. `name` has no leading dash.
void ir_set_switch(const char *name, bool on);

// Runs a pipeline, written as for `opt -passes=`, with the module's target machine.
struct pgokit_error *ir_run_passes(struct ir_module *ir, const char *pipeline);

// Runs the passes that clang runs on the front end's output before it instruments the code or reads
// an instrumentation profile. The inliner thresholds that this sets stay in effect for the rest of
// the process.
struct pgokit_error *ir_prepare_for_counters(struct ir_module *ir, enum opt_level level);

// Runs the passes that clang runs before it reads a sample profile. They add pseudo-probes if
// `with_probes` is set, and otherwise discriminators.
struct pgokit_error *ir_prepare_for_samples(struct ir_module *ir, enum opt_level level,
                                            bool with_probes);

// Runs indirect call promotion, which adds a guarded direct call for each hot target in a call's
// "VP" metadata. With `from_samples`, the new calls are also given call counts.
struct pgokit_error *ir_promote_calls(struct ir_module *ir, bool from_samples);

// Specialises memcpy() and similar calls: each hot size in a call's "VP" metadata gets a guarded
// version of the call with that size as a constant.
struct pgokit_error *ir_promote_sizes(struct ir_module *ir);
