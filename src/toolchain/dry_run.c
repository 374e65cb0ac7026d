#include "toolchain/dry_run.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/io/input.h"
#include "base/io/output.h"
#include "base/io/response_file.h"

#define DRIVER_ONLY "-fdriver-only"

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

// The driver turns colours on if its standard error is a terminal. In a dry run that is a file, so
// we make the same decision for it.
static bool wants_colours(void)
{
	const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");

	return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
	       !(refusal && *refusal);
}

// Reads a job, which is printed as ` "word" "word"...`, and its line ending.
// A word may hold escapes and line breaks.
static bool read_job(struct str *rest, struct dry_run *dry_run)
{
	AUTO(buffer_free) struct buffer word = { 0 };

	if (!VECTOR_PUSH(&dry_run->jobs, (struct text_list){ 0 }))
		return false;
	struct text_list *job = &dry_run->jobs.items[dry_run->jobs.len - 1];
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
			word.failed ? NULL : arena_copy(&dry_run->arena, word.data, word.len, 1);
		if (!copy || !VECTOR_PUSH(job, copy))
			return false;
	}
	struct str ending;
	str_split(*rest, '\n', &ending, rest);
	return true;
}

static bool is_banner(struct str line)
{
	for (size_t i = 0; i < ARRAY_LEN(banner_starts); i++)
		if (str_starts_with(line, banner_starts[i]))
			return true;
	return false;
}

static struct pgokit_error *read_transcript(struct dry_run *dry_run)
{
	for (struct str rest = buffer_contents(&dry_run->transcript), line; rest.len;) {
		if (str_starts_with(rest, " \"")) {
			if (!read_job(&rest, dry_run))
				return error_no_memory();
			continue;
		}
		str_split(rest, '\n', &line, &rest);
		if (!dry_run->release && compiler_release_in(line)) {
			dry_run->release = compiler_release_in(line);
		} else if (!is_banner(line)) {
			buffer_str(&dry_run->messages, line);
			if (line.data + line.len != rest.data)
				buffer_char(&dry_run->messages, '\n');
		}
	}
	return buffer_error(&dry_run->messages);
}

struct pgokit_error *dry_run_make(const struct text_list *command,
                                  const struct workspace *workspace, struct dry_run *out)
{
	static const char *const options[] = { "-###", "-fdiagnostics-color" };
	AUTO_FREE struct text_list asking = { 0 };

	if (!with_options(command, options, wants_colours() ? 2 : 1, &asking))
		return error_no_memory();
	struct pgokit_error *err = compiler_ask(&asking, workspace, &out->transcript, &out->status);
	return err ? err : read_transcript(out);
}

// The driver writes our -fdriver-only into the entry along with the user's options. A command with
// that option compiles nothing, so it is taken out again.
static struct pgokit_error *correct_database_entry(const char *path)
{
	static const char ours[] = " \"" DRIVER_ONLY "\",";
	AUTO(input_free) struct input file = { 0 };
	AUTO(buffer_free) struct buffer corrected = { 0 };
	struct pgokit_error *err;
	struct str rest;

	if ((err = input_read_file(&file, path, &rest)))
		return err;
	for (const char *found; (found = memmem(rest.data, rest.len, ours, strlen(ours)));) {
		size_t before = (size_t)(found - rest.data);
		buffer_bytes(&corrected, rest.data, before);
		rest = str_skip(rest, before + strlen(ours));
	}
	buffer_str(&corrected, rest);
	return (err = buffer_error(&corrected)) ? err : output_write(path, &corrected);
}

struct pgokit_error *dry_run_write_driver_files(const struct text_list *command,
                                                const struct workspace *workspace)
{
	static const char *const options[] = { DRIVER_ONLY };
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	AUTO_FREE struct text_list driver_only = { 0 };
	AUTO(buffer_free) struct buffer errors = { 0 };
	struct pgokit_error *err;
	const char *entry = NULL;
	struct stat file;
	int status;

	FOR_EACH(word, command)
		if ((err = response_file_expand(*word, &arena, &words)))
			return err;
	for (size_t i = 1; i < words.len; i++) {
		if (strcmp(words.items[i], "-MJ") == 0 && i + 1 < words.len)
			entry = words.items[++i];
		else if (str_starts_with(str_from(words.items[i]), "-MJ"))
			entry = words.items[i] + strlen("-MJ");
	}
	if (!entry && !job_find(&words, "-gen-cdb-fragment-path"))
		return NULL;
	if (!with_options(command, options, ARRAY_LEN(options), &driver_only))
		return error_no_memory();
	if ((err = compiler_ask(&driver_only, workspace, &errors, &status)))
		return err;
	if (status != 0)
		return error_new(ERROR_SYSTEM, "%s failed:\n%.*s", command->items[0],
		                 STR_ARGS(buffer_contents(&errors)));
	return entry && stat(entry, &file) == 0 && S_ISREG(file.st_mode)
	               ? correct_database_entry(entry)
	               : NULL;
}

void dry_run_free(struct dry_run *dry_run)
{
	FOR_EACH(job, &dry_run->jobs)
		free(job->items);
	free(dry_run->jobs.items);
	buffer_free(&dry_run->transcript);
	buffer_free(&dry_run->messages);
	arena_free(&dry_run->arena);
}
