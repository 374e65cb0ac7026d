// Walks over a module, and answers simple questions about its functions, variables and
// instructions.
#pragma once

#include "ir/module.h"

// These iterators return the first item when given NULL, and NULL after the last item.
LLVMValueRef ir_next_function(const struct ir_module *ir, LLVMValueRef function);
LLVMValueRef ir_next_definition(const struct ir_module *ir, LLVMValueRef function);
LLVMValueRef ir_next_variable(const struct ir_module *ir, LLVMValueRef variable);
LLVMValueRef ir_next_instruction(LLVMBasicBlockRef block, LLVMValueRef instruction);

// Returns the value's name. A NUL follows it, so `data` can be used as a C string.
struct str ir_name(LLVMValueRef value);

// Whether a function or variable is private to its file.
bool ir_is_local(LLVMValueRef global);

// Whether other files may define the same symbol, as with inline and weak functions.
bool ir_is_mergeable(LLVMValueRef global);

// Whether this module emits the definition, which it does not for an available_externally one.
bool ir_is_defined_here(LLVMValueRef global);

// Whether the global has an explicit section.
bool ir_has_section(LLVMValueRef global);

// Whether this is a `br`, with or without a condition.
bool ir_is_branch(LLVMValueRef instruction);

// Whether this is a call, an invoke or a callbr.
bool ir_is_call(LLVMValueRef instruction);

// Whether this is a call through a pointer, and not a call of inline assembly or of a constant.
bool ir_is_indirect_call(LLVMValueRef instruction);

// The function that is called directly, or NULL.
LLVMValueRef ir_callee(LLVMValueRef instruction);

// Whether the module uses the function other than by calling it directly.
bool ir_is_address_taken(LLVMValueRef function);

// Erases every use of the function. They must all be calls whose results are unused.
void ir_erase_calls_to(LLVMValueRef function);

// Iterates over the direct calls to a function. Start with `*use` set to NULL. Returns NULL after
// the last call.
LLVMValueRef ir_next_call_to(LLVMValueRef function, LLVMUseRef *use);
