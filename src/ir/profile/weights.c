#include "ir/profile/weights.h"

#include "base/numbers.h"
#include "ir/metadata.h"
#include "ir/values.h"

bool ir_takes_branch_weights(LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMSwitch:
	case LLVMIndirectBr:
	case LLVMInvoke:
	case LLVMCallBr:
		return LLVMGetNumSuccessors(instruction) > 1;
	default:
		return ir_is_branch(instruction) && LLVMGetNumSuccessors(instruction) > 1;
	}
}

struct pgokit_error *ir_set_weights(const struct ir_module *ir, LLVMValueRef instruction,
                                    const uint64_t *counts, size_t len)
{
	AUTO_FREE LLVMMetadataRef *operands = mem_array(len + 1, sizeof(LLVMMetadataRef));
	uint64_t largest = 0;

	if (!operands)
		return error_no_memory();
	for (size_t i = 0; i < len; i++)
		largest = max_u64(largest, counts[i]);
	uint64_t divisor = largest < UINT32_MAX ? 1 : largest / UINT32_MAX + 1;

	operands[0] = ir_text(ir, "branch_weights");
	for (size_t i = 0; i < len; i++)
		operands[i + 1] = ir_i32(ir, (uint32_t)(counts[i] / divisor));
	ir_attach(ir, instruction, "prof", ir_node(ir, operands, len + 1));
	return NULL;
}

struct pgokit_error *ir_set_entry_count(const struct ir_module *ir, LLVMValueRef function,
                                        uint64_t count, const uint64_t *imports, size_t import_len)
{
	AUTO_FREE LLVMMetadataRef *operands = mem_array(import_len + 2, sizeof(LLVMMetadataRef));

	if (!operands)
		return error_no_memory();
	operands[0] = ir_text(ir, "function_entry_count");
	operands[1] = ir_i64(ir, count);
	for (size_t i = 0; i < import_len; i++)
		operands[i + 2] = ir_i64(ir, imports[i]);
	ir_attach(ir, function, "prof", ir_node(ir, operands, import_len + 2));
	return NULL;
}

bool ir_entry_count(const struct ir_module *ir, LLVMValueRef function, uint64_t *out)
{
	LLVMValueRef node = ir_attachment(ir, function, "prof");

	// LLVM's sample profile loader writes UINT64_MAX for an unknown count.
	return ir_node_is(node, "function_entry_count") && ir_operand_number(node, 1, out) &&
	       *out != UINT64_MAX;
}

static LLVMMetadataRef field(const struct ir_module *ir, const char *key, LLVMMetadataRef value)
{
	return IR_NODE(ir, ir_text(ir, key), value);
}

struct pgokit_error *ir_set_summary(const struct ir_module *ir, enum ir_summary_kind kind,
                                    const struct summary *summary)
{
	size_t len = summary->entries.len;
	AUTO_FREE LLVMMetadataRef *entries = mem_array(len, sizeof(LLVMMetadataRef));

	if (!entries)
		return error_no_memory();
	for (size_t i = 0; i < len; i++) {
		const struct summary_entry *entry = &summary->entries.items[i];
		entries[i] = IR_NODE(ir, ir_i32(ir, (uint32_t)entry->cutoff),
		                     ir_i64(ir, entry->min_count),
		                     ir_i32(ir, (uint32_t)min_u64(entry->blocks, UINT32_MAX)));
	}

	bool has_contexts = kind == IR_SUMMARY_CONTEXT_COUNTERS;
	const char *format = kind == IR_SUMMARY_COUNTERS ? "InstrProf"
	                     : has_contexts              ? "CSInstrProf"
	                                                 : "SampleProfile";
	LLVMValueRef no_ratio = LLVMConstReal(LLVMDoubleTypeInContext(ir->context), 0);
	LLVMMetadataRef fields[] = {
		field(ir, "ProfileFormat", ir_text(ir, format)),
		field(ir, "TotalCount", ir_i64(ir, summary->total)),
		field(ir, "MaxCount", ir_i64(ir, summary->max_count)),
		field(ir, "MaxInternalCount", ir_i64(ir, summary->max_internal_count)),
		field(ir, "MaxFunctionCount", ir_i64(ir, summary->max_function_count)),
		field(ir, "NumCounts", ir_i64(ir, summary->blocks)),
		field(ir, "NumFunctions", ir_i64(ir, summary->functions)),
		field(ir, "IsPartialProfile", ir_i64(ir, kind == IR_SUMMARY_PARTIAL_SAMPLES)),
		field(ir, "PartialProfileRatio", LLVMValueAsMetadata(no_ratio)),
		field(ir, "DetailedSummary", ir_node(ir, entries, len)),
	};
	return ir_set_flag(ir, has_contexts ? "CSProfileSummary" : "ProfileSummary", IR_FLAG_ERROR,
	                   ir_node(ir, fields, ARRAY_LEN(fields)));
}

bool ir_has_summary(const struct ir_module *ir)
{
	return ir_has_flag(ir, "ProfileSummary");
}
