#include "ir/pipeline/promote.h"

#include "ir/passes.h"
#include "ir/values.h"

struct pgokit_error *ir_promote_calls(struct ir_module *ir, bool from_samples)
{
	ir_set_switch("icp-samplepgo", from_samples);
	return ir_run_passes(ir, "require<profile-summary>,pgo-icall-prom");
}

// The optimiser merges the versions of a call again unless a constant size comes first among the
// predecessors of the block after them. In bitcode without use lists, the last block comes first.
// So the general version is moved ahead of the others, to just after the test of the size.
static void put_general_versions_first(LLVMValueRef function)
{
	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function), next; block;
	     block = next) {
		LLVMValueRef label = LLVMBasicBlockAsValue(block);
		LLVMUseRef use = LLVMGetFirstUse(label);
		LLVMValueRef test = use ? LLVMIsASwitchInst(LLVMGetUser(use)) : NULL;

		next = LLVMGetNextBasicBlock(block);
		if (test && str_starts_with(ir_name(label), "MemOP.Default"))
			LLVMMoveBasicBlockAfter(block, LLVMGetInstructionParent(test));
	}
}

struct pgokit_error *ir_promote_sizes(struct ir_module *ir)
{
	struct pgokit_error *err =
		ir_run_passes(ir, "require<profile-summary>,function(pgo-memop-opt)");

	if (!err && llvm_release() < LLVM_KEEPS_USE_ORDER)
		for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
			put_general_versions_first(function);
	return err;
}
