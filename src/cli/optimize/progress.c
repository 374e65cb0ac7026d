#include "cli/optimize/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/common/messages.h"

// Off a terminal, a long step prints a line after FIRST_LINE_SECONDS, and then at these intervals.
// CI services stop a job that stays silent.
enum {
	FIRST_LINE_SECONDS = 2,
	NEXT_LINE_SECONDS = 30,
};

static double next_line_due;

static void begin(const struct step *step)
{
	(void)step;
	next_line_due = FIRST_LINE_SECONDS;
}

static void progress(const struct step *step, double seconds, const char *detail)
{
	const char *comma = *detail ? ", " : "";

	if (isatty(STDERR_FILENO)) {
		print_progress_line("%s: %s%s%.0f s", step->title, detail, comma, seconds);
	} else if (seconds >= next_line_due) {
		fprintf(stderr, "%s: %s%s%.0f s so far; the log is %s\n", step->title, detail,
		        comma, seconds, step->log);
		next_line_due = seconds + NEXT_LINE_SECONDS;
	}
}

static void end(const struct step *step)
{
	clear_progress();
	if (step->is_reused)
		fprintf(stderr, "%s: up to date\n", step->title);
	else
		fprintf(stderr, "%s: %.1f s\n", step->title, step->seconds);
}

const struct step_display printed_steps = { begin, progress, end };
