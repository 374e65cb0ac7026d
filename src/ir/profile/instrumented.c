#include "ir/profile/instrumented.h"

#include "format/names/name_blob.h"
#include "instr/model.h"
#include "ir/passes.h"
#include "ir/values.h"

#define NAMES "__llvm_prf_nm"
#define RECORD_PREFIX "__profd_"
#define COUNTERS_PREFIX "__profc_"

static LLVMValueRef value_of(const struct ir_module *ir, const char *name)
{
	LLVMValueRef variable = LLVMGetNamedGlobal(ir->module, name);

	return variable ? LLVMGetInitializer(variable) : NULL;
}

bool ir_has_records(const struct ir_module *ir)
{
	return value_of(ir, NAMES) != NULL;
}

bool ir_has_front_end_counters(const struct ir_module *ir)
{
	LLVMValueRef version = value_of(ir, "__llvm_profile_raw_version");

	return !LLVMIsAConstantInt(version) || !(LLVMConstIntGetZExtValue(version) & INSTR_IR);
}

static struct pgokit_error *read_names(const struct ir_module *ir, struct name_pool *pool)
{
	AUTO_FREE struct name_list names = { 0 };
	LLVMValueRef value = value_of(ir, NAMES);
	struct str bytes;

	if (!LLVMIsAConstantDataArray(value) || !LLVMIsConstantString(value))
		return NULL;
	bytes.data = LLVMGetAsString(value, &bytes.len);
	struct cursor in = cursor_new(bytes, ir->path, NAMES);
	return name_blob_read(&in, pool, &names);
}

static bool read_field(LLVMValueRef record, unsigned index, uint64_t *out)
{
	if ((int)index >= LLVMGetNumOperands(record))
		return false;
	LLVMValueRef field = LLVMIsAConstantInt(LLVMGetOperand(record, index));

	if (field)
		*out = LLVMConstIntGetZExtValue(field);
	return field != NULL;
}

// The profile name of a local function starts with "FILE;", or with "FILE:" in older releases.
static LLVMValueRef find_function(const struct ir_module *ir, const struct name *name)
{
	const char *separator = strrchr(name->text, ';');

	if (!separator)
		separator = strrchr(name->text, ':');
	return LLVMGetNamedFunction(ir->module, separator ? separator + 1 : name->text);
}

static struct pgokit_error *read_record(const struct ir_module *ir, LLVMValueRef variable,
                                        struct ir_records *out)
{
	AUTO(buffer_free) struct buffer counters_name = { 0 };
	LLVMValueRef value = LLVMGetInitializer(variable);
	struct ir_record record = { 0 };
	uint64_t name_hash;

	if (!LLVMIsAConstantStruct(value) || !read_field(value, 0, &name_hash) ||
	    !read_field(value, 1, &record.hash) ||
	    !(record.name = name_pool_find_hash(&out->names, name_hash)))
		return error_new(ERROR_INVALID,
		                 "%s: %s is not a function record with a name in " NAMES, ir->path,
		                 ir_name(variable).data);
	buffer_printf(&counters_name, COUNTERS_PREFIX "%s%c",
	              ir_name(variable).data + strlen(RECORD_PREFIX), '\0');
	if (counters_name.failed)
		return error_no_memory();
	LLVMValueRef counters = LLVMGetNamedGlobal(ir->module, counters_name.data);
	record.is_mergeable = counters && ir_is_mergeable(counters);
	record.function = find_function(ir, record.name);
	return VECTOR_PUSH(out, record) ? NULL : error_no_memory();
}

struct pgokit_error *ir_read_records(struct ir_module *ir, struct ir_records *out)
{
	struct pgokit_error *err = ir_has_records(ir) ? NULL : ir_run_passes(ir, "instrprof");

	if (!err)
		err = read_names(ir, &out->names);
	for (LLVMValueRef variable = NULL; !err && (variable = ir_next_variable(ir, variable));)
		if (str_starts_with(ir_name(variable), RECORD_PREFIX))
			err = read_record(ir, variable, out);
	return err;
}

void ir_records_free(struct ir_records *records)
{
	free(records->items);
	name_pool_free(&records->names);
}
