#include "base/io/output.h"
#include "cli/commands.h"
#include "cli/common/messages.h"
#include "cli/common/timing_options.h"
#include "process/command.h"
#include "process/signals.h"

enum {
	SCHEMA_VERSION = 1
};

static struct {
	bool is_json, allows_failure;
} given;

static struct option options[] = {
	{ "json", .flag = &given.is_json, .help = "Print the result as JSON" },
	{ "allow-failure", .flag = &given.allows_failure,
	  .help = "Accept any exit status that stays the same" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "compare [OPTION...] 'COMMAND' 'COMMAND'",
	.summary = "Runs two commands in turn, and says how many times as fast the second one\n"
		   "is, with a confidence interval. Each is split into words as in a shell, but\n"
		   "runs without one.",
	.examples = "  pgokit compare 'old/app input' 'new/app input'\n"
		    "  pgokit compare --fail-under-speedup=1.05 --json ./plain ./optimized",
	.groups = (const struct option_group[]){ { "Options", options },
	                                         { "Timing", timing_options },
	                                         { 0 } },
};

static const char *const names[] = { "the first command", "the second command" };

static void write_time(double seconds, struct buffer *out)
{
	if (seconds < 1)
		buffer_printf(out, "%6.2f ms", 1000 * seconds);
	else
		buffer_printf(out, "%6.2f s ", seconds);
}

static void write_text(const char *const texts[2], const struct race_result *result,
                       struct buffer *out)
{
	static const char *const verdicts[] = {
		[VERDICT_NO_DIFFERENCE] = "Any difference is within the noise.",
		[VERDICT_FASTER] = "The second command is faster.",
		[VERDICT_SLOWER] = "The second command is slower.",
	};

	buffer_text(out, "     Wall        CPU  Command\n");
	for (size_t side = 0; side < 2; side++) {
		write_time(result->seconds[side], out);
		buffer_text(out, "  ");
		write_time(result->cpu_seconds[side], out);
		buffer_printf(out, "  %s\n", texts[side]);
	}
	buffer_printf(out, "\n%s\nSpeed-up: ", verdicts[result->verdict]);
	race_describe(result, out);
	buffer_char(out, '\n');
}

static void write_json(const char *const texts[2], const struct race_result *result,
                       struct buffer *out)
{
	struct json_writer json = { .out = out, .multiline_levels = 1 };

	json_begin(&json, NULL, '{');
	json_number(&json, "version", SCHEMA_VERSION);
	json_begin(&json, "commands", '[');
	for (size_t side = 0; side < 2; side++)
		json_string(&json, NULL, str_from(texts[side]));
	json_end(&json, ']');
	race_write_json(result, &json);
	json_end(&json, '}');
	buffer_char(out, '\n');
}

static void warn_of_doubts(const struct race_result *result)
{
	if (result->statuses[0] != result->statuses[1])
		warning(&printed_warnings,
		        "the commands exit with statuses %d and %d, so they may not do the same "
		        "work",
		        result->statuses[0], result->statuses[1]);
	for (size_t side = 0; side < 2; side++)
		if (result->ended_leftovers[side])
			warning(&printed_warnings,
			        "%s left processes running; they were ended, and their time is not "
			        "counted",
			        names[side]);
}

static struct pgokit_error *time_commands(const char *const texts[2], struct race_result *out)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_FREE struct text_list first = { 0 }, second = { 0 };
	const int status = given.allows_failure ? STATUS_OF_FIRST_RUN : 0;
	const struct contender contenders[] = { { names[0], &first, status },
		                                { names[1], &second, status } };
	struct race_options race_options;
	struct pgokit_error *err;

	if ((err = timing_options_get(&race_options)) ||
	    (err = error_prefix(command_split(texts[0], &arena, &first), "%s: ", names[0])) ||
	    (err = error_prefix(command_split(texts[1], &arena, &second), "%s: ", names[1])))
		return err;
	stop_signals_catch();
	err = race_run(contenders, &race_options, out);
	clear_progress();
	stop_signals_release();
	if (err && err->code == ERROR_INVALID && !given.allows_failure)
		return error_suffix(err, "\nif that status is expected, add --allow-failure");
	return err;
}

static struct pgokit_error *compare(int argc, char **argv, bool *has_failed_gate)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(buffer_free) struct buffer out = { 0 };
	struct race_result result;
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (line.operands.len != 2)
		return error_new(ERROR_USAGE,
		                 "expected two commands, each in quotes, found %zu; see 'pgokit "
		                 "compare --help'",
		                 line.operands.len);
	if ((err = time_commands(line.operands.items, &result)))
		return err;
	warn_of_doubts(&result);
	(given.is_json ? write_json : write_text)(line.operands.items, &result, &out);
	if ((err = output_write("-", &out)))
		return err;
	err = timing_options_check_gate(&result);
	*has_failed_gate = err != NULL;
	return err;
}

struct pgokit_error *run_compare(int argc, char **argv)
{
	bool has_failed_gate = false;
	struct pgokit_error *err = compare(argc, argv, &has_failed_gate);

	return exit_if_gate_failed(err, has_failed_gate);
}
