// LLVM's C interface cannot ask for an inline cost. The cost appears only in the remark about a
// call that the inliner declined. So this runs the inliner in such a way that it declines
// everything: the calls of interest get a threshold that no cost can meet, and all others become
// `noinline`.
//
// To match remarks with calls, each call of interest temporarily gets its index plus 1 as its line,
// and MARK_COLUMN as its column. All these changes are undone afterwards.
#include "ir/inlining/cost.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/table.h"
#include "ir/attributes.h"
#include "ir/passes.h"
#include "ir/values.h"

#define THRESHOLD "function-inline-threshold"
#define PROFILED "use-sample-profile"
#define MARK ":65535: "

enum {
	MARK_COLUMN = 65535
};

// What mark_call() overwrites, kept for restore_call().
struct saved_call {
	LLVMMetadataRef location;
	struct str threshold;
	bool always;
};

struct query {
	struct ir_module *ir;
	struct ir_inline_cost *items;
	size_t len;
	struct saved_call *saved;
	struct table asked; // the calls in `items`
	// These list the temporary changes: calls that gained `noinline`, functions that lost
	// `alwaysinline`, and functions that gained PROFILED.
	VECTOR(LLVMValueRef) noinline_calls;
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

// Parses a remark of the form
//   FILE:LINE:65535: 'f' not inlined into 'g' because ... (cost=12, threshold=...)
// If the call cannot be inlined at all, the remark ends in "(cost=never): REASON" instead.
static void read_remark(void *context, const char *text)
{
	static const char never[] = "(cost=never): ";
	struct query *query = context;
	const char *line = find_last(text, MARK), *cost = find_last(text, "(cost=");

	if (!line || !cost)
		return;
	while (line > text && line[-1] != ':')
		line--;
	size_t index = strtoul(line, NULL, 10) - 1;
	if (index >= query->len)
		return;

	struct ir_inline_cost *item = &query->items[index];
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

static void mark_call(struct query *query, size_t index)
{
	LLVMValueRef call = query->items[index].call;
	struct saved_call saved = { LLVMInstructionGetDebugLoc(call), ir_note(call, THRESHOLD),
		                    ir_call_has(call, "alwaysinline") };

	query->saved[index] = saved;
	query->items[index] = (struct ir_inline_cost){ .call = call, .refusal = "unknown cost" };
	ir_call_remove(call, "alwaysinline");
	ir_set_note(query->ir, call, THRESHOLD, "-1000000000");
	LLVMInstructionSetDebugLoc(
		call, LLVMDIBuilderCreateDebugLocation(query->ir->context, (unsigned)index + 1,
	                                               MARK_COLUMN,
	                                               LLVMDILocationGetScope(saved.location),
	                                               LLVMDILocationGetInlinedAt(saved.location)));
}

static void restore_call(struct query *query, size_t index)
{
	struct ir_inline_cost *item = &query->items[index];
	const struct saved_call *saved = &query->saved[index];

	item->has_last_call_bonus = is_last_call(item->call);
	LLVMInstructionSetDebugLoc(item->call, saved->location);
	ir_remove_note(item->call, THRESHOLD);
	// The old value is still valid: LLVM keeps attribute strings, with a NUL after them, for as
	// long as the context lives.
	if (saved->threshold.len)
		ir_set_note(query->ir, item->call, THRESHOLD, saved->threshold.data);
	if (saved->always)
		ir_call_add(query->ir, item->call, "alwaysinline");
}

// Makes sure that the inliner inlines no call to `function`, and that it reports a cost for those
// of interest. Returns false when memory runs out.
static bool mark_function(struct query *query, LLVMValueRef function)
{
	LLVMUseRef use = NULL;

	for (LLVMValueRef call; (call = ir_next_call_to(function, &use));) {
		if (table_get(&query->asked, (uintptr_t)call) || ir_call_has(call, "noinline"))
			continue;
		if (!VECTOR_PUSH(&query->noinline_calls, call))
			return false;
		ir_call_add(query->ir, call, "noinline");
	}
	if (ir_has_attribute(function, "alwaysinline")) {
		if (!VECTOR_PUSH(&query->always_functions, function))
			return false;
		ir_remove_attribute(function, "alwaysinline");
	}
	// LLVM refuses to inline if only one of the caller and the callee has this attribute. That
	// is no obstacle for pgokit, so every function gets it.
	if (!ir_has_note(function, PROFILED)) {
		if (!VECTOR_PUSH(&query->unprofiled_functions, function))
			return false;
		ir_set_note(query->ir, function, PROFILED, "");
	}
	return true;
}

static struct pgokit_error *ask(struct query *query)
{
	struct ir_module *ir = query->ir;

	for (size_t i = 0; i < query->len; i++)
		if (!table_add(&query->asked, (uintptr_t)query->items[i].call, query))
			return error_no_memory();
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
		if (!mark_function(query, function))
			return error_no_memory();
	for (size_t i = 0; i < query->len; i++)
		mark_call(query, i);

	ir_set_option("-pass-remarks-missed=^inline$");
	ir_set_option("-inline-cost-full=true");
	ir->on_remark = read_remark;
	ir->remark_context = query;
	struct pgokit_error *err = ir_run_passes(ir, "cgscc(inline)");
	ir->on_remark = NULL;

	for (size_t i = 0; i < query->len; i++)
		restore_call(query, i);
	return err;
}

struct pgokit_error *ir_inline_costs(struct ir_module *ir, struct ir_inline_cost *items, size_t len)
{
	AUTO_FREE struct saved_call *saved = mem_array(len, sizeof(*saved));
	struct query query = { .ir = ir, .items = items, .len = len, .saved = saved };

	if (!len)
		return NULL;
	struct pgokit_error *err = saved ? ask(&query) : error_no_memory();
	FOR_EACH(call, &query.noinline_calls)
		ir_call_remove(*call, "noinline");
	FOR_EACH(function, &query.always_functions)
		ir_add_attribute(ir, *function, "alwaysinline");
	FOR_EACH(function, &query.unprofiled_functions)
		ir_remove_note(*function, PROFILED);
	table_free(&query.asked);
	free((void *)query.noinline_calls.items);
	free((void *)query.always_functions.items);
	free((void *)query.unprofiled_functions.items);
	return err;
}
