#include "ir/instructions.h"

#include "ir/values.h"

LLVMBasicBlockRef ir_next_block(LLVMValueRef function, LLVMBasicBlockRef block)
{
	return block ? LLVMGetNextBasicBlock(block) : LLVMGetFirstBasicBlock(function);
}

LLVMValueRef ir_next_in_function(LLVMValueRef function, LLVMValueRef instruction)
{
	LLVMValueRef next = instruction ? LLVMGetNextInstruction(instruction) : NULL;

	if (next)
		return next;
	LLVMBasicBlockRef block =
		ir_next_block(function, instruction ? LLVMGetInstructionParent(instruction) : NULL);
	return block ? LLVMGetFirstInstruction(block) : NULL;
}

bool ir_is_real_call(LLVMValueRef instruction)
{
	if (!LLVMIsACallInst(instruction) && !ir_is_invoke(instruction))
		return false;
	LLVMValueRef callee = ir_callee(instruction);
	return !callee || !LLVMGetIntrinsicID(callee);
}

bool ir_line_speaks_for_block(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

	return opcode == LLVMCall ? !LLVMIsAIntrinsicInst(instruction)
	                          : !ir_is_branch(instruction) && opcode != LLVMPHI;
}

static bool is_marker(LLVMValueRef instruction)
{
	if (!LLVMIsAIntrinsicInst(instruction))
		return false;
	struct str name = ir_name(ir_callee(instruction));
	return str_starts_with(name, "llvm.lifetime.") || str_starts_with(name, "llvm.pseudoprobe");
}

LLVMValueRef ir_first_real_instruction(LLVMBasicBlockRef block)
{
	LLVMValueRef instruction = LLVMGetFirstInstruction(block);

	while (LLVMIsAPHINode(instruction) || is_marker(instruction))
		instruction = LLVMGetNextInstruction(instruction);
	return instruction;
}

bool ir_is_invoke(LLVMValueRef instruction)
{
	return LLVMIsAInvokeInst(instruction) != NULL;
}

bool ir_is_unreachable(LLVMValueRef instruction)
{
	return LLVMIsAUnreachableInst(instruction) != NULL;
}
