#include "cli/perf/profile_output.h"

#include "base/io/output.h"
#include "cli/common/messages.h"
#include "cli/common/target_release.h"
#include "perf/machine/quality.h"
#include "perf/source/profile_files.h"

static struct {
	const char *binary, *debug_file, *output, *data_profile;
	bool text, list_cold;
	unsigned release;
} given;

struct option binary_options[] = {
	{ "binary", .argument = "FILE", .text = &given.binary,
	  .help = "The executable or shared library to profile" },
	{ "debug-file", .argument = "FILE", .text = &given.debug_file,
	  .help = "Its separate debug file (searched for by default)" },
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

struct pgokit_error *profile_output_check(const char *command, const char *recording,
                                          const char *fallback)
{
	bool is_piped = recording && strcmp(recording, "-") == 0;
	const char *files[] = { given.output, given.data_profile, is_piped ? NULL : recording,
		                given.binary ? given.binary : fallback, given.debug_file };
	// Only the first three files must differ from all the others, since the program may be its
	// own debug file.
	const size_t written = 3;
	struct pgokit_error *err;

	if (!given.output)
		return error_new(ERROR_USAGE,
		                 "name the profile to write with -o; see 'pgokit %s --help'",
		                 command);
	if (given.list_cold && !given.data_profile)
		return error_new(ERROR_USAGE, "--list-cold-data needs --data-profile");
	for (size_t i = 0; i < ARRAY_LEN(files); i++)
		for (size_t j = 0; j < i && j < written; j++)
			if (output_is_same_file(files[i], files[j]))
				return error_new(ERROR_USAGE,
				                 "%s is named twice; the program, the recording "
				                 "and each profile need a file of their own",
				                 files[i]);
	if ((err = target_release_get(&given.release)) ||
	    (err = output_check_writable(given.output)))
		return err;
	return output_check_writable(given.data_profile);
}

bool profile_output_takes_stdout(void)
{
	return strcmp(given.output, "-") == 0 ||
	       (given.data_profile && strcmp(given.data_profile, "-") == 0);
}

struct pgokit_error *profile_output_open_program(struct program *program, const char *fallback)
{
	struct pgokit_error *err;

	if (!given.binary && !fallback)
		return error_new(ERROR_USAGE,
		                 "name the program or library that was recorded with --binary");
	if (!(err = program_open(program, given.binary ? given.binary : fallback,
	                         given.debug_file)) &&
	    !(err = program_read_sources(program, &printed_warnings)))
		return NULL;
	return given.binary
	               ? err
	               : error_prefix(err, "without --binary, the command itself is profiled: ");
}

struct pgokit_error *profile_output_write(const struct program *program,
                                          struct collector *collector)
{
	const struct profile_files files = { given.output, given.data_profile, given.text,
		                             given.list_cold, given.release };
	AUTO(counts_free) struct code_counts counts = { 0 };
	AUTO(buffer_free) struct buffer report = { 0 };
	struct pgokit_error *err;

	if ((err = collector_finish(collector, &printed_warnings)) ||
	    (err = counts_compute(program, &collector->files.binaries.items->recorded, &counts)) ||
	    (err = profile_files_write(&files, program, &counts, &printed_warnings)))
		return err;
	quality_describe(program, &collector->files.binaries.items->recorded, &counts, &report);
	if (!report.failed)
		print_text(buffer_contents(&report));
	return buffer_error(&report);
}
