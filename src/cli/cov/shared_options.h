// The options that all commands of `pgokit cov` take. llvm-cov accepts each of its own in every
// command, even where it has no effect, and its callers count on that.
#pragma once

#include "cli/common/options.h"
#include "coverage/choose/exclude.h"
#include "coverage/load/load.h"
#include "coverage/write/table.h"

enum cov_format {
	COV_FORMAT_TEXT, // JSON, for export
	COV_FORMAT_HTML,
	COV_FORMAT_LCOV,
	COV_FORMAT_COBERTURA,
};

struct cov_arguments {
	struct text_list objects, profiles, architectures, debug_folders, equivalences;
	const char *compilation_folder;
	bool has_empty_profile, uses_debuginfod, checks_binary_ids;
	bool dumps, dumps_objects, dumps_paths;
	uint64_t threads;

	struct text_list sources, ignored_paths;
	struct text_list names, name_lists, name_patterns;
	double regions_below, regions_above, lines_below, lines_above;

	int format;
	bool uses_color, colors_messages, is_summary_only;
	struct text_list demangler;
	struct table_style table;

	bool merges_instantiations, has_whole_line_numbers;
	struct exclusion_options exclusions;
	struct text_list rewrites;
	double minimums[METRIC_COUNT];
};

extern struct cov_arguments cov_given;

extern struct option cov_input_options[];
extern struct option cov_file_options[];
extern struct option cov_function_options[]; // They have an effect only in `show`.
extern struct option cov_output_options[];
extern struct option cov_column_options[]; // They have an effect only in tables.
extern struct option cov_extra_options[];  // llvm-cov lacks them.

// The groups of a command's syntax, which has one of its own.
#define COV_OPTION_GROUPS(title, own)                                                              \
	(const struct option_group[])                                                              \
	{                                                                                          \
		{ "Input", cov_input_options }, { title, own }, { "Output", cov_output_options },  \
			{ "Columns of tables", cov_column_options },                               \
			{ "Choosing files", cov_file_options },                                    \
			{ "Choosing functions, in show", cov_function_options },                   \
			{ "Beyond llvm-cov; PGOKIT_COV_FLAGS may have these too",                  \
			  cov_extra_options },                                                     \
			{ 0 },                                                                     \
	}

// Parses the options in PGOKIT_COV_FLAGS, and then the command line.
struct pgokit_error *cov_options_parse(const struct command_syntax *syntax, int argc, char **argv,
                                       struct command_line *out);

// Whether text is to have colours.
bool cov_has_colors(void);
