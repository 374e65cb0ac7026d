// LLVM tells a cost only in the remark on a call that it did not inline. So its inliner is run with
// a threshold that none of the calls in question can meet, while all others are `noinline`. Each
// call gets its number as a line, which is how its remark is recognised.
#include "ir/inlining/cost.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/table.h"
#include "ir/inlining/attributes.h"
#include "ir/passes.h"
#include "ir/values.h"

#define THRESHOLD "function-inline-threshold"
#define PROFILED "use-sample-profile"
#define MARK ":65535: "

enum {
	MARK_COLUMN = 65535
};

struct saved_call {
	LLVMMetadataRef location;
	struct str threshold;
	bool always;
};

struct inquiry {
	struct ir_module *ir;
	struct ir_inline_cost *items;
	size_t len;
	struct saved_call *saved;
	struct table asked;
	VECTOR(LLVMValueRef) barred_calls;
	VECTOR(LLVMValueRef) always_functions;
	VECTOR(LLVMValueRef) unprofiled_functions;
};

static const char *find_last(const char *text, const char *part)
{
	const char *last = NULL;

	for (; (text = strstr(text, part)); text++)
		last = text;
	return last;
}

// "FILE:LINE:65535: 'f' not inlined into 'g' because ... (cost=12, threshold=...)", or at the end
// "(cost=never): REASON".
static void read_remark(void *context, const char *text)
{
	static const char never[] = "(cost=never): ";
	struct inquiry *inquiry = context;
	const char *line = find_last(text, MARK), *cost = find_last(text, "(cost=");

	if (!line || !cost)
		return;
	while (line > text && line[-1] != ':')
		line--;
	size_t index = strtoul(line, NULL, 10) - 1;
	if (index >= inquiry->len)
		return;

	struct ir_inline_cost *item = &inquiry->items[index];
	if (str_starts_with(str_from(cost), never)) {
		snprintf(item->refusal, sizeof(item->refusal), "%s", cost + strlen(never));
	} else {
		item->cost = (int)strtol(strchr(cost, '=') + 1, NULL, 10);
		item->refusal[0] = '\0';
	}
}

static bool is_last_call(LLVMValueRef call)
{
	LLVMValueRef callee = ir_callee(call);

	return ir_is_local(callee) && !LLVMGetNextUse(LLVMGetFirstUse(callee));
}

static void mark_call(struct inquiry *inquiry, size_t index)
{
	LLVMValueRef call = inquiry->items[index].call;
	struct saved_call saved = { LLVMInstructionGetDebugLoc(call), ir_note(call, THRESHOLD),
		                    ir_call_has(call, "alwaysinline") };

	inquiry->saved[index] = saved;
	inquiry->items[index] = (struct ir_inline_cost){ .call = call, .refusal = "unknown cost" };
	ir_call_remove(call, "alwaysinline");
	ir_set_note(inquiry->ir, call, THRESHOLD, "-1000000000");
	LLVMInstructionSetDebugLoc(
		call, LLVMDIBuilderCreateDebugLocation(inquiry->ir->context, (unsigned)index + 1,
	                                               MARK_COLUMN,
	                                               LLVMDILocationGetScope(saved.location),
	                                               LLVMDILocationGetInlinedAt(saved.location)));
}

static void restore_call(struct inquiry *inquiry, size_t index)
{
	struct ir_inline_cost *item = &inquiry->items[index];
	const struct saved_call *saved = &inquiry->saved[index];

	item->has_last_call_bonus = is_last_call(item->call);
	LLVMInstructionSetDebugLoc(item->call, saved->location);
	ir_remove_note(item->call, THRESHOLD);
	if (saved->threshold.len) // LLVM keeps it for good, with a NUL after it.
		ir_set_note(inquiry->ir, item->call, THRESHOLD, saved->threshold.data);
	if (saved->always)
		ir_call_add(inquiry->ir, item->call, "alwaysinline");
}

static bool mark_function(struct inquiry *inquiry, LLVMValueRef function)
{
	LLVMUseRef use = NULL;

	for (LLVMValueRef call; (call = ir_next_call_to(function, &use));) {
		if (table_get(&inquiry->asked, (uintptr_t)call) || ir_call_has(call, "noinline"))
			continue;
		if (!VECTOR_PUSH(&inquiry->barred_calls, call))
			return false;
		ir_call_add(inquiry->ir, call, "noinline");
	}
	if (ir_has_attribute(function, "alwaysinline")) {
		if (!VECTOR_PUSH(&inquiry->always_functions, function))
			return false;
		ir_remove_attribute(function, "alwaysinline");
	}
	// LLVM keeps functions with and without this apart, but it means nothing to us.
	if (!ir_has_note(function, PROFILED)) {
		if (!VECTOR_PUSH(&inquiry->unprofiled_functions, function))
			return false;
		ir_set_note(inquiry->ir, function, PROFILED, "");
	}
	return true;
}

static struct pgokit_error *ask(struct inquiry *inquiry)
{
	struct ir_module *ir = inquiry->ir;

	for (size_t i = 0; i < inquiry->len; i++)
		if (!table_add(&inquiry->asked, (uintptr_t)inquiry->items[i].call, inquiry))
			return error_no_memory();
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
		if (!mark_function(inquiry, function))
			return error_no_memory();
	for (size_t i = 0; i < inquiry->len; i++)
		mark_call(inquiry, i);

	ir_set_option("-pass-remarks-missed=^inline$");
	ir_set_option("-inline-cost-full=true");
	ir->on_remark = read_remark;
	ir->remark_context = inquiry;
	struct pgokit_error *err = ir_run_passes(ir, "cgscc(inline)");
	ir->on_remark = NULL;

	for (size_t i = 0; i < inquiry->len; i++)
		restore_call(inquiry, i);
	return err;
}

struct pgokit_error *ir_inline_costs(struct ir_module *ir, struct ir_inline_cost *items, size_t len)
{
	AUTO_FREE struct saved_call *saved = mem_array(len, sizeof(*saved));
	struct inquiry inquiry = { .ir = ir, .items = items, .len = len, .saved = saved };

	if (!len)
		return NULL;
	struct pgokit_error *err = saved ? ask(&inquiry) : error_no_memory();
	FOR_EACH(call, &inquiry.barred_calls)
		ir_call_remove(*call, "noinline");
	FOR_EACH(function, &inquiry.always_functions)
		ir_add_attribute(ir, *function, "alwaysinline");
	FOR_EACH(function, &inquiry.unprofiled_functions)
		ir_remove_note(*function, PROFILED);
	table_free(&inquiry.asked);
	free((void *)inquiry.barred_calls.items);
	free((void *)inquiry.always_functions.items);
	free((void *)inquiry.unprofiled_functions.items);
	return err;
}
