#include "toolchain/compiler.h"

#include <limits.h>
#include <stdio.h>

#include "base/io/path.h"
#include "base/memory.h"
#include "format/release.h"
#include "process/find.h"

#define VERSION_MARK "clang version "
#define LLVM_MARK "LLVM version: "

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

unsigned compiler_llvm_of_rustc(const char *answer)
{
	const char *mark = strstr(answer, LLVM_MARK);

	return mark ? (unsigned)strtoul(mark + strlen(LLVM_MARK), NULL, 10) : 0;
}

const char *const compiler_caches[] = {
	"ccache", "sccache", "buildcache", "distcc", "icecc", NULL
};

bool compiler_is_cache(const char *path)
{
	for (const char *const *name = compiler_caches; *name; name++)
		if (strcmp(path_name(path), *name) == 0)
			return true;
	return false;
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
