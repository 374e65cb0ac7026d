#include "ir/attributes.h"

static const LLVMAttributeIndex of_function = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;

static unsigned attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool ir_has_attribute(LLVMValueRef function, const char *name)
{
	return LLVMGetEnumAttributeAtIndex(function, of_function, attribute_kind(name)) != NULL;
}

void ir_add_attribute(const struct ir_module *ir, LLVMValueRef function, const char *name)
{
	LLVMAddAttributeAtIndex(function, of_function,
	                        LLVMCreateEnumAttribute(ir->context, attribute_kind(name), 0));
}

void ir_remove_attribute(LLVMValueRef function, const char *name)
{
	LLVMRemoveEnumAttributeAtIndex(function, of_function, attribute_kind(name));
}

bool ir_call_has(LLVMValueRef call, const char *name)
{
	return LLVMGetCallSiteEnumAttribute(call, of_function, attribute_kind(name)) != NULL;
}

void ir_call_add(const struct ir_module *ir, LLVMValueRef call, const char *name)
{
	LLVMAddCallSiteAttribute(call, of_function,
	                         LLVMCreateEnumAttribute(ir->context, attribute_kind(name), 0));
}

void ir_call_remove(LLVMValueRef call, const char *name)
{
	LLVMRemoveCallSiteEnumAttribute(call, of_function, attribute_kind(name));
}

static LLVMAttributeRef find_note(LLVMValueRef owner, const char *key)
{
	unsigned len = (unsigned)strlen(key);

	return LLVMIsAFunction(owner)
	               ? LLVMGetStringAttributeAtIndex(owner, of_function, key, len)
	               : LLVMGetCallSiteStringAttribute(owner, of_function, key, len);
}

bool ir_has_note(LLVMValueRef owner, const char *key)
{
	return find_note(owner, key) != NULL;
}

struct str ir_note(LLVMValueRef owner, const char *key)
{
	LLVMAttributeRef note = find_note(owner, key);
	unsigned len = 0;
	const char *value = note ? LLVMGetStringAttributeValue(note, &len) : NULL;

	return len ? (struct str){ value, len } : str_from("");
}

void ir_set_note(const struct ir_module *ir, LLVMValueRef owner, const char *key, const char *value)
{
	LLVMAttributeRef note = LLVMCreateStringAttribute(ir->context, key, (unsigned)strlen(key),
	                                                  value, (unsigned)strlen(value));

	if (LLVMIsAFunction(owner))
		LLVMAddAttributeAtIndex(owner, of_function, note);
	else
		LLVMAddCallSiteAttribute(owner, of_function, note);
}

void ir_remove_note(LLVMValueRef owner, const char *key)
{
	if (LLVMIsAFunction(owner))
		LLVMRemoveStringAttributeAtIndex(owner, of_function, key, (unsigned)strlen(key));
	else
		LLVMRemoveCallSiteStringAttribute(owner, of_function, key, (unsigned)strlen(key));
}
