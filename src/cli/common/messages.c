#include "cli/common/messages.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/str.h"

enum {
	FIRST_PROGRESS_MS = 500,
	NEXT_PROGRESS_MS = 100
};

static bool shows_progress;

static void clear_progress(void)
{
	if (shows_progress)
		fputs("\r\033[K", stderr);
	shows_progress = false;
}

static void print_warning(void *context, const char *message)
{
	(void)context;
	clear_progress();
	fprintf(stderr, "warning: %s\n", message);
}

const struct warnings printed_warnings = { print_warning, NULL };

int print_error(struct pgokit_error *err)
{
	clear_progress();
	if (!err)
		return 0;
	for (struct str rest = str_from(err->message), line; rest.len;) {
		str_split(rest, '\n', &line, &rest);
		fprintf(stderr, "error: %.*s\n", (int)line.len, line.data);
	}
	error_free(err);
	return 1;
}

void print_progress(const char *verb, size_t done, size_t total)
{
	static int64_t due;
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	int64_t now = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
	if (!due)
		due = isatty(STDERR_FILENO) ? now + FIRST_PROGRESS_MS : INT64_MAX;
	if (done == total) {
		clear_progress();
	} else if (now >= due) {
		fprintf(stderr, "\r%s %zu of %zu files", verb, done, total);
		shows_progress = true;
		due = now + NEXT_PROGRESS_MS;
	}
}

void print_text(struct str text)
{
	fwrite(text.data, 1, text.len, stderr);
}

const struct console standard_console = { &printed_warnings, print_text, print_error,
	                                  print_progress };
