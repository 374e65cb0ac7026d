#include "cli/common/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"

enum {
	FIRST_PROGRESS_MS = 500,
	NEXT_PROGRESS_MS = 100
};

static bool shows_progress;

void clear_progress(void)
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

struct pgokit_error *exit_if_gate_failed(struct pgokit_error *err, bool has_failed_gate)
{
	if (!has_failed_gate)
		return err;
	print_error(err);
	exit(STATUS_GATE_FAILED);
}

void print_progress_line(const char *format, ...)
{
	static int64_t due;
	const int64_t now = (int64_t)(clock_now() / (SECOND_NS / 1000));
	va_list args;

	if (!due)
		due = isatty(STDERR_FILENO) ? now + FIRST_PROGRESS_MS : INT64_MAX;
	if (now < due)
		return;
	clear_progress();
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	shows_progress = true;
	due = now + NEXT_PROGRESS_MS;
}

void print_progress(const char *verb, size_t done, size_t total)
{
	if (done == total)
		clear_progress();
	else
		print_progress_line("%s %zu of %zu files", verb, done, total);
}

void print_text(struct str text)
{
	fwrite(text.data, 1, text.len, stderr);
}

const struct console standard_console = { &printed_warnings, print_text, print_error,
	                                  print_progress };
