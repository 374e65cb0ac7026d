// The attributes through which LLVM's inliners are steered.
#pragma once

#include "ir/module.h"

// Attributes of a call itself that take no value, such as "noinline".
bool ir_call_has(LLVMValueRef call, const char *name);
void ir_call_add(const struct ir_module *ir, LLVMValueRef call, const char *name);
void ir_call_remove(LLVMValueRef call, const char *name);

// Attributes of a function or call that are quoted in IR, such as "use-sample-profile".
bool ir_has_note(LLVMValueRef owner, const char *key);
struct str ir_note(LLVMValueRef owner, const char *key); // empty if absent
void ir_set_note(const struct ir_module *ir, LLVMValueRef owner, const char *key,
                 const char *value);
void ir_remove_note(LLVMValueRef owner, const char *key);

// Steps through the direct calls of a function. Start with `*use` NULL; it ends with NULL.
LLVMValueRef ir_next_call_to(LLVMValueRef function, LLVMUseRef *use);
