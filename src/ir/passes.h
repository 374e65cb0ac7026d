// Running LLVM's passes.
#pragma once

#include "ir/module.h"
#include "toolchain/level.h"

// Sets one of LLVM's options, such as "-inline-cost-full", for the rest of the process.
// LLVM ignores one that it does not know.
void ir_set_option(const char *option);

// The same for an option that is on or off. `name` has no dash.
void ir_set_switch(const char *name, bool on);

// `pipeline` is what `opt -passes=` takes. The passes see the module's target.
struct pgokit_error *ir_run_passes(struct ir_module *ir, const char *pipeline);

// What clang runs on the front end's output before it instruments or reads a counter profile.
// This leaves the inliner's thresholds set.
struct pgokit_error *ir_prepare_for_counters(struct ir_module *ir, enum opt_level level);

// What clang runs before it reads a sample profile, with discriminators or with pseudo-probes.
struct pgokit_error *ir_prepare_for_samples(struct ir_module *ir, enum opt_level level,
                                            bool with_probes);

// Guards the hot targets in "VP" records with direct calls. From samples, the new calls get counts.
struct pgokit_error *ir_promote_calls(struct ir_module *ir, bool from_samples);

// Gives memcpy() and its kin a constant-size copy for each hot size in their "VP" records.
struct pgokit_error *ir_promote_sizes(struct ir_module *ir);
