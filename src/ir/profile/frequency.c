// LLVM's C interface cannot ask for block frequencies. But the cg-profile pass reports, for each
// caller and callee, the summed counts of the blocks that hold the calls. So every block
// temporarily gets a call to a marker function. The pass's sums saturate, so each block of a
// function calls a different marker, and the counts are added up here in floating point.
#include "ir/profile/frequency.h"

#include "base/memory.h"
#include "base/table.h"
#include "ir/metadata.h"
#include "ir/passes.h"
#include "ir/values.h"

// Adds a call to the Nth marker to the function's Nth block, creating markers as needed. The
// markers are the functions after `last_function`, and are the only declarations without a name.
static void call_from_each_block(const struct ir_module *ir, LLVMValueRef function,
                                 LLVMValueRef last_function)
{
	LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(ir->context), NULL, 0, false);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir->context);
	LLVMValueRef marker = last_function;

	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block)) {
		marker = LLVMGetNextFunction(marker);
		if (!marker)
			marker = LLVMAddFunction(ir->module, "", type);
		LLVMPositionBuilderBeforeInstrAndDbgRecords(builder,
		                                            LLVMGetBasicBlockTerminator(block));
		LLVMBuildCall2(builder, type, marker, NULL, 0, "");
	}
	LLVMDisposeBuilder(builder);
}

static bool is_marker(LLVMValueRef function)
{
	return !ir_name(function).len && LLVMIsDeclaration(function);
}

static void remove_markers(LLVMValueRef last_function)
{
	for (LLVMValueRef marker; (marker = LLVMGetNextFunction(last_function));) {
		ir_erase_calls_to(marker);
		LLVMDeleteFunction(marker);
	}
}

static struct pgokit_error *read_answer(const struct ir_module *ir, size_t flag_index,
                                        const struct table *by_function)
{
	size_t len;
	AUTO_FREE LLVMValueRef *flags = ir_named_nodes(ir, "llvm.module.flags", &len);

	if (!flags)
		return error_no_memory();
	LLVMValueRef flag = flags[flag_index], calls = LLVMGetOperand(flag, 2);
	for (unsigned i = 0; i < LLVMGetMDNodeNumOperands(calls); i++) {
		LLVMValueRef call = LLVMGetOperand(calls, i); // caller, callee, count
		struct ir_estimate *estimate =
			table_get(by_function, (uintptr_t)LLVMGetOperand(call, 0));
		uint64_t count;
		if (estimate && is_marker(LLVMGetOperand(call, 1)) &&
		    ir_operand_number(call, 2, &count))
			estimate->total += (double)count;
	}
	// Turn the flag into the summary's. Behaviour 1 means that linked modules must agree on it.
	LLVMReplaceMDNodeOperandWith(flag, 0, ir_i32(ir, 1));
	LLVMReplaceMDNodeOperandWith(flag, 1, ir_text(ir, "ProfileSummary"));
	return NULL;
}

struct pgokit_error *ir_estimate_totals(struct ir_module *ir, struct ir_estimate *estimates,
                                        size_t len)
{
	AUTO(table_free) struct table by_function = { 0 };

	if (!len)
		return NULL;
	for (size_t i = 0; i < len; i++) {
		estimates[i].total = 0;
		if (!table_add(&by_function, (uintptr_t)estimates[i].function, &estimates[i]))
			return error_no_memory();
	}
	LLVMValueRef last_function = LLVMGetLastFunction(ir->module);
	for (size_t i = 0; i < len; i++)
		call_from_each_block(ir, estimates[i].function, last_function);

	size_t flag_count = LLVMGetNamedMetadataNumOperands(ir->module, "llvm.module.flags");
	struct pgokit_error *err = ir_run_passes(ir, "cg-profile");
	if (!err && LLVMGetNamedMetadataNumOperands(ir->module, "llvm.module.flags") > flag_count)
		err = read_answer(ir, flag_count, &by_function);
	remove_markers(last_function);
	return err;
}
