#include "ir/values.h"

LLVMValueRef ir_next_function(const struct ir_module *ir, LLVMValueRef function)
{
	return function ? LLVMGetNextFunction(function) : LLVMGetFirstFunction(ir->module);
}

LLVMValueRef ir_next_definition(const struct ir_module *ir, LLVMValueRef function)
{
	do
		function = ir_next_function(ir, function);
	while (function && LLVMIsDeclaration(function));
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

bool ir_is_branch(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

	return opcode == LLVMBr || opcode == LLVMUncondBr || opcode == LLVMCondBr;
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

void ir_erase_calls_to(LLVMValueRef function)
{
	for (LLVMUseRef use; (use = LLVMGetFirstUse(function));)
		LLVMInstructionEraseFromParent(LLVMGetUser(use));
}

// The function can also be used as an argument. The callee is the last operand.
static bool is_use_as_callee(LLVMUseRef use)
{
	LLVMValueRef user = LLVMIsAInstruction(LLVMGetUser(use));

	return user && ir_is_call(user) &&
	       LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) == use;
}

LLVMValueRef ir_next_call_to(LLVMValueRef function, LLVMUseRef *use)
{
	while ((*use = *use ? LLVMGetNextUse(*use) : LLVMGetFirstUse(function)))
		if (is_use_as_callee(*use))
			return LLVMGetUser(*use);
	return NULL;
}

bool ir_is_address_taken(LLVMValueRef function)
{
	for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
		if (!is_use_as_callee(use))
			return true;
	return false;
}
