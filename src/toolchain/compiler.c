#include "toolchain/compiler.h"

#include <limits.h>
#include <stdio.h>

#include "base/memory.h"
#include "format/release.h"
#include "process/find.h"

#define VERSION_MARK "clang version "

unsigned compiler_release_in(struct str line)
{
	const char *mark = memmem(line.data, line.len, VERSION_MARK, strlen(VERSION_MARK));
	struct str major, rest;
	uint64_t release;

	if (!mark)
		return 0;
	str_split(str_skip(line, (size_t)(mark - line.data) + strlen(VERSION_MARK)), '.', &major,
	          &rest);
	return str_to_u64(major, 10, &release) ? (unsigned)release : 0;
}

char *compiler_find_tool(const char *name, int oldest_release)
{
	char versioned[NAME_MAX + 1], *path = NULL;

	for (int release = NEWEST_RELEASE; !path && release >= oldest_release; release--) {
		snprintf(versioned, sizeof(versioned), "%s-%d", name, release);
		path = find_program(versioned);
	}
	return path ? path : find_program(name);
}

static struct pgokit_error *run_for_messages(const struct text_list *command, const char *input,
                                             const char *output, const struct workspace *workspace,
                                             struct buffer *messages, int *status)
{
	AUTO(buffer_free) struct buffer variable = { 0 };
	size_t start = messages->len;
	struct pgokit_error *err;

	buffer_printf(&variable, "TMPDIR=%s%c", workspace->folder, '\0');
	const struct process_options options = {
		.environment = (const char *[]){ variable.data, NULL },
		.input = input,
		.output.path = output,
		.errors.capture = messages,
		.console = workspace->console,
	};
	if ((err = buffer_error(&variable)) || (err = process_run(command, &options, status)) ||
	    *status != STATUS_NOT_FOUND)
		return err;
	// A wrapper script did not find the real compiler, and its shell has said so.
	struct str text = str_skip(buffer_contents(messages), start);
	return error_new(ERROR_SYSTEM, "%.*s", STR_ARGS(text));
}

struct pgokit_error *compiler_ask(const struct text_list *command,
                                  const struct workspace *workspace, struct buffer *messages,
                                  int *status)
{
	return run_for_messages(command, "/dev/null", "/dev/null", workspace, messages, status);
}

struct pgokit_error *compiler_feed(const struct text_list *command, const char *input,
                                   const struct workspace *workspace, struct buffer *messages,
                                   int *status)
{
	return run_for_messages(command, input, NULL, workspace, messages, status);
}
