#include "coverage/load/load.h"

#include "base/io/folder.h"
#include "base/threads/pool.h"
#include "coverage/load/settle.h"
#include "coverage/objects/find.h"

static struct pgokit_error *gather_given_programs(const struct load_options *options,
                                                  const struct warnings *warnings,
                                                  struct gathering *gathering)
{
	const struct text_list *architectures = &options->architectures;
	AUTO_VECTOR(struct program_path) programs = { 0 };
	AUTO_FREE struct text_list paths = { 0 };
	struct pgokit_error *err;

	if (architectures->len > 1 && architectures->len != options->programs.len)
		return error_new(ERROR_USAGE, "give --arch once, or once for each object");
	for (size_t i = 0; i < options->programs.len; i++) {
		const char *given = options->programs.items[i];
		const char *architecture =
			architectures->len ? architectures->items[i % architectures->len] : NULL;
		paths.len = 0;
		if (path_is_folder(given))
			err = find_covered_programs(given, warnings, &gathering->arena, &paths);
		else
			err = VECTOR_PUSH(&paths, given) ? NULL : error_no_memory();
		if (err)
			return err;
		FOR_EACH(path, &paths)
			if (!VECTOR_PUSH(&programs, (struct program_path){ *path, architecture }))
				return error_no_memory();
	}
	return gather_programs(gathering, programs.items, programs.len);
}

static struct pgokit_error *missing_build_id(struct str id)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_hex(&text, id);
	return error_new(
		ERROR_INVALID,
		"Missing binary ID: %.*s; the profile has runs of a program that was not given",
		STR_ARGS(buffer_contents(&text)));
}

static struct pgokit_error *gather_by_build_id(const struct load_options *options,
                                               const struct profile_counts *profile,
                                               struct gathering *gathering)
{
	const struct binary_search *search = &options->search;
	struct pgokit_error *err;

	if (!search->directory_count && !search->use_debuginfod && !options->needs_every_build_id)
		return NULL;
	FOR_EACH(id, &profile->binary_ids) {
		char *path = NULL;
		if (table_has(&gathering->build_ids, str_hash(*id)))
			continue;
		if ((err = binary_locate(search, *id, &path)))
			return err;
		if (!arena_adopt(&gathering->arena, path)) {
			free(path);
			return error_no_memory();
		}
		if (!path && options->needs_every_build_id)
			return missing_build_id(*id);
		if (path &&
		    (err = gather_programs(gathering, &(struct program_path){ path, NULL }, 1)))
			return err;
	}
	return NULL;
}

// rules_rust takes a failure for harmless if the message has "no coverage data found".
static struct pgokit_error *no_mapping(const struct text_list *programs)
{
	return error_new(ERROR_INVALID,
	                 "no coverage data found in %s; build with -fprofile-instr-generate "
	                 "-fcoverage-mapping, or with -Cinstrument-coverage",
	                 programs->len == 1 ? programs->items[0] : "any of the objects");
}

static struct pgokit_error *read_profile(const struct load_options *options,
                                         const struct gathering *gathering,
                                         const struct warnings *warnings,
                                         struct profile_counts *out)
{
	struct read_options reading = { 0 };
	struct pgokit_error *err;

	out->names = gathering->names.pool;
	out->is_binary = !options->profiles.len;
	if (!options->profiles.len)
		return NULL;
	if (gathering->correlated_program)
		reading.correlation =
			(struct correlation_options){ .kind = CORRELATION_BINARY,
			                              .path = gathering->correlated_program };
	// A profile seldom has more functions than its programs do.
	if (!table_reserve(&out->by_name, gathering->candidates.len))
		return error_no_memory();
	if ((err = profile_counts_read(&options->profiles, &reading, gathering->threads, warnings,
	                               out)))
		return err;
	if (out->is_ir_level)
		warning(warnings, "the profile is from -fprofile-generate, whose counters do not "
		                  "match a coverage mapping");
	else if (!out->by_name.len)
		warning(warnings, "the profile has no counts, so all code shows as never run");
	return NULL;
}

// Adds the name of the function that could not be evaluated, if that can be found.
static struct pgokit_error *name_culprit(struct pgokit_error *err, struct gathering *gathering,
                                         const struct evaluation *evaluation)
{
	AUTO_FREE struct function_name *names = NULL;

	FOR_EACH(original, &evaluation->originals) {
		if (!original->has_failed)
			continue;
		error_free(name_candidates(gathering, &names));
		if (names && names[original->candidate].text.len)
			return error_suffix(err, ", in %.*s",
			                    STR_ARGS(names[original->candidate].text));
		break;
	}
	return err;
}

// Inflating and hashing the names takes a quarter of the time, so totals are tried without them.
static struct pgokit_error *make_functions(const struct load_options *options,
                                           struct gathering *gathering,
                                           const struct profile_counts *profile,
                                           const struct warnings *warnings, struct coverage *out)
{
	AUTO(evaluation_free) struct evaluation evaluation = { 0 };
	AUTO_FREE struct function_name *names = NULL;
	AUTO_FREE struct losses losses = { 0 };
	bool needs_names = !options->is_for_totals;
	struct pgokit_error *err;

	if ((err = evaluate_candidates(gathering, profile, out, &evaluation)))
		return name_culprit(err, gathering, &evaluation);
	if (!needs_names &&
	    (err = settle_functions(gathering, &evaluation, NULL, out, &losses, &needs_names)))
		return err;
	if ((needs_names || losses_need_warning(&losses, options->names_all_functions)) &&
	    ((err = name_candidates(gathering, &names)) ||
	     (err = settle_functions(gathering, &evaluation, names, out, &losses, &needs_names))))
		return err;
	return warn_of_losses(&losses, options->names_all_functions, warnings);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp((*(struct source_file *const *)left)->path,
	              (*(struct source_file *const *)right)->path);
}

// Lists the files that the functions are in.
static struct pgokit_error *list_files(struct file_table *table, struct coverage *out)
{
	size_t kept = 0;

	out->files = table->files;
	table->files = (struct source_files){ 0 };
	struct pgokit_error *err = coverage_index_functions(out);
	if (err)
		return err;
	// Until the files are numbered, an index of 1 marks those of functions that are left out.
	FOR_EACH(function, &out->left_out)
		function->file->index = 1;
	FOR_EACH(file, &out->files)
		if ((*file)->functions.len || (*file)->index)
			out->files.items[kept++] = *file;
	out->files.len = kept;
	mem_sort((void *)out->files.items, kept, sizeof(*out->files.items), compare_paths);
	for (size_t i = 0; i < kept; i++)
		out->files.items[i]->index = i;
	return NULL;
}

struct pgokit_error *coverage_load(const struct load_options *options,
                                   const struct warnings *warnings, struct coverage *out)
{
	AUTO(gathering_free) struct gathering gathering = GATHERING_INIT;
	AUTO(profile_counts_free) struct profile_counts profile = { 0 };
	struct pgokit_error *err;

	out->threads = pool_choose_threads(options->threads);
	if (!(out->arenas.items = mem_array(out->threads, sizeof(struct arena))))
		return error_no_memory();
	out->arenas.len = out->arenas.capacity = out->threads;
	gathering.threads = out->threads;
	gathering.names.pool = &out->names;
	gathering.files =
		(struct file_table){ .options = &options->paths, .arena = out->arenas.items };
	if ((err = gather_given_programs(options, warnings, &gathering)) ||
	    (err = read_profile(options, &gathering, warnings, &profile)) ||
	    (err = gather_by_build_id(options, &profile, &gathering)))
		return err;
	if (!gathering.has_mapping)
		return no_mapping(&options->programs);
	out->has_binary_counts = profile.is_binary;
	out->profile_time = profile.time;

	if ((err = make_functions(options, &gathering, &profile, warnings, out)))
		return err;
	return list_files(&gathering.files, out);
}
