#include "coverage/load/counts.h"

#include <sys/stat.h>

#include "base/io/folder.h"
#include "instr/versions.h"
#include "profile/input_list.h"

static uint64_t namesake_key(uint64_t name_hash, uint64_t hash)
{
	return name_hash ^ mix_u64(hash);
}

static bool enter(struct profile_counts *profile, const struct record_view *view,
                  const struct function_counts *counts)
{
	if (!table_has(&profile->by_name, view->name_hash))
		return table_add(&profile->by_name, view->name_hash, counts);
	return table_add(&profile->namesakes, namesake_key(view->name_hash, view->hash), counts);
}

static struct pgokit_error *keep_records(void *context, const struct record_view *records,
                                         size_t len)
{
	struct profile_counts *out = context;

	for (size_t i = 0; i < len; i++)
		table_prefetch(&out->by_name, records[i].name_hash);
	for (const struct record_view *view = records; view != records + len; view++) {
		const struct instr_shape *shape = &view->shape;
		struct function_counts *counts = arena_array(&out->arena, 1, sizeof(*counts));
		uint64_t *counters = arena_array(&out->arena, shape->counters, sizeof(*counters));
		uint8_t *bitmap = arena_array(&out->arena, shape->bitmap_bytes, 1);
		if (!counts || !counters || !bitmap || !enter(out, view, counts))
			return error_no_memory();
		for (size_t i = 0; i < shape->counters; i++)
			counters[i] = record_view_counter(view, i);
		for (size_t i = 0; i < shape->bitmap_bytes; i++)
			bitmap[i] = view->bitmap[i * view->bitmap_stride];
		*counts = (struct function_counts){ view->hash, counters, bitmap, shape->counters,
			                            shape->bitmap_bytes };
	}
	return NULL;
}

static struct pgokit_error *keep_properties(const struct instr_profile *profile,
                                            struct profile_counts *out)
{
	out->is_binary = profile->origin.flags & INSTR_BYTE_COVERAGE;
	out->is_ir_level = profile->origin.flags & INSTR_IR;
	FOR_EACH(id, &profile->binary_ids) {
		const struct str copy = { arena_copy(&out->arena, id->data, id->len, 1), id->len };
		if (!copy.data || !VECTOR_PUSH(&out->binary_ids, copy))
			return error_no_memory();
	}
	return NULL;
}

// One indexed file needs no adding up, so its records are taken as they pass.
static struct pgokit_error *read_if_indexed(const char *path, const struct merge_options *options,
                                            const struct warnings *warnings,
                                            struct profile_counts *out, bool *is_read)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	const struct read_options plain = { .kind = PROFILE_KIND_INSTR };
	struct pgokit_error *err;

	if (!profile_is_regular_file(path))
		return NULL;
	if ((err = profile_open(path, &plain, &loaded)) ||
	    loaded.file.format != PROFILE_INSTR_INDEXED ||
	    (err = profile_read_and_visit(
		     &loaded, options->threads,
		     (struct record_visitor){ .visit = keep_records, .context = out }, warnings)))
		return err;
	*is_read = true;
	out->is_of_llvm_18 = loaded.file.instr.origin.version == INDEXED_BITMAPS;
	return keep_properties(&loaded.file.instr, out);
}

static struct pgokit_error *read_by_merging(const struct input_list *inputs,
                                            const struct merge_options *options,
                                            const struct warnings *warnings,
                                            struct profile_counts *out)
{
	AUTO(merged_profile_free) struct merged_profile merged = { 0 };
	struct pgokit_error *err;

	if ((err = profile_merge(inputs->files.items, inputs->files.len, options, warnings,
	                         &merged)))
		return strstr(err->message, "--failure-mode")
		               ? error_suffix(err, " if you run 'pgokit merge' first")
		               : err;
	if (!table_reserve(&out->by_name, merged.instr.records.len))
		return error_no_memory();
	err = instr_profile_visit(&merged.instr,
	                          (struct record_visitor){ .visit = keep_records, .context = out });
	if (out->names && !out->names->all.len) {
		const struct name_pool empty = *out->names;
		*out->names = merged.names;
		merged.names = empty;
	}
	return err ? err : keep_properties(&merged.instr, out);
}

// The name decides first, so that a damaged profile is reported and not passed over.
static enum profile_format guess_format(const char *path, struct input *file)
{
	if (text_ends_with(path, ".profraw"))
		return PROFILE_INSTR_RAW;
	if (text_ends_with(path, ".profdata"))
		return PROFILE_INSTR_INDEXED;
	if (text_ends_with(path, ".proftext"))
		return PROFILE_INSTR_TEXT;

	enum profile_format format = PROFILE_EMPTY;
	struct pgokit_error *err = input_open(file, path);
	if (!err)
		err = profile_detect(file, PROFILE_KIND_INSTR, &format);
	const bool is_profile =
		!err && (format == PROFILE_INSTR_RAW || format == PROFILE_INSTR_INDEXED);
	error_free(err);
	return is_profile ? format : PROFILE_EMPTY;
}

// Removes what is not a profile from the files of a folder, which start at `first` in the list.
static struct pgokit_error *keep_profiles(const char *folder, size_t first,
                                          struct input_list *inputs)
{
	AUTO(input_free) struct input file = { 0 };
	const char *indexed = NULL;
	bool has_raw = false;
	size_t len = first;

	for (size_t i = first; i < inputs->files.len; i++) {
		const struct merge_input input = inputs->files.items[i];
		const enum profile_format format = guess_format(input.path, &file);
		has_raw |= format == PROFILE_INSTR_RAW;
		if (format == PROFILE_INSTR_INDEXED)
			indexed = input.path;
		if (format != PROFILE_EMPTY)
			inputs->files.items[len++] = input;
	}
	inputs->files.len = len;
	if (has_raw && indexed)
		warning(inputs->warnings,
		        "%s is added to the raw files in %s; if it was merged from them, their "
		        "runs count twice",
		        indexed, folder);
	return len > first
	               ? NULL
	               : error_new(ERROR_INVALID, "%s: the directory holds no profiles", folder);
}

// A path that is given twice counts once, as it does for llvm-cov. This also finds the time of the
// newest file.
static bool drop_repeats(struct input_list *inputs, time_t *newest)
{
	AUTO(table_free) struct table seen = { 0 };
	struct stat status;
	size_t kept = 0;

	FOR_EACH(input, &inputs->files) {
		const uint64_t key = str_hash(str_from(input->path));
		if (table_has(&seen, key))
			continue;
		if (!table_include(&seen, key))
			return false;
		if (stat(input->path, &status) == 0 && status.st_mtime > *newest)
			*newest = status.st_mtime;
		inputs->files.items[kept++] = *input;
	}
	inputs->files.len = kept;
	return true;
}

struct pgokit_error *profile_counts_read(const struct text_list *paths,
                                         const struct read_options *options, unsigned threads,
                                         const struct warnings *warnings,
                                         struct profile_counts *out)
{
	AUTO(input_list_free) struct input_list inputs = { .warnings = warnings };
	struct merge_options merging = MERGE_OPTIONS_INIT;
	struct pgokit_error *err;
	bool is_read = false;

	FOR_EACH(path, paths) {
		const size_t first = inputs.files.len;
		if ((err = input_list_add(&inputs, *path, 1)) ||
		    (path_is_folder(*path) && (err = keep_profiles(*path, first, &inputs))))
			return err;
	}
	if (!drop_repeats(&inputs, &out->time))
		return error_no_memory();
	merging.read = *options;
	merging.read.kind = PROFILE_KIND_INSTR;
	merging.threads = threads;
	if (inputs.files.len == 1 && ((err = read_if_indexed(inputs.files.items[0].path, &merging,
	                                                     warnings, out, &is_read)) ||
	                              is_read))
		return err;
	return read_by_merging(&inputs, &merging, warnings, out);
}

const struct function_counts *profile_counts_find(const struct profile_counts *profile,
                                                  uint64_t name_hash, uint64_t hash, bool *is_known)
{
	const struct function_counts *first = table_get(&profile->by_name, name_hash);

	*is_known = first;
	return !first || first->hash == hash
	               ? first
	               : table_get(&profile->namesakes, namesake_key(name_hash, hash));
}

void profile_counts_free(struct profile_counts *profile)
{
	table_free(&profile->by_name);
	table_free(&profile->namesakes);
	free(profile->binary_ids.items);
	arena_free(&profile->arena);
}
