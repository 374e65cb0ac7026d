// Walking a module, and the plain facts about its functions, variables and instructions.
#pragma once

#include "ir/module.h"

// Given NULL, these start at the first. They end with NULL.
LLVMValueRef ir_next_definition(const struct ir_module *ir, LLVMValueRef function);
LLVMValueRef ir_next_variable(const struct ir_module *ir, LLVMValueRef variable);
LLVMValueRef ir_next_instruction(LLVMBasicBlockRef block, LLVMValueRef instruction);

// It is followed by a NUL.
struct str ir_name(LLVMValueRef value);

// Whether a function or variable is private to its file.
bool ir_is_local(LLVMValueRef global);

// Whether other files may define it too, as they do inline and weak functions.
bool ir_is_mergeable(LLVMValueRef global);

// Whether this module emits it.
bool ir_is_defined_here(LLVMValueRef global);

// Whether the source names its section.
bool ir_has_section(LLVMValueRef global);

// Attributes of a function that take no value, such as "cold".
bool ir_has_attribute(LLVMValueRef function, const char *name);
void ir_add_attribute(const struct ir_module *ir, LLVMValueRef function, const char *name);
void ir_remove_attribute(LLVMValueRef function, const char *name);

// A call, an invoke or a callbr.
bool ir_is_call(LLVMValueRef instruction);

// A call through a pointer; not one of inline assembly or of a constant.
bool ir_is_indirect_call(LLVMValueRef instruction);

// The function that is called directly, or NULL.
LLVMValueRef ir_callee(LLVMValueRef instruction);
