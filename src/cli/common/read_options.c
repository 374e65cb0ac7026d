#include "cli/common/read_options.h"

#include "cli/common/messages.h"

enum {
	USUAL_MAX_WARNINGS = 5
};

static struct {
	int kind, correlate, fs_pass;
	const char *profiled_binary, *debug_info, *binary_file;
	uint64_t max_warnings;
	struct text_list directories;
	bool debuginfod, is_fs;
} given = { .max_warnings = USUAL_MAX_WARNINGS };

struct option kind_options[] = {
	{ "instr", .choice = &given.kind, .constant = PROFILE_KIND_INSTR,
	  .help = "Require instrumentation profiles" },
	{ "sample", .choice = &given.kind, .constant = PROFILE_KIND_SAMPLE,
	  .help = "Require sample profiles" },
	{ "memory", .choice = &given.kind, .constant = PROFILE_KIND_MEMPROF,
	  .help = "Require MemProf profiles" },
	{ 0 },
};

struct option program_options[] = {
	{ "profiled-binary", .argument = "FILE", .text = &given.profiled_binary,
	  .help = "The program that wrote raw MemProf files" },
	{ "debug-info", .argument = "FILE", .text = &given.debug_info,
	  .help = "Take function records from its DWARF" },
	{ "binary-file", .argument = "FILE", .text = &given.binary_file,
	  .help = "Take function records from its sections" },
	{ "max-debug-info-correlation-warnings", .argument = "N", .number = &given.max_warnings,
	  .help = "For each program; 0 for no limit (5)" },
	{ 0 },
};

static const struct option_choice correlation_kinds[] = {
	{ "debug-info", CORRELATION_DEBUG_INFO },
	{ "binary", CORRELATION_BINARY },
	{ 0 },
};

struct option correlation_options[] = {
	{ "correlate", .choice = &given.correlate, .choices = correlation_kinds,
	  .help = "Find the programs by build ID, in:" },
	{ "debug-file-directory", .argument = "DIR", .list = &given.directories,
	  .help = "DIR/.build-id; may be repeated" },
	{ "debuginfod", .flag = &given.debuginfod, .help = "The servers in DEBUGINFOD_URLS" },
	{ 0 },
};

static const struct option_choice fs_passes[] = {
	{ "Base", SAMPLE_FS_PASS_BASE },     { "Pass1", SAMPLE_FS_PASS_1 },
	{ "Pass2", SAMPLE_FS_PASS_2 },       { "Pass3", SAMPLE_FS_PASS_3 },
	{ "PassLast", SAMPLE_FS_PASS_LAST }, { 0 },
};

struct option sample_read_options[] = {
	{ "profile-isfs", .flag = &given.is_fs, .help = "The discriminators are flow-sensitive" },
	{ "fs-discriminator-pass", .choice = &given.fs_pass, .choices = fs_passes,
	  .help = "Keep their bits up to that pass" },
	{ 0 },
};

static uint64_t unused_cutoffs[2];
static bool unused_flags[3];

struct option library_options[] = {
	{ "profile-summary-cutoff-hot", .number = &unused_cutoffs[0] },
	{ "profile-summary-cutoff-cold", .number = &unused_cutoffs[1] },
	{ "extbinary-write-vtable-type-prof", .flag = &unused_flags[0] },
	{ "generate-merged-base-profiles", .flag = &unused_flags[1] },
	{ "enable-name-compression", .flag = &unused_flags[2] },
	{ 0 },
};

struct pgokit_error *read_options_get(struct read_options *out)
{
	bool searches = given.debuginfod || given.directories.len;

	if (!!given.debug_info + !!given.binary_file + !!given.correlate > 1)
		return error_new(ERROR_USAGE,
		                 "give only one of --debug-info, --binary-file and --correlate");
	if (searches != !!given.correlate)
		return error_new(ERROR_USAGE, "--correlate goes with --debug-file-directory or "
		                              "--debuginfod, and they with it");
	*out = (struct read_options){
		.kind = (enum profile_kind)given.kind,
		.profiled_binary = given.profiled_binary,
		.correlation.kind = (enum correlation_kind)given.correlate,
		.correlation.search = { given.directories.items, given.directories.len,
		                        given.debuginfod },
		.correlation.max_warnings = given.max_warnings,
		.has_fs_discriminators = given.is_fs,
		.fs_pass = (enum sample_fs_pass)given.fs_pass,
	};
	if (given.debug_info || given.binary_file) {
		out->correlation.kind =
			given.debug_info ? CORRELATION_DEBUG_INFO : CORRELATION_BINARY;
		out->correlation.path = given.debug_info ? given.debug_info : given.binary_file;
	}
	return NULL;
}

void read_options_warn_unused(bool had_raw_counters, bool had_raw_memprof)
{
	const char *const without_counters = "without raw instrumentation profiles";
	bool correlates = given.debug_info || given.binary_file || given.correlate;

	if (given.profiled_binary && !had_raw_memprof)
		warning(&printed_warnings,
		        "--profiled-binary has no effect without raw MemProf profiles");
	if ((given.debug_info || given.binary_file) && !had_raw_counters)
		warning(&printed_warnings, "--%s has no effect %s",
		        given.debug_info ? "debug-info" : "binary-file", without_counters);
	if (!had_raw_counters)
		options_warn_unused(correlation_options, without_counters);
	if (given.max_warnings != USUAL_MAX_WARNINGS && !correlates)
		warning(&printed_warnings, "--max-debug-info-correlation-warnings has no effect "
		                           "without --debug-info or --correlate");
}

void read_options_warn_unused_mark(void)
{
	if (!option_is_given(sample_read_options, "fs-discriminator-pass"))
		options_warn_unused(sample_read_options, "without --fs-discriminator-pass");
}
