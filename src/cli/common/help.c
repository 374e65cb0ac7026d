#include "cli/common/help.h"

#include "base/io/output.h"
#include "format/release.h"

enum {
	HELP_COLUMN = 32
};

static void write_option(const struct option *option, struct buffer *out)
{
	size_t start = out->len;

	buffer_text(out, "  ");
	if (option->alias)
		buffer_printf(out, "%s%s, ", option->alias[1] ? "--" : "-", option->alias);
	buffer_printf(out, "%s%s", option->name[1] ? "--" : "-", option->name);
	if (option->argument)
		buffer_printf(out, "=%s", option->argument);
	for (const struct option_choice *choice = option->choices; choice && choice->name; choice++)
		buffer_printf(out, "%c%s", choice == option->choices ? '=' : '|', choice->name);
	if (out->len - start + 2 > HELP_COLUMN) {
		buffer_char(out, '\n');
		start = out->len;
	}
	buffer_fill(out, ' ', HELP_COLUMN - (out->len - start));
	buffer_printf(out, "%s\n", option->help);
}

struct pgokit_error *print_command_help(const struct command_syntax *syntax)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	buffer_printf(&out, "Usage: pgokit %s\n\n%s\n\nExamples:\n%s\n", syntax->usage,
	              syntax->summary, syntax->examples);
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		if (group->title)
			buffer_printf(&out, "\n%s:\n", group->title);
		for (const struct option *option = group->options; option->name; option++)
			if (option->help)
				write_option(option, &out);
	}
	return output_write("-", &out);
}

struct pgokit_error *print_version(void)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	// Build scripts look for "LLVM version" and the three numbers after it.
	buffer_printf(&out, "pgokit %s\n  Reads profiles up to LLVM version %d.0.0\n",
	              PGOKIT_VERSION, NEWEST_RELEASE);
	return output_write("-", &out);
}
