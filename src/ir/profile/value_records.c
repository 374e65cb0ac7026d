#include "ir/profile/value_records.h"

#include "base/numbers.h"
#include "ir/metadata.h"
#include "ir/values.h"

enum {
	HEADER_LEN = 3, // "VP", the kind and the total
};

// Promotion leaves this count on a target to keep it from being promoted twice.
#define ALREADY_PROMOTED UINT64_MAX

static int compare_largest_first(const void *left, const void *right)
{
	const struct site_value *a = *(const struct site_value *const *)left;
	const struct site_value *b = *(const struct site_value *const *)right;

	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a, b);
}

// A site lists the value 0 once for each target outside the program. Returns how many records are
// left.
static size_t fold_repeats(struct site_value *records, size_t len)
{
	size_t left = 0;

	for (size_t i = 0; i < len; i++) {
		size_t first = 0;
		while (first < left && records[first].value != records[i].value)
			first++;
		if (first == left)
			records[left++] = records[i];
		else
			records[first].count =
				saturating_add(records[first].count, records[i].count);
	}
	return left;
}

// The value 0 is left out if its count is 0 too. Returns how many records are left.
static size_t move_zero_last(struct site_value *records, size_t len)
{
	uint64_t zero_count = 0;
	size_t left = 0;

	for (size_t i = 0; i < len; i++) {
		if (records[i].value)
			records[left++] = records[i];
		else
			zero_count = records[i].count;
	}
	if (zero_count)
		records[left++] = (struct site_value){ 0, zero_count };
	return left;
}

static struct pgokit_error *attach_records(const struct ir_module *ir, LLVMValueRef instruction,
                                           enum value_kind kind, uint64_t total,
                                           const struct site_value *records, size_t len)
{
	AUTO_FREE LLVMMetadataRef *operands =
		mem_array(HEADER_LEN + 2 * len, sizeof(LLVMMetadataRef));

	if (!operands)
		return error_no_memory();
	operands[0] = ir_text(ir, "VP");
	operands[1] = ir_i32(ir, kind);
	operands[2] = ir_i64(ir, total);
	for (size_t i = 0; i < len; i++) {
		operands[HEADER_LEN + 2 * i] = ir_i64(ir, records[i].value);
		operands[HEADER_LEN + 2 * i + 1] = ir_i64(ir, records[i].count);
	}
	ir_attach(ir, instruction, "prof", ir_node(ir, operands, HEADER_LEN + 2 * len));
	return NULL;
}

struct pgokit_error *ir_set_value_records(const struct ir_module *ir, LLVMValueRef instruction,
                                          enum value_kind kind, const struct site_value *values,
                                          size_t len, size_t limit)
{
	size_t kept = len < limit ? len : limit;
	uint64_t total = 0;

	if (!kept)
		return NULL;
	AUTO_FREE const struct site_value **order = mem_array(len, sizeof(*order));
	AUTO_FREE struct site_value *records = mem_array(kept, sizeof(*records));
	if (!order || !records)
		return error_no_memory();
	for (size_t i = 0; i < len; i++) {
		order[i] = &values[i];
		if (values[i].count != ALREADY_PROMOTED)
			total = saturating_add(total, values[i].count);
	}
	mem_sort(order, len, sizeof(*order), compare_largest_first);
	for (size_t i = 0; i < kept; i++)
		records[i] = *order[i];
	if (llvm_release() >= LLVM_UNIQUE_VALUES)
		kept = move_zero_last(records, fold_repeats(records, kept));
	return kept ? attach_records(ir, instruction, kind, total, records, kept) : NULL;
}

size_t ir_value_records(const struct ir_module *ir, LLVMValueRef instruction, enum value_kind kind,
                        size_t limit, struct site_value *out, uint64_t *total)
{
	LLVMValueRef node = ir_attachment(ir, instruction, "prof");
	struct site_value record;
	uint64_t found_kind;
	size_t len = 0;

	*total = 0;
	if (!ir_node_is(node, "VP") || !ir_operand_number(node, 1, &found_kind) ||
	    found_kind != kind || !ir_operand_number(node, 2, total))
		return 0;
	for (unsigned at = HEADER_LEN; len < limit && ir_operand_number(node, at, &record.value) &&
	                               ir_operand_number(node, at + 1, &record.count);
	     at += 2)
		if (record.count != ALREADY_PROMOTED)
			out[len++] = record;
	return len;
}

void ir_profile_name(const struct ir_module *ir, LLVMValueRef global, struct buffer *out)
{
	struct str name = ir_name(global);

	if (ir_is_local(global)) {
		struct str source = ir_module_source(ir);
		buffer_str(out, source.len ? source : str_from("<unknown>"));
		buffer_char(out, ';');
	}
	// A leading \1 is not part of the name. It tells the code generator not to mangle it.
	buffer_str(out, str_starts_with(name, "\1") ? str_skip(name, 1) : name);
}
