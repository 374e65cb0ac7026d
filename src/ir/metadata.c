#include "ir/metadata.h"

#include "base/memory.h"

LLVMMetadataRef ir_node(const struct ir_module *ir, LLVMMetadataRef *operands, size_t len)
{
	return LLVMMDNodeInContext2(ir->context, operands, len);
}

LLVMMetadataRef ir_string(const struct ir_module *ir, struct str text)
{
	return LLVMMDStringInContext2(ir->context, text.data, text.len);
}

LLVMMetadataRef ir_text(const struct ir_module *ir, const char *text)
{
	return ir_string(ir, str_from(text));
}

LLVMMetadataRef ir_i32(const struct ir_module *ir, uint32_t value)
{
	return LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(ir->context), value, false));
}

LLVMMetadataRef ir_i64(const struct ir_module *ir, uint64_t value)
{
	return LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(ir->context), value, false));
}

static unsigned kind_number(const struct ir_module *ir, const char *kind)
{
	return LLVMGetMDKindIDInContext(ir->context, kind, (unsigned)strlen(kind));
}

void ir_attach(const struct ir_module *ir, LLVMValueRef owner, const char *kind,
               LLVMMetadataRef node)
{
	unsigned number = kind_number(ir, kind);

	if (LLVMIsAInstruction(owner))
		LLVMSetMetadata(owner, number,
		                node ? LLVMMetadataAsValue(ir->context, node) : NULL);
	else if (node)
		LLVMGlobalSetMetadata(owner, number, node);
	else
		LLVMGlobalEraseMetadata(owner, number);
}

LLVMValueRef ir_attachment(const struct ir_module *ir, LLVMValueRef owner, const char *kind)
{
	unsigned number = kind_number(ir, kind);
	LLVMValueRef found = NULL;
	size_t len;

	if (LLVMIsAInstruction(owner))
		return LLVMGetMetadata(owner, number);
	LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(owner, &len);
	for (unsigned i = 0; i < len; i++)
		if (LLVMValueMetadataEntriesGetKind(entries, i) == number)
			found = LLVMMetadataAsValue(
				ir->context, LLVMValueMetadataEntriesGetMetadata(entries, i));
	LLVMDisposeValueMetadataEntries(entries);
	return found;
}

struct pgokit_error *ir_annotate(const struct ir_module *ir, LLVMValueRef owner, const char *text)
{
	LLVMValueRef list = ir_attachment(ir, owner, "annotation");
	unsigned len = list ? LLVMGetMDNodeNumOperands(list) : 0;
	AUTO_FREE LLVMMetadataRef *items = mem_array(len + 1, sizeof(LLVMMetadataRef));

	if (!items)
		return error_no_memory();
	items[len] = ir_text(ir, text);
	for (unsigned i = 0; i < len; i++) {
		LLVMValueRef item = LLVMGetOperand(list, i);
		items[i] = item ? LLVMValueAsMetadata(item) : NULL;
		if (items[i] == items[len])
			return NULL;
	}
	ir_attach(ir, owner, "annotation", ir_node(ir, items, len + 1));
	return NULL;
}

static LLVMValueRef operand(LLVMValueRef node, unsigned index)
{
	return node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
}

bool ir_operand_string(LLVMValueRef node, unsigned index, struct str *out)
{
	LLVMValueRef value = operand(node, index);
	unsigned len;

	if (!value || !LLVMIsAMDString(value))
		return false;
	out->data = LLVMGetMDString(value, &len);
	out->len = len;
	return true;
}

bool ir_operand_number(LLVMValueRef node, unsigned index, uint64_t *out)
{
	LLVMValueRef value = operand(node, index);

	if (!value || !LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
		return false;
	*out = LLVMConstIntGetZExtValue(value);
	return true;
}

bool ir_node_is(LLVMValueRef node, const char *tag)
{
	struct str first;

	return ir_operand_string(node, 0, &first) && str_equal(first, str_from(tag));
}

LLVMValueRef *ir_named_nodes(const struct ir_module *ir, const char *name, size_t *len)
{
	*len = LLVMGetNamedMetadataNumOperands(ir->module, name);
	LLVMValueRef *nodes = mem_array(*len, sizeof(LLVMValueRef));

	if (nodes)
		LLVMGetNamedMetadataOperands(ir->module, name, nodes);
	return nodes;
}

struct pgokit_error *ir_set_flag(const struct ir_module *ir, const char *key,
                                 enum ir_flag_conflict conflict, LLVMMetadataRef value)
{
	if (!ir_has_flag(ir, key)) {
		LLVMAddModuleFlag(ir->module,
		                  conflict == IR_FLAG_ERROR ? LLVMModuleFlagBehaviorError
		                                            : LLVMModuleFlagBehaviorWarning,
		                  key, strlen(key), value);
		return NULL;
	}
	// A duplicate flag would fail verification, and the C interface cannot remove one. So the
	// existing flag, a node of the form {behaviour, key, value}, is changed in place.
	size_t len;
	AUTO_FREE LLVMValueRef *flags = ir_named_nodes(ir, "llvm.module.flags", &len);
	if (!flags)
		return error_no_memory();
	for (size_t i = 0; i < len; i++) {
		struct str name;
		if (ir_operand_string(flags[i], 1, &name) && str_equal(name, str_from(key)))
			LLVMReplaceMDNodeOperandWith(flags[i], 2, value);
	}
	return NULL;
}

bool ir_has_flag(const struct ir_module *ir, const char *key)
{
	return LLVMGetModuleFlag(ir->module, key, strlen(key)) != NULL;
}

bool ir_is_from_rustc(const struct ir_module *ir)
{
	size_t len;
	AUTO_FREE LLVMValueRef *nodes = ir_named_nodes(ir, "llvm.ident", &len);
	struct str name;

	return nodes && len && ir_operand_string(nodes[0], 0, &name) &&
	       str_starts_with(name, "rustc ");
}
