#include "optimize/job/step.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/input.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/notes.h"

// Starts the line of a command in a log.
#define PROMPT "$ "

enum {
	SHOWN_LINES = 15,
	SHOWN_LINE_BYTES = 400,
	READ_LOG_BYTES = 16 << 20, // from its end
};

struct step *step_current(struct job *job)
{
	return &job->steps.items[job->steps.len - 1];
}

static struct pgokit_error *add_step(struct job *job, struct step step)
{
	step.log = scratch_printf(job->scratch, "%s/" LOGS_FOLDER "/%s.log", job->out, step.name);
	if (job->scratch->failed || !VECTOR_PUSH(&job->steps, step))
		return error_no_memory();
	job->step_started = clock_seconds();
	job->last_command = NULL;
	return error_if_stopped();
}

struct pgokit_error *step_begin(struct job *job, const char *name, const char *title,
                                enum step_kind kind)
{
	struct pgokit_error *err = add_step(job, (struct step){ name, title, .kind = kind });

	if (err)
		return err;
	const struct step *step = step_current(job);
	if (unlink(step->log) != 0 && errno != ENOENT)
		return error_system(errno, "%s", step->log);
	job->request->display->begin(step);
	return NULL;
}

void step_end(struct job *job)
{
	job->request->display->end(step_current(job));
}

struct pgokit_error *step_reuse(struct job *job, const char *name, const char *title,
                                enum step_kind kind)
{
	struct pgokit_error *err =
		add_step(job, (struct step){ name, title, .kind = kind, .is_reused = true });

	if (!err)
		step_end(job);
	return err;
}

static struct pgokit_error *append_to_log(struct job *job, const char *start, const char *line)
{
	const char *path = step_current(job)->log;
	FILE *log = fopen(path, "ae");

	if (!log)
		return error_system(errno, "%s", path);
	fprintf(log, "%s%s\n", start, line);
	return fclose(log) == 0 ? NULL : error_system(errno, "%s", path);
}

struct ticker {
	struct job *job;
	const struct step_options *options;
	double counted_at;
	char detail[64];
};

static void tick(void *context, double seconds)
{
	struct ticker *ticker = context;
	struct job *job = ticker->job;
	const struct step_options *options = ticker->options;

	// Counting reads a folder that may have many thousands of files.
	if (options->build_folder && seconds - ticker->counted_at >= 1) {
		size_t done = notes_count_compiled(options->build_folder);
		ticker->counted_at = seconds;
		if (done <= options->expected_files)
			snprintf(ticker->detail, sizeof(ticker->detail), "%zu of %zu files", done,
			         options->expected_files);
		else
			snprintf(ticker->detail, sizeof(ticker->detail), "%zu files", done);
		if (!done)
			*ticker->detail = '\0';
	}
	job->request->display->progress(step_current(job), clock_seconds() - job->step_started,
	                                ticker->detail);
}

static const char *describe_command(struct job *job, const struct text_list *command,
                                    const char *folder)
{
	struct buffer text = { 0 };

	list_quote(command, &text);
	if (folder && strcmp(folder, job->home) != 0)
		buffer_printf(&text, "  (in %s)", job_shown(job, folder));
	return scratch_take(job->scratch, &text);
}

struct pgokit_error *step_run(struct job *job, const struct text_list *command,
                              const struct step_options *options, int *status)
{
	struct step *step = step_current(job);
	struct ticker ticker = { job, options, 0, "" };
	const struct supervision supervision = { options->leftovers, tick, .context = &ticker };
	const struct process_options process = {
		.folder = options->folder,
		.environment = options->environment.items,
		.input = options->input ? options->input : "/dev/null",
		.output = { .path = options->output ? options->output : step->log,
		            .append = !options->output },
		.errors = { .path = step->log, .append = true },
	};
	struct run_outcome outcome = { 0 };
	struct pgokit_error *err;

	job->last_command = describe_command(job, command, options->folder);
	if ((err = scratch_error(job->scratch)) || (err = error_if_stopped()) ||
	    (err = append_to_log(job, PROMPT, job->last_command)))
		return err;
	err = process_supervise(command, &process, &supervision, &outcome);
	step->seconds += outcome.seconds;
	*status = outcome.status;
	if (outcome.ended_leftovers)
		warning(&job->warnings,
		        "the %s command left %zu process%s running, which had to be ended",
		        step->name, outcome.ended_leftovers,
		        outcome.ended_leftovers == 1 ? "" : "es");
	if (!err || (*status != STATUS_CANNOT_RUN && *status != STATUS_NOT_FOUND))
		return err;
	struct pgokit_error *logged = append_to_log(job, "", err->message);
	error_free(err);
	return logged;
}

const char *step_describe_status(struct job *job, int status)
{
	if (status > STATUS_SIGNAL && status < STATUS_SIGNAL + NSIG)
		return scratch_printf(job->scratch, "ended with status %d (%s)", status,
		                      strsignal(status - STATUS_SIGNAL));
	return scratch_printf(job->scratch, "exited with status %d", status);
}

struct pgokit_error *step_status_failure(struct job *job, int status, const char *fix)
{
	const char *ending = step_describe_status(job, status);

	return step_failure(job, scratch_printf(job->scratch, "its command %s", ending), fix);
}

struct pgokit_error *step_require(struct job *job, const struct text_list *command,
                                  const struct step_options *options, const char *fix)
{
	int status;
	struct pgokit_error *err = step_run(job, command, options, &status);

	if (err || !status)
		return err;
	return step_status_failure(job, status, fix);
}

const char *step_read_log(struct job *job)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err = input_open(&file, step_current(job)->log);
	size_t len = file.size < READ_LOG_BYTES ? (size_t)file.size : READ_LOG_BYTES;
	char *text = err ? NULL : arena_zeroed(&job->scratch->arena, len + 1, 1);

	if (!text || (err = input_read(&file, file.size - len, len, text))) {
		error_free(err);
		return "";
	}
	// A program's output may hold any bytes, and must not steer the user's terminal.
	for (size_t i = 0; i < len; i++)
		if ((unsigned char)text[i] < ' ' && text[i] != '\n' && text[i] != '\t')
			text[i] = ' ';
	return text;
}

static void append_line(struct str line, struct buffer *out)
{
	bool is_cut = line.len > SHOWN_LINE_BYTES;

	buffer_printf(out, "\n  %.*s%s", is_cut ? SHOWN_LINE_BYTES : (int)line.len, line.data,
	              is_cut ? "..." : "");
}

// A parallel build goes on for a while after an error, which can push it out of the last lines.
static void append_first_error(struct str earlier, struct str tail, struct buffer *out)
{
	if (str_contains(tail, "error:") || str_contains(tail, "error["))
		return;
	for (struct str line; earlier.len;) {
		str_split(earlier, '\n', &line, &earlier);
		if (str_contains(line, "error:") || str_starts_with(line, "error[")) {
			append_line(line, out);
			buffer_text(out, "\n  ...");
			return;
		}
	}
}

static void append_log_tail(struct job *job, struct buffer *out)
{
	struct str log = str_from(step_read_log(job)), earlier = log, line;

	for (size_t i = 0; i <= SHOWN_LINES && earlier.len; i++)
		if (!str_split_last(earlier, '\n', &earlier, &line))
			earlier.len = 0;
	struct str tail = str_skip(log, earlier.len + (earlier.len > 0));
	buffer_printf(out, "\nthe end of %s:", job_shown(job, step_current(job)->log));
	append_first_error(earlier, tail, out);
	while (tail.len) {
		str_split(tail, '\n', &line, &tail);
		append_line(line, out);
	}
}

struct pgokit_error *step_failure(struct job *job, const char *what, const char *fix)
{
	const struct step *step = step_current(job);
	struct buffer text = { 0 };

	buffer_printf(&text, "the %s %s failed: %s", step->name,
	              step->kind == STEP_BUILD ? "build" : "stage", what);
	if (job->last_command) {
		buffer_printf(&text, "\ncommand: %s", job->last_command);
		append_log_tail(job, &text);
	}
	buffer_printf(&text, "\nfix: %s", fix);
	return error_new(ERROR_INVALID, "%s", scratch_take(job->scratch, &text));
}

void step_pass_warnings_on(struct job *job)
{
	for (struct str rest = str_from(step_read_log(job)), line; rest.len;) {
		str_split(rest, '\n', &line, &rest);
		// A later run repairs the names that this one warns of.
		if (str_starts_with(line, "warning: ") && !str_contains(line, "-fmacro-prefix-map"))
			warning(&job->warnings, "%s: %.*s", step_current(job)->name,
			        STR_ARGS(str_skip(line, strlen("warning: "))));
	}
}

const char *job_ask(struct job *job, const struct text_list *command, const char *folder)
{
	struct buffer answer = { 0 };
	const struct process_options options = {
		.folder = folder,
		.environment = (const char *[]){ "LC_ALL=C", NULL },
		.input = "/dev/null",
		.output.capture = &answer,
		.errors.path = "/dev/null",
	};
	int status = STATUS_CANNOT_RUN;

	if (!job->scratch->failed)
		error_free(process_run(command, &options, &status));
	const char *text = scratch_take(job->scratch, &answer);
	return status ? NULL : text;
}
