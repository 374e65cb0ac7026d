// Building and taking apart metadata nodes.
#pragma once

#include "ir/module.h"

#define IR_NODE(ir, ...)                                                                           \
	ir_node(ir, (LLVMMetadataRef[]){ __VA_ARGS__ },                                            \
	        sizeof((LLVMMetadataRef[]){ __VA_ARGS__ }) / sizeof(LLVMMetadataRef))

LLVMMetadataRef ir_node(const struct ir_module *ir, LLVMMetadataRef *operands, size_t len);
LLVMMetadataRef ir_string(const struct ir_module *ir, struct str text);
LLVMMetadataRef ir_text(const struct ir_module *ir, const char *text);
LLVMMetadataRef ir_i32(const struct ir_module *ir, uint32_t value);
LLVMMetadataRef ir_i64(const struct ir_module *ir, uint64_t value);

// Attaches `node` to an instruction, function or variable as "!KIND", replacing any earlier
// attachment of that kind. A NULL node removes the attachment.
void ir_attach(const struct ir_module *ir, LLVMValueRef owner, const char *kind,
               LLVMMetadataRef node);

// The node that is attached as "!KIND", or NULL.
LLVMValueRef ir_attachment(const struct ir_module *ir, LLVMValueRef owner, const char *kind);

// Adds a string to the "!annotation" list of an instruction or function.
struct pgokit_error *ir_annotate(const struct ir_module *ir, LLVMValueRef owner, const char *text);

// These two return false if `node` is NULL, or if the operand is missing or of another type.
bool ir_operand_string(LLVMValueRef node, unsigned index, struct str *out);
bool ir_operand_number(LLVMValueRef node, unsigned index, uint64_t *out);

// Whether the node's first operand is the string `tag`.
bool ir_node_is(LLVMValueRef node, const char *tag);

// The nodes of the module's named metadata, such as "llvm.module.flags". Free the result. It is
// NULL only when memory runs out.
LLVMValueRef *ir_named_nodes(const struct ir_module *ir, const char *name, size_t *len);

// What the linker does when two modules give a flag different values.
enum ir_flag_conflict {
	IR_FLAG_ERROR,
	IR_FLAG_WARNING,
};

// Adds a module flag, or replaces its value.
struct pgokit_error *ir_set_flag(const struct ir_module *ir, const char *key,
                                 enum ir_flag_conflict conflict, LLVMMetadataRef value);
bool ir_has_flag(const struct ir_module *ir, const char *key);

bool ir_is_from_rustc(const struct ir_module *ir);
