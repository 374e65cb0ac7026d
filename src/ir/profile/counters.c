#include "ir/profile/counters.h"

#include "base/numbers.h"
#include "ir/attributes.h"
#include "ir/passes.h"
#include "ir/values.h"

// The operands of llvm.instrprof.increment, .increment.step and .value.profile.
enum {
	OPERAND_HASH = 1,
	OPERAND_INDEX = 3,
	OPERAND_STEP = 4,
	OPERAND_VALUE = 2,
	OPERAND_KIND = 3,
	OPERAND_SITE = 4,
};

// The instrumentation pass skips a function that has either of these attributes. Every release
// knows the first.
static const char *const skip_attributes[] = { "noprofile", "skipprofile" };

struct attribute_change {
	LLVMValueRef function;
	const char *name;
};

struct scan {
	VECTOR(struct attribute_change) changes; // toggled before the pass, and again after it
	struct table old_blocks;                 // the blocks that existed before the pass
};

static void scan_free(struct scan *scan)
{
	free(scan->changes.items);
	table_free(&scan->old_blocks);
}

static void toggle_attributes(const struct ir_module *ir, const struct scan *scan)
{
	FOR_EACH(change, &scan->changes) {
		if (ir_has_attribute(change->function, change->name))
			ir_remove_attribute(change->function, change->name);
		else
			ir_add_attribute(ir, change->function, change->name);
	}
}

// Lists the attribute changes that make the pass instrument the function only if it is wanted, and
// remembers the blocks of a wanted one. Returns false when memory runs out.
static bool prepare_scan(struct scan *scan, LLVMValueRef function, bool wanted)
{
	if (!wanted)
		return ir_has_attribute(function, skip_attributes[0]) ||
		       VECTOR_PUSH(&scan->changes,
		                   (struct attribute_change){ function, skip_attributes[0] });

	for (size_t i = 0; i < ARRAY_LEN(skip_attributes); i++) {
		struct attribute_change change = { function, skip_attributes[i] };
		if (ir_has_attribute(function, change.name) && !VECTOR_PUSH(&scan->changes, change))
			return false;
	}
	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block))
		if (!table_add(&scan->old_blocks, (uintptr_t)block, block))
			return false;
	return true;
}

static uint64_t number_operand(LLVMValueRef call, unsigned index)
{
	return LLVMConstIntGetZExtValue(LLVMGetOperand(call, index));
}

// Stores an item at an index, growing the vector if necessary. Counters and sites are found in any
// order, but every index has been filled by the end of the function.
#define PUT_AT(v, index, item)                                                                     \
	(VECTOR_RESERVE(v, (index) + 1) &&                                                         \
	 ((v)->items[index] = (item), (v)->len = max_u64((v)->len, (index) + 1)))

// Records one of the intrinsic calls that the pass inserted, and erases it. `next` is the first
// instruction after it that is not such a call.
static bool extract_call(struct ir_counter_layout *layout, LLVMValueRef call, struct str name,
                         LLVMValueRef next)
{
	LLVMValueRef measured = NULL;
	bool stored;

	layout->hash = number_operand(call, OPERAND_HASH);
	if (str_starts_with(name, "llvm.instrprof.value.profile")) {
		uint64_t kind = number_operand(call, OPERAND_KIND);
		size_t index = number_operand(call, OPERAND_SITE);
		measured = LLVMGetOperand(call, OPERAND_VALUE);
		// For a vtable, the site is the load of the vtable pointer. The measured value is
		// that pointer cast to an integer.
		LLVMValueRef site = kind == VALUE_VTABLE ? LLVMGetOperand(measured, 0) : next;
		stored = PUT_AT(&layout->sites[kind], index, site);
	} else {
		struct ir_counter counter = { .block = LLVMGetInstructionParent(call) };
		size_t index = number_operand(call, OPERAND_INDEX);
		if (str_starts_with(name, "llvm.instrprof.increment.step")) {
			measured = LLVMGetOperand(call, OPERAND_STEP);
			counter.select = next;
		}
		stored = PUT_AT(&layout->counters, index, counter);
	}
	LLVMInstructionEraseFromParent(call);
	// Also erase a cast that the pass inserted for the call. A cast that belongs to the program
	// is never erased, because the instruction being profiled still uses it.
	if (measured && LLVMIsACastInst(measured) && !LLVMGetFirstUse(measured))
		LLVMInstructionEraseFromParent(measured);
	return stored;
}

static bool extract_from_block(struct ir_counter_layout *layout, LLVMBasicBlockRef block)
{
	LLVMValueRef next = LLVMGetLastInstruction(block), instruction;

	while ((instruction = LLVMGetPreviousInstruction(next))) {
		LLVMValueRef callee = ir_callee(instruction);
		if (!callee || !str_starts_with(ir_name(callee), "llvm.instrprof."))
			next = instruction;
		else if (!extract_call(layout, instruction, ir_name(callee), next))
			return false;
	}
	return true;
}

static bool extract_from_function(struct ir_counter_layout *layout, const struct scan *scan)
{
	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(layout->function); block;
	     block = LLVMGetNextBasicBlock(block)) {
		if (!extract_from_block(layout, block))
			return false;
		if (table_get(&scan->old_blocks, (uintptr_t)block))
			continue;
		if (!VECTOR_PUSH(&layout->added_blocks, block))
			return false;
	}
	return true;
}

struct pgokit_error *ir_find_counters(struct ir_module *ir, struct ir_counter_style style,
                                      struct ir_counter_layout *const *layouts, size_t len)
{
	AUTO(scan_free) struct scan scan = { 0 };
	LLVMValueRef last_function = LLVMGetLastFunction(ir->module);
	LLVMValueRef last_variable = LLVMGetLastGlobal(ir->module);
	size_t seen = 0;

	if (!len)
		return NULL;
	// The hashes would match, and the counts would land on the wrong edges.
	if (style.loop_entries && llvm_release() < LLVM_COUNTS_LOOP_ENTRIES)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: the profile counts the entries of loops, which LLVM %u cannot "
			"follow; use LLVM %d or later, or profile a build made without "
			"-pgo-instrument-loop-entries",
			ir->path, llvm_release(), LLVM_COUNTS_LOOP_ENTRIES);
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));) {
		bool wanted = seen < len && layouts[seen]->function == function;
		seen += wanted;
		if (!prepare_scan(&scan, function, wanted))
			return error_no_memory();
	}

	ir_set_switch("pgo-instrument-entry", style.entries);
	ir_set_switch("pgo-instrument-loop-entries", style.loop_entries);
	ir_set_switch("enable-vtable-value-profiling", style.vtables);
	toggle_attributes(ir, &scan);
	struct pgokit_error *err = ir_run_passes(ir, "pgo-instr-gen");
	toggle_attributes(ir, &scan);
	if (err)
		return err;

	for (size_t i = 0; i < len; i++)
		if (!extract_from_function(layouts[i], &scan))
			return error_no_memory();
	// The pass appended its name strings, version variable and intrinsic declarations to the
	// module's lists, so they are removed from the ends.
	while (LLVMGetLastGlobal(ir->module) != last_variable)
		LLVMDeleteGlobal(LLVMGetLastGlobal(ir->module));
	while (LLVMGetLastFunction(ir->module) != last_function)
		LLVMDeleteFunction(LLVMGetLastFunction(ir->module));
	return NULL;
}

// Removes an added block if it only jumps on and has a single predecessor. The pass also adds
// blocks when it splits the targets of computed gotos. Those do more than jump, so they stay.
static void bypass_if_empty(LLVMBasicBlockRef block)
{
	LLVMValueRef jump = LLVMGetFirstInstruction(block);
	LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));

	if (!ir_is_branch(jump) || LLVMGetNumSuccessors(jump) != 1 || !use || LLVMGetNextUse(use))
		return;
	LLVMValueRef branch = LLVMGetUser(use);
	for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
		if (LLVMGetSuccessor(branch, i) == block)
			LLVMSetSuccessor(branch, i, LLVMGetSuccessor(jump, 0));
	// The block has no uses left, but this is the only way to redirect the phis that name it.
	LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(block),
	                       LLVMBasicBlockAsValue(LLVMGetInstructionParent(branch)));
	LLVMDeleteBasicBlock(block);
}

void ir_forget_counters(struct ir_counter_layout *layout)
{
	FOR_EACH(block, &layout->added_blocks)
		bypass_if_empty(*block);
	layout->added_blocks.len = layout->counters.len = 0;
}

void ir_counter_layout_free(struct ir_counter_layout *layout)
{
	free(layout->counters.items);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		free(layout->sites[kind].items);
	free(layout->added_blocks.items);
}

bool ir_is_instrumented(const struct ir_module *ir)
{
	for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
	     function = LLVMGetNextFunction(function))
		if (str_starts_with(ir_name(function), "llvm.instrprof.") &&
		    LLVMGetFirstUse(function))
			return true;
	LLVMValueRef version = LLVMGetNamedGlobal(ir->module, "__llvm_profile_raw_version");
	return version && !LLVMIsDeclaration(version);
}

static bool is_suspend_switch(LLVMValueRef terminator)
{
	if (!LLVMIsASwitchInst(terminator))
		return false;
	LLVMValueRef condition = LLVMGetOperand(terminator, 0);
	LLVMValueRef callee = LLVMIsACallInst(condition) ? ir_callee(condition) : NULL;
	return callee && str_equal(ir_name(callee), str_from("llvm.coro.suspend"));
}

enum ir_edge_kind ir_edge_kind(const struct ir_cfg *cfg, size_t edge)
{
	const struct ir_block *from = &cfg->blocks.items[cfg->edges.items[edge].from];
	const struct ir_block *to = &cfg->blocks.items[cfg->edges.items[edge].to];

	if (is_suspend_switch(from->terminator) && LLVMGetSuccessor(from->terminator, 0) == to->ref)
		return IR_EDGE_SUSPEND;
	switch (LLVMGetInstructionOpcode(from->terminator)) {
	case LLVMInvoke:
		return edge == from->first_edge ? IR_EDGE_PLAIN : IR_EDGE_UNSPLITTABLE;
	case LLVMIndirectBr:
	case LLVMCatchSwitch:
	case LLVMCleanupRet:
		return IR_EDGE_UNSPLITTABLE;
	default:
		return IR_EDGE_PLAIN;
	}
}

bool ir_is_computed_jump(const struct ir_block *block)
{
	return LLVMGetInstructionOpcode(block->terminator) == LLVMIndirectBr;
}
