#include "profile/lookup.h"

#include "instr/merge/merge.h"
#include "sample/add.h"

static bool has_thresholds(const struct summary *summary)
{
	const struct summary_entry *entries = summary->entries.items;

	// A total that has saturated deserves the warning that adding it up gives.
	return summary->functions && summary->total < UINT64_MAX && summary->entries.len &&
	       entries[summary->entries.len - 1].cutoff >= SUMMARY_COLD_CUTOFF;
}

static struct pgokit_error *open_indexed(struct profile_lookup *lookup, bool *is_usable)
{
	struct indexed_file *file = &lookup->indexed;
	struct pgokit_error *err;

	if ((err = indexed_file_open(&lookup->input, file)) ||
	    (err = indexed_file_check_length(file)) || (err = indexed_lookup_check(file)) ||
	    (err = indexed_file_read_summary(file, false, &lookup->counter_summary)) ||
	    (err = indexed_file_read_summary(file, true, &lookup->context_summary)))
		return err;
	*is_usable = file->origin.has_records && !(file->origin.flags & INSTR_MEMPROF) &&
	             lookup->options.kind != PROFILE_KIND_MEMPROF;
	return NULL;
}

static struct pgokit_error *open_file(struct profile_lookup *lookup, const char *path,
                                      bool *is_usable)
{
	enum profile_format format;
	struct pgokit_error *err;

	if ((err = input_open(&lookup->input, path)) ||
	    (err = profile_detect(&lookup->input, lookup->options.kind, &format)))
		return err;
	if (format == PROFILE_INSTR_INDEXED)
		return open_indexed(lookup, is_usable);
	// Masking discriminators merges lines, which the stored summary counts separately.
	*is_usable = lookup->is_sample =
		format == PROFILE_SAMPLE && lookup->options.fs_pass == SAMPLE_FS_PASS_LAST;
	return lookup->is_sample ? sample_lookup_open(&lookup->input, &lookup->samples) : NULL;
}

bool profile_lookup_open(const char *path, const struct read_options *options,
                         struct profile_lookup *out)
{
	bool is_usable = false;

	// Reading whole is also what reports a program that cannot be opened.
	if (!profile_is_regular_file(path) || options->profiled_binary ||
	    options->correlation.kind != CORRELATION_NONE)
		return false;
	*out = (struct profile_lookup){ .options = *options };
	struct pgokit_error *err = open_file(out, path, &is_usable);
	is_usable = is_usable && !err && has_thresholds(profile_lookup_summary(out));
	error_free(err);
	if (!is_usable)
		profile_lookup_close(out);
	return is_usable;
}

struct pgokit_error *profile_lookup_settle(const struct profile_lookup *lookup,
                                           const struct instr_profile *found,
                                           const struct warnings *warnings,
                                           struct merged_profile *out)
{
	AUTO(instr_merger_free) struct instr_merger merger = INSTR_MERGER_INIT;
	AUTO(instr_adder_free) struct instr_adder adder = { 0 };
	struct instr_profile input = *found;
	struct pgokit_error *err;

	input.origin = lookup->indexed.origin;
	input.origin.has_gpu_uniformity = found->origin.has_gpu_uniformity;
	if ((err = instr_merger_add(&merger, &adder, &input, 1,
	                            (struct input_ref){ lookup->input.path, 0 })))
		return err;
	out->provenance = merger.provenance;
	if ((err = instr_provenance_check(&out->provenance, false, warnings)))
		return err;
	return instr_merger_finish(&merger, warnings, &out->instr);
}

struct pgokit_error *profile_lookup_describe(const struct profile_lookup *lookup,
                                             const struct warnings *warnings,
                                             struct merged_profile *out)
{
	merged_profile_init(out);
	if (!lookup->is_sample)
		return profile_lookup_settle(
			lookup, &(struct instr_profile){ .names = &out->names }, warnings, out);
	out->is_sample = true;
	out->samples.flags = lookup->samples.flags;
	return read_options_adjust_samples(&lookup->options, lookup->input.path, warnings,
	                                   &out->samples);
}

struct pgokit_error *profile_lookup_samples(const struct profile_lookup *lookup,
                                            const struct sample_choice *choice,
                                            const struct warnings *warnings,
                                            struct sample_profile *out,
                                            struct sample_mentions *mentions)
{
	struct pgokit_error *err;

	if ((err = sample_lookup_read(&lookup->samples, choice, out, mentions)) ||
	    (err = read_options_adjust_samples(&lookup->options, lookup->input.path, NULL, out)))
		return err;
	return sample_profile_settle(out, warnings);
}

struct key_set {
	struct table fast_hashes, name_hashes;
	bool has_bare_hashes;
};

static void key_set_free(struct key_set *set)
{
	table_free(&set->fast_hashes);
	table_free(&set->name_hashes);
}

// The MD5 of every name in the file is needed only to find one that was given as a hash.
static bool is_in_set(const void *context, struct str name)
{
	const struct key_set *set = context;

	return set->has_bare_hashes ? table_has(&set->name_hashes, name_hash(name))
	                            : table_has(&set->fast_hashes, str_hash(name));
}

static struct pgokit_error *read_sampled_functions(const struct profile_lookup *lookup,
                                                   const struct function_key *keys, size_t count,
                                                   const struct warnings *warnings,
                                                   struct sample_profile *out)
{
	AUTO(key_set_free) struct key_set set = { 0 };
	const struct sample_choice choice = { is_in_set, &set, .hashes = &set.name_hashes };

	for (size_t i = 0; i < count; i++) {
		set.has_bare_hashes |= !keys[i].name.data;
		if (!table_include(&set.name_hashes, keys[i].hash) ||
		    (keys[i].name.data && !table_include(&set.fast_hashes, str_hash(keys[i].name))))
			return error_no_memory();
	}
	return profile_lookup_samples(lookup, &choice, warnings, out, NULL);
}

static bool has_vtable_sites(const struct instr_profile *profile)
{
	FOR_EACH(record, &profile->records)
		if (record->shape.sites[VALUE_VTABLE])
			return true;
	return false;
}

static struct pgokit_error *read_counted_functions(const struct profile_lookup *file,
                                                   const struct function_key *keys, size_t count,
                                                   const struct warnings *warnings,
                                                   struct merged_profile *out)
{
	AUTO(instr_profile_free) struct instr_profile found = { .names = &out->names };
	AUTO(indexed_lookup_free) struct indexed_lookup lookup =
		indexed_lookup_new(&file->indexed, &found);
	struct pgokit_error *err = NULL;

	for (size_t i = 0; !err && i < count; i++)
		err = indexed_lookup_records(&lookup, keys[i].hash);
	if (err || (err = indexed_lookup_targets(&lookup)) ||
	    (has_vtable_sites(&found) &&
	     (err = indexed_file_read_vtable_names(&file->indexed, &found))))
		return err;
	return profile_lookup_settle(file, &found, warnings, out);
}

struct pgokit_error *profile_lookup_functions(const struct profile_lookup *lookup,
                                              const struct function_key *keys, size_t count,
                                              const struct warnings *warnings,
                                              struct merged_profile *out)
{
	if (!lookup->is_sample) {
		merged_profile_init(out);
		return read_counted_functions(lookup, keys, count, warnings, out);
	}
	struct pgokit_error *err = profile_lookup_describe(lookup, warnings, out);
	return err ? err : read_sampled_functions(lookup, keys, count, warnings, &out->samples);
}

static bool has_part(const void *part, struct str name)
{
	return str_contains(name, part);
}

struct pgokit_error *profile_lookup_search(const struct profile_lookup *lookup, const char *part,
                                           struct instr_profile *out)
{
	AUTO(indexed_lookup_free) struct indexed_lookup search =
		indexed_lookup_new(&lookup->indexed, out);
	struct pgokit_error *err;

	out->origin = lookup->indexed.origin;
	if ((err = indexed_lookup_scan(&search, has_part, part)) ||
	    (err = indexed_lookup_targets(&search)))
		return err;
	return indexed_file_read_sections(&lookup->indexed, out);
}

void profile_lookup_close(struct profile_lookup *lookup)
{
	input_free(&lookup->input);
	summary_free(&lookup->counter_summary);
	summary_free(&lookup->context_summary);
	sample_lookup_close(&lookup->samples);
	*lookup = (struct profile_lookup){ 0 };
}
