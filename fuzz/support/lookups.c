// The properties of reading only some functions of a profile.
#include "harness.h"

#include "instr/inspect/show.h"
#include "profile/lookup.h"
#include "sample/inspect/show.h"

enum {
	MAX_LOOKUPS = 8
};

static bool is_odd(const void *context, struct str name)
{
	(void)context;
	return name.len % 2;
}

static void try_samples(const struct profile_lookup *file)
{
	AUTO(merged_profile_free) struct merged_profile found = { 0 };
	AUTO(table_free) struct table hashes = { 0 };
	struct sample_mentions mentions = { 0 };
	const struct sample_choice choice = { is_odd, NULL, &hashes, true, true };

	// The seeds with hashes have these.
	must_hold(table_include(&hashes, name_hash(str_from("main"))) && table_include(&hashes, 70),
	          "there is memory");
	merged_profile_init(&found);
	succeeded(profile_lookup_samples(file, &choice, &ignored_warnings, &found.samples,
	                                 &mentions));
	free((void *)mentions.names.items);
}

static void try_counters(const struct profile_lookup *file)
{
	AUTO(merged_profile_free) struct merged_profile found = { 0 }, searched = { 0 };
	struct function_key keys[MAX_LOOKUPS] = { { .hash = name_hash(str_from("main")) } };

	for (size_t i = 1; i < ARRAY_LEN(keys); i++)
		keys[i].hash = mix_u64(i);
	succeeded(profile_lookup_functions(file, keys, ARRAY_LEN(keys), &ignored_warnings, &found));
	merged_profile_init(&searched);
	succeeded(profile_lookup_search(file, "a", &searched.instr));
}

void try_lookups(struct str bytes)
{
	AUTO(profile_lookup_close) struct profile_lookup file = { 0 };

	if (profile_lookup_open(as_file(bytes), &(struct read_options){ 0 }, &file))
		(file.is_sample ? try_samples : try_counters)(&file);
}

static void describe(const struct merged_profile *profile, uint64_t hash, struct buffer *out)
{
	const struct instr_show_options options = { .all_functions = true, .text = true };

	FOR_EACH(function, &profile->samples.functions)
		if ((*function)->name->hash == hash)
			sample_show_function(*function, out);
	FOR_EACH(record, &profile->instr.records) {
		struct instr_profile one = { .names = profile->instr.names,
			                     .records = { record, 1, 1 } };
		if (record->name->hash == hash)
			must_succeed(instr_show(&one, &options, NULL, out), "show a record");
	}
}

static void check_function(const struct profile_lookup *file, const struct merged_profile *whole,
                           const struct name *name)
{
	AUTO(merged_profile_free) struct merged_profile part = { 0 };
	AUTO(buffer_free) struct buffer expected = { 0 }, found = { 0 };
	const struct function_key key = { .hash = name->hash };

	must_succeed(profile_lookup_functions(file, &key, 1, &ignored_warnings, &part),
	             "look up what was written");
	describe(whole, key.hash, &expected);
	describe(&part, key.hash, &found);
	must_equal(&expected, &found, "look-up");
}

void check_lookups(struct str bytes, const struct conversion *how)
{
	AUTO(profile_lookup_close) struct profile_lookup file = { 0 };
	AUTO(merged_profile_free) struct merged_profile whole = { 0 };
	AUTO(buffer_free) struct buffer written = { 0 };
	struct merge_options options = MERGE_OPTIONS_INIT;

	if (!convert(bytes, how, &written) ||
	    !profile_lookup_open(as_file(buffer_contents(&written)), &options.read, &file))
		return;
	const struct merge_input input = { "output", 1, buffer_contents(&written) };
	must_succeed(profile_merge(&input, 1, &options, &ignored_warnings, &whole),
	             "read what was written");
	for (size_t i = 0; i < min_u64(whole.instr.records.len, MAX_LOOKUPS); i++)
		check_function(&file, &whole, whole.instr.records.items[i].name);
	for (size_t i = 0; i < min_u64(whole.samples.functions.len, MAX_LOOKUPS); i++)
		check_function(&file, &whole, whole.samples.functions.items[i]->name);
}
