#include "apply/samples/excerpt.h"

#include "apply/samples/names.h"
#include "ir/probes.h"
#include "ir/values.h"

// Each form of the module's names that sample_key() can choose. A name is compared by its fast hash
// alone, because a collision only reads a function that nothing uses.
struct spellings {
	struct table by_fast_hash, by_name_hash;
};

static void spellings_free(struct spellings *spellings)
{
	table_free(&spellings->by_fast_hash);
	table_free(&spellings->by_name_hash);
}

static bool add_spelling(struct spellings *spellings, struct str name)
{
	return table_include(&spellings->by_fast_hash, str_hash(name)) &&
	       table_include(&spellings->by_name_hash, name_hash(name));
}

static bool has_suffix(struct str name)
{
	return name.len && memchr(name.data, '.', name.len);
}

static bool add_name(struct spellings *spellings, struct str name)
{
	name = str_skip(name, str_starts_with(name, "\1"));
	struct str plain = sample_plain_name(name);

	return add_spelling(spellings, name) &&
	       (!has_suffix(name) ||
	        (add_spelling(spellings, plain) &&
	         add_spelling(spellings, sample_without_unique_suffix(plain))));
}

static struct pgokit_error *list_spellings(const struct ir_module *ir, struct spellings *out)
{
	AUTO_FREE struct ir_probe_checksums checksums = { 0 };
	struct pgokit_error *err = ir_probe_checksums(ir, &checksums);

	if (err)
		return err;
	// A function that has left the module can be stale, and its contexts then count.
	FOR_EACH(entry, &checksums)
		if (!add_name(out, entry->name))
			return error_no_memory();
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
		if (!add_name(out, ir_name(function)))
			return error_no_memory();
	// The key of a callee with a suffix depends on which of its hashes the profile mentions.
	for (LLVMValueRef function = NULL; (function = ir_next_function(ir, function));)
		if (has_suffix(ir_name(function)) && !add_name(out, ir_name(function)))
			return error_no_memory();
	return NULL;
}

// Besides the names that match, this accepts those that would if the module were compiled with
// unique suffixes, so that a warning can say so.
static bool concerns_module(const void *context, struct str name)
{
	const struct table *known = &((const struct spellings *)context)->by_fast_hash;
	struct str plain = sample_plain_name(name);

	if (table_has(known, str_hash(plain)))
		return true;
	if (!has_suffix(name))
		return false;
	struct str stem = sample_without_unique_suffix(plain);
	return table_has(known, str_hash(stem)) || table_has(known, str_hash(sample_c_name(stem)));
}

struct pgokit_error *sample_read_excerpt(const struct ir_module *ir,
                                         const struct profile_lookup *file,
                                         struct sample_excerpt *out)
{
	AUTO(spellings_free) struct spellings spellings = { 0 };
	const struct sample_choice choice = { concerns_module, &spellings, &spellings.by_name_hash,
		                              .with_callees = true, .with_symbols = true };
	struct pgokit_error *err = list_spellings(ir, &spellings);

	*out = (struct sample_excerpt){ .names = NAME_POOL_INIT, .profile.names = &out->names };
	return err ? err
	           : profile_lookup_samples(file, &choice, ir->warnings, &out->profile,
	                                    &out->mentions);
}

void sample_excerpt_free(struct sample_excerpt *excerpt)
{
	free((void *)excerpt->mentions.names.items);
	sample_profile_free(&excerpt->profile);
	name_pool_free(&excerpt->names);
}
