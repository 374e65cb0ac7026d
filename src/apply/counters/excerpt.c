#include "apply/counters/excerpt.h"

#include "apply/counters/match.h"
#include "apply/counters/source_paths.h"
#include "ir/values.h"

static struct pgokit_error *look_up_functions(const struct ir_module *ir,
                                              struct indexed_lookup *lookup)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	struct pgokit_error *err = NULL;

	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
		for (unsigned i = 0; !err && counter_spell_name(ir, function, i, &name); i++)
			err = indexed_lookup_records(lookup, name_hash(buffer_contents(&name)));
	return err ? err : buffer_error(&name);
}

struct source_file {
	struct str path;
	bool has_dot; // in its base name
};

// This sees every name in the profile. Few symbols have a dot, so one search rejects most of them.
static bool is_in_namesake(const void *context, struct str name)
{
	const struct source_file *source = context;
	struct static_name parts;

	return (!source->has_dot || memchr(name.data, '.', name.len)) &&
	       static_name_parse(name, &parts) &&
	       source_paths_shared_tail(parts.path, source->path);
}

struct pgokit_error *counter_read_excerpt(const struct ir_module *ir,
                                          const struct profile_lookup *file,
                                          struct merged_profile *out)
{
	merged_profile_init(out);
	AUTO(instr_profile_free) struct instr_profile found = { .names = &out->names };
	AUTO(indexed_lookup_free) struct indexed_lookup lookup =
		indexed_lookup_new(&file->indexed, &found);
	struct str path = ir_module_source(ir);
	const struct source_file source = { path, str_contains(source_paths_base_name(path), ".") };
	struct pgokit_error *err;
	bool may_have_moved;

	if ((err = look_up_functions(ir, &lookup)) ||
	    (err = profile_lookup_settle(file, &found, NULL, out)) ||
	    (err = counter_source_may_have_moved(ir, &out->instr, &may_have_moved)))
		return err;
	// A hash cannot find a name whose path is unknown.
	if (may_have_moved && (err = indexed_lookup_scan(&lookup, is_in_namesake, &source)))
		return err;
	instr_profile_reset(&out->instr);
	return profile_lookup_settle(file, &found, ir->warnings, out);
}
