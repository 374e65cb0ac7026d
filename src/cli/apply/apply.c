#include <unistd.h>

#include "base/io/output.h"
#include "cli/apply/apply_options.h"
#include "cli/apply/commands.h"
#include "cli/apply/profile_options.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"

static struct {
	const char *output, *remarks;
	uint64_t release;
	int level;
	bool as_text, promote;
} given;

static struct option module_options[] = {
	{ "output", "o", "FILE", .text = &given.output,
	  .help = "Replaced whole or not at all; - for stdout" },
	{ "text", "S", .flag = &given.as_text, .help = "Write text IR rather than bitcode" },
	{ "prepare", .choice = &given.level, .choices = prepare_levels,
	  .help = "First run clang's early passes for that level" },
	{ "promote", .flag = &given.promote,
	  .help = "Then promote hot call targets and memop sizes" },
	{ "for-llvm", .argument = "N", .number = &given.release, .min = LLVM_OLDEST_WRITER,
	  .max = NEWEST_RELEASE, .help = "Use that release (the one that wrote INPUT)" },
	{ 0 },
};

static struct option remark_options[] = {
	{ "remarks", .argument = "FILE", .text = &given.remarks,
	  .help = "Write all remarks there, in LLVM's YAML" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "apply -p PROFILE [OPTION...] INPUT -o OUTPUT",
	.summary =
		"Writes profiles into LLVM IR, as weights, counts and section prefixes. INPUT is\n"
		"text IR or bitcode, or - for stdin.",
	.examples = "  pgokit apply -p app.profdata --prepare=O2 --promote main.bc -o main.pgo.bc\n"
		    "  pgokit apply -p accesses.yaml --print-static-data-prefix -S in.ll -o -",
	.groups =
		(const struct option_group[]){
			{ "Options", profile_options },
			{ NULL, module_options },
			{ NULL, value_options },
			{ NULL, static_data_options },
			{ "Sample profiles", sample_options },
			{ NULL, remark_options },
			{ NULL, sample_read_options },
			{ "Raw files that need their program", program_options },
			{ NULL, correlation_options },
			{ 0 },
		},
};

static struct pgokit_error *check_files(const struct text_list *operands)
{
	if (operands->len != 1)
		return error_new(
			ERROR_USAGE,
			"expected one file of IR, found %zu; each profile needs its own -p",
			operands->len);
	if (!given.output)
		return error_new(ERROR_USAGE, "no output given; add -o FILE, or -o - for stdout");
	if (!given.as_text && strcmp(given.output, "-") == 0 && isatty(STDOUT_FILENO))
		return error_new(ERROR_USAGE, "bitcode would garble the terminal; add -S for text");
	if (output_is_same_file(given.remarks, given.output))
		return error_new(ERROR_USAGE, "--remarks and -o both name %s", given.output);
	return profiles_check_given(strcmp(operands->items[0], "-") != 0);
}

struct pgokit_error *apply_command(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(profile_set_free) struct profile_set profiles = { 0 };
	struct apply_settings settings;
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if ((err = check_files(&line.operands)) ||
	    (err = apply_options_load(&printed_warnings, &profiles, &settings)) ||
	    (err = profile_set_check_spared(&profiles, given.output)) ||
	    (err = profile_set_check_spared(&profiles, given.remarks)) ||
	    (err = output_check_spares(given.remarks, line.operands.items[0])))
		return err;
	if (!profiles.samples)
		options_warn_unused(remark_options, "without a sample profile");
	struct llvm_search chosen = llvm_search_exact((unsigned)given.release, NULL);
	if (given.release && (err = llvm_load_next(&chosen)))
		return err;
	const struct apply_request request = {
		.input = line.operands.items[0],
		.output = given.output,
		.as_text = given.as_text,
		.prepare = option_is_given(module_options, "prepare"),
		.level = (enum opt_level)given.level,
		.promote = given.promote,
		.remarks = given.remarks,
		.settings = &settings,
		.warnings = &printed_warnings,
		.console = &standard_console,
	};
	return apply_profiles(&request, &profiles);
}
