// Reads and changes the attributes of functions and calls.
#pragma once

#include "ir/module.h"

// Attributes of a function that take no value, such as "cold".
bool ir_has_attribute(LLVMValueRef function, const char *name);
void ir_add_attribute(const struct ir_module *ir, LLVMValueRef function, const char *name);
void ir_remove_attribute(LLVMValueRef function, const char *name);

// These handle call-site attributes that take no value, such as "noinline". They do not look at the
// callee's attributes.
bool ir_call_has(LLVMValueRef call, const char *name);
void ir_call_add(const struct ir_module *ir, LLVMValueRef call, const char *name);
void ir_call_remove(LLVMValueRef call, const char *name);

// A "note" is a string attribute of a function or call, such as "use-sample-profile".
bool ir_has_note(LLVMValueRef owner, const char *key);
struct str ir_note(LLVMValueRef owner, const char *key); // empty if absent; a NUL follows it
void ir_set_note(const struct ir_module *ir, LLVMValueRef owner, const char *key,
                 const char *value);
void ir_remove_note(LLVMValueRef owner, const char *key);
