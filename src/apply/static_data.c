#include "apply/static_data.h"

#include "ir/metadata.h"
#include "ir/values.h"

static bool contains(const struct table *symbols, struct str name)
{
	struct table_search search = table_search(str_hash(name));

	for (const struct str *symbol; (symbol = table_next(symbols, &search));)
		if (str_equal(*symbol, name))
			return true;
	return false;
}

// Whether the variable may get a section prefix. String literals may not: their names (".str.N")
// are serial numbers, which can mean another literal in another build.
static bool can_move(LLVMValueRef variable)
{
	struct str name = ir_name(variable);

	return name.len && !str_starts_with(name, ".str") && !str_starts_with(name, "llvm.") &&
	       ir_is_defined_here(variable) && !ir_has_section(variable);
}

static void log_prefix(const struct ir_module *ir, LLVMValueRef variable, struct buffer *log)
{
	struct str prefix;

	buffer_text(log, "Global variable ");
	buffer_str(log, ir_name(variable));
	if (ir_operand_string(ir_attachment(ir, variable, "section_prefix"), 1, &prefix))
		buffer_printf(log, " has section prefix: %.*s\n", STR_ARGS(prefix));
	else
		buffer_text(log, " has no section prefix\n");
}

struct pgokit_error *static_data_annotate(const struct ir_module *ir,
                                          const struct memprof_profile *profile, struct buffer *log)
{
	AUTO(table_free) struct table hot = { 0 };
	AUTO(table_free) struct table cold = { 0 };

	if (llvm_release() < LLVM_PLACES_DATA)
		warning(ir->warnings,
		        "%s: LLVM %u ignores the section prefixes of variables, so the data access "
		        "profile has no effect before LLVM %d",
		        ir->path, llvm_release(), LLVM_PLACES_DATA);
	FOR_EACH(access, &profile->accesses)
		if (access->count && !table_add(&hot, str_hash(access->symbol), &access->symbol))
			return error_no_memory();
	FOR_EACH(symbol, &profile->cold_symbols)
		if (!table_add(&cold, str_hash(*symbol), symbol))
			return error_no_memory();

	for (LLVMValueRef variable = NULL; (variable = ir_next_variable(ir, variable));) {
		struct str name = memprof_symbol_name(ir_name(variable));
		const char *prefix = contains(&hot, name)    ? "hot"
		                     : contains(&cold, name) ? "unlikely"
		                                             : NULL;
		if (prefix && can_move(variable))
			ir_attach(ir, variable, "section_prefix",
			          IR_NODE(ir, ir_text(ir, "section_prefix"), ir_text(ir, prefix)));
		if (log)
			log_prefix(ir, variable, log);
	}
	// Without this module flag, -fpartition-static-data-sections replaces the prefixes with its
	// own guesses.
	struct pgokit_error *err =
		ir_set_flag(ir, "EnableDataAccessProf", IR_FLAG_WARNING, ir_i32(ir, 1));
	return err || !log ? err : buffer_error(log);
}
