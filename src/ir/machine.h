// The target machine that clang compiles a module for. Inline costs depend on it.
#pragma once

#include "ir/module.h"

// Creates the machine on first use; it belongs to the module. Returns NULL if the module has no
// triple, or if LLVM was built without that target.
LLVMTargetMachineRef ir_machine(struct ir_module *ir);
