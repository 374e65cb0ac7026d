// Running LLVM's passes.
#pragma once

#include "ir/module.h"

// Sets one of LLVM's options, such as "-inline-cost-full", for the rest of the process.
// LLVM ignores one that it does not know.
void ir_set_option(const char *option);

// Like ir_set_option(), for a boolean option. `name` has no leading dash.
void ir_set_switch(const char *name, bool on);

// Runs a pipeline, written as for `opt -passes=`, with the module's target machine.
struct pgokit_error *ir_run_passes(struct ir_module *ir, const char *pipeline);
