// LLVM's always-inline pass does the inlining, and choosing a call marks it `alwaysinline`. So that
// the pass inlines nothing else, the module's own `alwaysinline` attributes are removed between
// ir_inliner_begin() and ir_inliner_end().
#include "ir/inlining/inliner.h"

#include <stdio.h>

#include "ir/attributes.h"
#include "ir/passes.h"
#include "ir/values.h"

#define LABEL "pgokit-call"
#define WAS_ALWAYS "pgokit-alwaysinline"

// The pass refuses a callee that calls itself, even if that call is dead for the given arguments.
// So this redirects such calls to a stand-in declaration, until ir_inliner_end().
static bool hide_recursion(struct ir_inliner *inliner, LLVMValueRef function)
{
	AUTO_VECTOR(LLVMValueRef) calls = { 0 };
	LLVMUseRef use = NULL;

	for (LLVMValueRef call; (call = ir_next_call_to(function, &use));)
		if (LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)) == function &&
		    !VECTOR_PUSH(&calls, call))
			return false;
	if (!calls.len)
		return true;
	if (!VECTOR_RESERVE(&inliner->stand_ins, inliner->stand_ins.len + 1))
		return false;

	LLVMValueRef stand_in =
		LLVMAddFunction(inliner->ir->module, "", LLVMGlobalGetValueType(function));
	if (LLVMTypeOf(stand_in) != LLVMTypeOf(function)) { // The address spaces differ.
		LLVMDeleteFunction(stand_in);
		return true;
	}
	FOR_EACH(call, &calls)
		LLVMSetOperand(*call, (unsigned)LLVMGetNumOperands(*call) - 1, stand_in);
	return VECTOR_PUSH(&inliner->stand_ins, (struct ir_stand_in){ function, stand_in });
}

struct pgokit_error *ir_inliner_begin(struct ir_inliner *inliner, struct ir_module *ir)
{
	*inliner = (struct ir_inliner){ .ir = ir };
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));) {
		LLVMUseRef use = NULL;

		if (ir_has_attribute(function, "alwaysinline")) {
			if (!VECTOR_PUSH(&inliner->always_functions, function))
				return error_no_memory();
			ir_remove_attribute(function, "alwaysinline");
		}
		for (LLVMValueRef call; (call = ir_next_call_to(function, &use));) {
			if (ir_inliner_take_back(call))
				ir_set_note(ir, call, WAS_ALWAYS, "");
		}
		if (!hide_recursion(inliner, function))
			return error_no_memory();
	}
	return NULL;
}

void ir_inliner_label(struct ir_inliner *inliner, LLVMValueRef call, size_t label)
{
	char text[24];

	snprintf(text, sizeof(text), "%zu", label);
	ir_set_note(inliner->ir, call, LABEL, text);
}

size_t ir_inliner_label_of(LLVMValueRef call)
{
	uint64_t label;

	return str_to_u64(ir_note(call, LABEL), 10, &label) ? label : 0;
}

void ir_inliner_choose(struct ir_inliner *inliner, LLVMValueRef call)
{
	ir_call_add(inliner->ir, call, "alwaysinline");
}

struct pgokit_error *ir_inliner_run(struct ir_inliner *inliner)
{
	return ir_run_passes(inliner->ir, "always-inline");
}

bool ir_inliner_take_back(LLVMValueRef call)
{
	if (!ir_call_has(call, "alwaysinline"))
		return false;
	ir_call_remove(call, "alwaysinline");
	return true;
}

void ir_inliner_end(struct ir_inliner *inliner)
{
	struct ir_module *ir = inliner->ir;

	FOR_EACH(pair, &inliner->stand_ins) {
		LLVMReplaceAllUsesWith(pair->declaration, pair->function);
		LLVMDeleteFunction(pair->declaration);
	}
	free(inliner->stand_ins.items);
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));) {
		LLVMUseRef use = NULL;

		for (LLVMValueRef call; (call = ir_next_call_to(function, &use));) {
			if (ir_has_note(call, LABEL))
				ir_remove_note(call, LABEL);
			if (ir_has_note(call, WAS_ALWAYS)) {
				ir_remove_note(call, WAS_ALWAYS);
				ir_call_add(ir, call, "alwaysinline");
			}
		}
	}
	FOR_EACH(function, &inliner->always_functions)
		ir_add_attribute(ir, *function, "alwaysinline");
	free((void *)inliner->always_functions.items);
}
