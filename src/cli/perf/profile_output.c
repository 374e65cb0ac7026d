#include "cli/perf/profile_output.h"

#include "base/io/output.h"
#include "cli/common/messages.h"
#include "cli/common/target_release.h"
#include "perf/data/discovery.h"
#include "perf/machine/quality.h"
#include "perf/source/profile_files.h"

static struct {
	struct text_list binaries, debug_files;
	const char *output, *data_profile;
	bool text, list_cold;
	unsigned release;
} given;

struct option binary_options[] = {
	{ "binary", .argument = "FILE", .list = &given.binaries,
	  .help = "An executable or shared library to profile; may be repeated" },
	{ "debug-file", .argument = "FILE", .list = &given.debug_files,
	  .help = "A separate debug file; may be repeated (searched for)" },
	{ 0 },
};

struct option profile_output_options[] = {
	{ "output", "o", "FILE", .text = &given.output,
	  .help = "The sample profile; - for stdout" },
	{ "text", .flag = &given.text, .help = "Write text instead of binary profiles" },
	{ "data-profile", .argument = "FILE", .text = &given.data_profile,
	  .help = "Also write a data access profile" },
	{ "list-cold-data", .flag = &given.list_cold,
	  .help = "In it, call every unsampled variable cold" },
	{ 0 },
};

// A program may be its own debug file, so only the files that are written must differ from all the
// others.
static struct pgokit_error *check_distinct(const char *recording, const char *fallback)
{
	bool is_piped = recording && strcmp(recording, "-") == 0;
	AUTO_FREE struct text_list files = { 0 };
	const size_t written = 3;

	if (!TEXT_LIST_APPEND(&files, given.output, given.data_profile, is_piped ? NULL : recording,
	                      given.binaries.len ? NULL : fallback) ||
	    !text_list_append(&files, given.binaries.items, given.binaries.len) ||
	    !text_list_append(&files, given.debug_files.items, given.debug_files.len))
		return error_no_memory();
	for (size_t i = 0; i < files.len; i++)
		for (size_t j = 0; j < i && j < written; j++)
			if (output_is_same_file(files.items[i], files.items[j]))
				return error_new(ERROR_USAGE,
				                 "%s is named twice; the program, the recording "
				                 "and each profile need a file of their own",
				                 files.items[i]);
	return NULL;
}

struct pgokit_error *profile_output_check(const char *command, const char *recording, bool is_saved,
                                          const char *fallback)
{
	struct pgokit_error *err;

	if (!given.output && (!is_saved || given.data_profile))
		return error_new(ERROR_USAGE,
		                 "name the profile to write with -o; see 'pgokit %s --help'",
		                 command);
	if (given.list_cold && !given.data_profile)
		return error_new(ERROR_USAGE, "--list-cold-data needs --data-profile");
	if (!given.output) {
		options_warn_unused(binary_options, "without -o");
		options_warn_unused(profile_output_options, "without -o");
		options_warn_unused(target_release_options, "without -o");
	}
	if ((err = check_distinct(recording, fallback)) ||
	    (err = target_release_get(&given.release)) ||
	    (err = output_check_writable(given.output)))
		return err;
	return output_check_writable(given.data_profile);
}

bool profile_output_is_wanted(void)
{
	return given.output != NULL;
}

bool profile_output_takes_stdout(void)
{
	return (given.output && strcmp(given.output, "-") == 0) ||
	       (given.data_profile && strcmp(given.data_profile, "-") == 0);
}

// A shell or `make` is expected not to be profiled. The user's own program may just lack the flags,
// and that is better learnt before a long recording than after it.
static struct pgokit_error *try_own_program(const char *path, struct program_list *programs)
{
	struct pgokit_error *err = program_list_open(programs, &(struct text_list){ &path, 1, 1 });
	AUTO_FREE char *real = realpath(path, NULL);

	if (!err && !(err = program_list_read(programs, &given.debug_files, &printed_warnings)))
		return NULL;
	if (err->code == ERROR_NO_MEMORY)
		return err;
	if (programs->len && !path_is_of_system(str_from(real ? real : path)))
		warning(&printed_warnings, "%s; the other files that run are profiled instead",
		        err->message);
	error_free(err);
	program_list_free(programs);
	return NULL;
}

static struct pgokit_error *check_debug_files(void)
{
	FOR_EACH(path, &given.debug_files) {
		AUTO(binary_close) struct binary *file = NULL;
		struct pgokit_error *err = binary_open(*path, &file);
		if (err)
			return err;
		if (!file->build_id.len)
			return error_new(ERROR_USAGE,
			                 "%s has no build ID, so name its binary with --binary",
			                 *path);
	}
	return NULL;
}

struct pgokit_error *profile_output_open(const char *fallback, struct program_list *programs,
                                         struct collector *collector)
{
	struct pgokit_error *err = fallback && !given.binaries.len
	                                   ? try_own_program(fallback, programs)
	                                   : program_list_open(programs, &given.binaries);

	FOR_EACH(program, programs)
		err = err ? err : mapped_files_want(&collector->files, program->binary);
	if (err || programs->len)
		return err;
	collector->files.takes_all = true;
	collector->files.debug_paths = given.debug_files;
	return check_debug_files();
}

struct pgokit_error *profile_output_read(struct program_list *programs)
{
	return given.binaries.len
	               ? program_list_read(programs, &given.debug_files, &printed_warnings)
	               : NULL;
}

static void warn_of_unused_debug_files(const struct program_list *programs)
{
	FOR_EACH(path, &given.debug_files) {
		bool is_used = false;
		FOR_EACH(program, programs)
			is_used |= program->debug_file &&
			           strcmp(program->debug_file->path, *path) == 0;
		if (!is_used)
			warning(&printed_warnings, "%s is not used, as its binary did not run",
			        *path);
	}
}

struct pgokit_error *profile_output_write(struct program_list *programs,
                                          struct collector *collector)
{
	const struct profile_files files = { given.output, given.data_profile, given.text,
		                             given.list_cold, given.release };
	AUTO(profiled_binaries_free) struct profiled_binaries binaries = { 0 };
	AUTO(buffer_free) struct buffer report = { 0 };
	struct pgokit_error *err;

	if ((err = collector_finish(collector, &printed_warnings)) ||
	    (err = profiled_binaries_count(programs, &collector->files, &printed_warnings,
	                                   &binaries)) ||
	    (err = profile_files_write(&files, &binaries, &printed_warnings)))
		return err;
	if (collector->files.takes_all)
		warn_of_unused_debug_files(programs);
	quality_describe(&binaries, &collector->files, &report);
	if (!report.failed)
		print_text(buffer_contents(&report));
	return buffer_error(&report);
}
