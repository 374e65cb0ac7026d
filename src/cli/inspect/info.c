#include "base/io/output.h"
#include "cli/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "profile/describe.h"

static const struct command_syntax syntax = {
	.usage = "info FILE...",
	.summary = "Says what each profile is, which releases could have made it, and which "
		   "compilers\n"
		   "accept it with which flag.",
	.examples = "  pgokit info default.profraw app.profdata",
	.groups = (const struct option_group[]){ { 0 } },
};

struct pgokit_error *run_info(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(buffer_free) struct buffer out = { 0 };
	struct pgokit_error *err, *failure = NULL;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (!line.operands.len)
		return error_new(ERROR_USAGE, "no input files specified; see 'pgokit info --help'");
	// A bad file does not hide the others; the last one's error becomes the result.
	FOR_EACH(path, &line.operands) {
		out.len = 0;
		if ((err = profile_describe(*path, &printed_warnings, &out)) ||
		    (err = output_write("-", &out))) {
			print_error(failure);
			failure = err;
		}
	}
	return failure;
}
