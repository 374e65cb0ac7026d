#include "instr/inspect/order.h"

#include "base/io/output.h"
#include "cli/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/inspect/inspected_input.h"
#include "profile/sections.h"

static struct {
	const char *output;
	uint64_t test_traces;
} given = { .output = "-" };

static struct option options[] = {
	{ "output", "o", "FILE", .text = &given.output, .help = "By default, standard output" },
	{ "num-test-traces", .argument = "N", .number = &given.test_traces,
	  .help = "Use the last N traces only to score the order" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "order [OPTION...] FILE",
	.summary =
		"Orders the functions in a profile's temporal traces, so that a program that is\n"
		"linked in that order starts with few page faults.",
	.examples = "  pgokit order -o app.order app.profdata\n"
		    "  pgokit order --num-test-traces=10 app.profdata",
	.groups = (const struct option_group[]){ { "Options", options }, { 0 } },
};

struct pgokit_error *run_order(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	AUTO(buffer_free) struct buffer out = { 0 };
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (line.operands.len != 1)
		return error_new(ERROR_USAGE,
		                 "expected one profile, found %zu; see 'pgokit order --help'",
		                 line.operands.len);
	const char *path = line.operands.items[0];
	if ((err = inspected_input_open(path, given.output, &(struct read_options){ 0 }, &loaded)))
		return err;
	enum profile_format format = loaded.file.format;
	if (format == PROFILE_SAMPLE || format == PROFILE_MEMPROF_RAW ||
	    format == PROFILE_MEMPROF_YAML)
		return error_new(ERROR_USAGE, "%s: this is %s, which cannot have temporal traces",
		                 path, profile_format_phrase(format));
	if ((err = profile_read_traces(&loaded, &printed_warnings)) ||
	    (err = instr_order(&loaded.file.instr, given.test_traces, &printed_warnings, &out)))
		return err;
	return output_write(given.output, &out);
}
