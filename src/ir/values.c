#include "ir/values.h"

#include <llvm-c/Core.h>

LLVMValueRef ir_next_definition(const struct ir_module *ir, LLVMValueRef function)
{
	function = function ? LLVMGetNextFunction(function) : LLVMGetFirstFunction(ir->module);
	while (function && LLVMIsDeclaration(function))
		function = LLVMGetNextFunction(function);
	return function;
}

LLVMValueRef ir_next_variable(const struct ir_module *ir, LLVMValueRef variable)
{
	return variable ? LLVMGetNextGlobal(variable) : LLVMGetFirstGlobal(ir->module);
}

LLVMValueRef ir_next_instruction(LLVMBasicBlockRef block, LLVMValueRef instruction)
{
	return instruction ? LLVMGetNextInstruction(instruction) : LLVMGetFirstInstruction(block);
}

struct str ir_name(LLVMValueRef value)
{
	struct str name;

	name.data = LLVMGetValueName2(value, &name.len);
	return name.len ? name : str_from("");
}

bool ir_is_local(LLVMValueRef global)
{
	LLVMLinkage linkage = LLVMGetLinkage(global);

	return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

bool ir_is_mergeable(LLVMValueRef global)
{
	return !ir_is_local(global) && LLVMGetLinkage(global) != LLVMExternalLinkage;
}

bool ir_is_defined_here(LLVMValueRef global)
{
	return !LLVMIsDeclaration(global) &&
	       LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage;
}

bool ir_has_section(LLVMValueRef global)
{
	const char *section = LLVMGetSection(global);

	return section && *section;
}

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

bool ir_is_call(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

	return opcode == LLVMCall || opcode == LLVMInvoke || opcode == LLVMCallBr;
}

bool ir_is_indirect_call(LLVMValueRef instruction)
{
	if (!ir_is_call(instruction))
		return false;
	LLVMValueRef called = LLVMGetCalledValue(instruction);
	return !LLVMIsAConstant(called) && !LLVMIsAInlineAsm(called);
}

LLVMValueRef ir_callee(LLVMValueRef instruction)
{
	return ir_is_call(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}
