#include "cli/apply/plan.h"

#include <unistd.h>

#include "cli/apply/process.h"

#define VERSION_MARK "clang version "

// Lines that only -### and -v print.
static const char *const banner_starts[] = {
	"Target: ",
	"Thread model: ",
	"InstalledDir: ",
	"Build config: ",
	"Configuration file: ",
	"System configuration file directory: ",
	"User configuration file directory: ",
	" (in-process)",
};

// Adds options ahead of the user's, but after the compiler in "ccache clang".
static bool with_options(const struct text_list *command, const char *const *options, size_t len,
                         struct text_list *out)
{
	size_t split = 1;

	while (split < command->len && !strchr("-@", command->items[split][0]))
		split++;
	if (!VECTOR_RESERVE(out, command->len + len))
		return false;
	memcpy(out->items, command->items, split * sizeof(*out->items));
	memcpy(out->items + split, options, len * sizeof(*out->items));
	memcpy(out->items + split + len, command->items + split,
	       (command->len - split) * sizeof(*out->items));
	out->len = command->len + len;
	return true;
}

// The driver decides on colours by its own standard error, which in the dry run is a file.
static bool wants_colours(void)
{
	const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");

	return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
	       !(refusal && *refusal);
}

// Reads ` "word" "word"...` and its line ending. A word may hold escapes and line breaks.
static bool read_step(struct str *rest, struct plan *plan)
{
	AUTO(buffer_free) struct buffer word = { 0 };

	if (!VECTOR_PUSH(&plan->steps, (struct text_list){ 0 }))
		return false;
	struct text_list *step = &plan->steps.items[plan->steps.len - 1];
	while (str_starts_with(*rest, " \"")) {
		size_t at = 2;
		word.len = 0;
		for (; at < rest->len && rest->data[at] != '"'; at++) {
			at += rest->data[at] == '\\' && at + 1 < rest->len;
			buffer_char(&word, rest->data[at]);
		}
		buffer_char(&word, '\0');
		*rest = str_skip(*rest, at + (at < rest->len));
		const char *copy =
			word.failed ? NULL : arena_copy(&plan->arena, word.data, word.len, 1);
		if (!copy || !VECTOR_PUSH(step, copy))
			return false;
	}
	struct str ending;
	str_split(*rest, '\n', &ending, rest);
	return true;
}

// "Debian clang version 22.1.8 (1)".
static unsigned read_release(struct str line)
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

static bool is_banner(struct str line)
{
	for (size_t i = 0; i < ARRAY_LEN(banner_starts); i++)
		if (str_starts_with(line, banner_starts[i]))
			return true;
	return false;
}

static struct pgokit_error *read_transcript(struct plan *plan)
{
	for (struct str rest = buffer_contents(&plan->transcript), line; rest.len;) {
		if (str_starts_with(rest, " \"")) {
			if (!read_step(&rest, plan))
				return error_no_memory();
			continue;
		}
		str_split(rest, '\n', &line, &rest);
		if (!plan->release && read_release(line)) {
			plan->release = read_release(line);
		} else if (!is_banner(line)) {
			buffer_str(&plan->messages, line);
			if (line.data + line.len != rest.data)
				buffer_char(&plan->messages, '\n');
		}
	}
	return buffer_error(&plan->messages);
}

struct pgokit_error *plan_make(const struct text_list *command, const char *folder,
                               struct plan *out)
{
	static const char *const options[] = { "-###", "-fdiagnostics-color" };
	AUTO_FREE struct text_list dry_run = { 0 };

	if (!with_options(command, options, wants_colours() ? 2 : 1, &dry_run))
		return error_no_memory();
	struct pgokit_error *err = process_ask(&dry_run, folder, &out->transcript, &out->status);
	return err ? err : read_transcript(out);
}

struct pgokit_error *plan_write_driver_files(const struct text_list *command, const char *folder)
{
	static const char *const options[] = { "-fdriver-only" };
	AUTO_FREE struct text_list driver_only = { 0 };
	AUTO(buffer_free) struct buffer errors = { 0 };
	bool writes_database = false;
	int status;

	// A response file may hold one of these options.
	FOR_EACH(word, command)
		writes_database |= str_starts_with(str_from(*word), "-MJ") || **word == '@' ||
		                   strcmp(*word, "-gen-cdb-fragment-path") == 0;
	if (!writes_database)
		return NULL;
	if (!with_options(command, options, ARRAY_LEN(options), &driver_only))
		return error_no_memory();
	struct pgokit_error *err = process_ask(&driver_only, folder, &errors, &status);
	if (err || status == 0)
		return err;
	return error_new(ERROR_SYSTEM, "%s failed:\n%.*s", command->items[0],
	                 STR_ARGS(buffer_contents(&errors)));
}

void plan_free(struct plan *plan)
{
	FOR_EACH(step, &plan->steps)
		free(step->items);
	free(plan->steps.items);
	buffer_free(&plan->transcript);
	buffer_free(&plan->messages);
	arena_free(&plan->arena);
}

size_t step_find(const struct text_list *step, const char *word)
{
	size_t len = strlen(word);
	size_t compared = word[len - 1] == '=' ? len : len + 1;

	for (size_t i = step->len; i-- > 1;)
		if (strncmp(step->items[i], word, compared) == 0)
			return i;
	return 0;
}

const char *step_value(const struct text_list *step, const char *option)
{
	size_t index = step_find(step, option);

	return index && index + 1 < step->len ? step->items[index + 1] : NULL;
}
