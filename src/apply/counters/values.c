#include "apply/counters/values.h"

#include "ir/metadata.h"
#include "ir/profile/value_records.h"
#include "ir/values.h"

static const char *const site_names[VALUE_KIND_COUNT] = {
	[VALUE_CALL_TARGET] = "indirect calls",
	[VALUE_MEMOP_SIZE] = "memory operations",
	[VALUE_VTABLE] = "vtable loads",
};

static struct str own_name(struct value_writer *writer, LLVMValueRef global)
{
	writer->name.len = 0;
	ir_profile_name(writer->ir, global, &writer->name);
	return buffer_contents(&writer->name);
}

static bool add_alias(struct value_writer *writer, uint64_t profile_hash, LLVMValueRef global)
{
	uint64_t own_hash = name_hash(own_name(writer, global));

	return own_hash == profile_hash ||
	       (table_add_index(&writer->by_profile_hash, profile_hash, writer->own_hashes.len) &&
	        VECTOR_PUSH(&writer->own_hashes, own_hash));
}

struct pgokit_error *value_writer_init(struct value_writer *writer, const struct ir_module *ir,
                                       const struct counter_matches *matches, const size_t *limits)
{
	*writer = (struct value_writer){ .ir = ir, .limits = limits };

	FOR_EACH(match, matches)
		if (match->record && match->outcome != COUNTERS_AMBIGUOUS &&
		    ir_is_local(match->layout.function) &&
		    !add_alias(writer, match->record->name->hash, match->layout.function))
			return error_no_memory();
	if (!matches->other_source.len || matches->rival_source.len)
		return buffer_error(&writer->name);

	// Vtables have no function records, so their names in the profile are rebuilt from the
	// profile's spelling of the source path.
	for (LLVMValueRef vtable = NULL; (vtable = ir_next_variable(ir, vtable));) {
		if (!ir_is_local(vtable))
			continue;
		writer->name.len = 0;
		buffer_str(&writer->name, matches->other_source);
		buffer_char(&writer->name, ';');
		buffer_str(&writer->name, ir_name(vtable));
		if (!add_alias(writer, name_hash(buffer_contents(&writer->name)), vtable))
			return error_no_memory();
	}
	return buffer_error(&writer->name);
}

static struct pgokit_error *write_site(struct value_writer *writer, LLVMValueRef instruction,
                                       enum value_kind kind, const struct value_site *site)
{
	if (!VECTOR_RESERVE(&writer->scratch, site->len))
		return error_no_memory();
	for (size_t i = 0; i < site->len; i++) {
		struct site_value *copy = &writer->scratch.items[i];
		size_t alias;
		*copy = site->items[i];
		if (kind != VALUE_MEMOP_SIZE &&
		    table_get_index(&writer->by_profile_hash, copy->value, &alias))
			copy->value = writer->own_hashes.items[alias];
	}
	return ir_set_value_records(writer->ir, instruction, kind, writer->scratch.items, site->len,
	                            writer->limits[kind]);
}

struct pgokit_error *value_writer_write(struct value_writer *writer,
                                        const struct counter_match *match)
{
	const struct ir_module *ir = writer->ir;
	LLVMValueRef function = match->layout.function;
	struct str name = own_name(writer, function);
	struct pgokit_error *err = buffer_error(&writer->name);

	// LTO renames static functions. Indirect call promotion then finds its targets by the
	// original name in this metadata.
	if (!err && !str_equal(name, ir_name(function)) &&
	    !ir_attachment(ir, function, "PGOFuncName"))
		ir_attach(ir, function, "PGOFuncName", IR_NODE(ir, ir_string(ir, name)));

	for (enum value_kind kind = 0; kind < VALUE_KIND_COUNT && !err; kind++) {
		size_t profiled = match->record->shape.sites[kind],
		       found = match->layout.sites[kind].len;
		// Vtables are profiled only on request, which may differ between source files.
		if (kind == VALUE_VTABLE && !profiled)
			continue;
		if (profiled != found) {
			warning(ir->warnings,
			        "%s: %s has %zu %s, but its profile has %zu; their values are left "
			        "out",
			        ir->path, ir_name(function).data, found, site_names[kind],
			        profiled);
			continue;
		}
		for (size_t i = 0; i < found && !err; i++)
			err = write_site(writer, match->layout.sites[kind].items[i], kind,
			                 instr_record_site(match->record, kind, i));
	}
	return err;
}

void value_writer_free(struct value_writer *writer)
{
	free(writer->own_hashes.items);
	table_free(&writer->by_profile_hash);
	free(writer->scratch.items);
	buffer_free(&writer->name);
}
