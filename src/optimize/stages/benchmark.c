#include "optimize/stages/benchmark.h"

#include <stdio.h>

#include "base/io/input.h"
#include "base/io/output.h"
#include "optimize/job/step.h"
#include "optimize/stages/user_command.h"
#include "process/signals.h"

static const char *const stream_names[] = { "output", "error output" };

static struct pgokit_error *run_trial(struct job *job, const struct build *build, const char *name,
                                      struct trial *out)
{
	const struct text_list command = job_command(job, &job->request->bench, build->programs);
	const char *step = scratch_printf(job->scratch, "%s-benchmark", name);
	const struct step_options options = {
		.output = scratch_printf(job->scratch, "%s/" LOGS_FOLDER "/%s.out", job->out, step),
		.leftovers = LEFTOVERS_ENDED,
	};
	struct pgokit_error *err;

	if ((err = build_select(job, build)) ||
	    (err = step_begin(job, step,
	                      scratch_printf(job->scratch, "Trying the benchmark: %s", name),
	                      STEP_TIMING)))
		return err;
	*out = (struct trial){ build, 0, { options.output, step_current(job)->log } };
	return step_run(job, &command, &options, &out->status);
}

struct pgokit_error *benchmark_start(struct benchmark *benchmark)
{
	struct job *job = benchmark->job;
	struct pgokit_error *err =
		run_trial(job, benchmark->baseline, "baseline", &benchmark->first);
	int status = benchmark->first.status;

	if (err)
		return err;
	// Programs such as grep and diff have lower statuses that are no failures. But a gate
	// must not pass on the timing of an error message.
	if (status >= STATUS_CANNOT_RUN || (status && job->request->has_gate))
		return step_status_failure(job, status,
		                           user_command_advise(job, &job->request->bench,
		                                               benchmark->baseline,
		                                               "make the benchmark exit with 0"));
	step_end(job);
	if (status)
		warning(&job->warnings,
		        "the benchmark exits with status %d on the baseline; if that is a failure, "
		        "the timing means nothing; see %s",
		        status, job_shown(job, step_current(job)->log));
	return NULL;
}

// A program may print its own path, which differs from build to build.
static struct pgokit_error *read_stream(const struct trial *trial, size_t stream,
                                        struct buffer *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct str text;
	struct pgokit_error *err = input_read_file(&file, trial->streams[stream], &text);

	if (err)
		return err;
	text_replace(text, trial->build->place.folder, PROGRAMS_MARK, out);
	return buffer_error(out);
}

enum likeness {
	ALIKE,
	ALIKE_WHERE_STEADY, // in the lines on which the baseline agrees with itself
	UNLIKE,
};

static enum likeness compare_steady_lines(struct str first, struct str second, struct str other)
{
	while (first.len && second.len) {
		struct str first_line, second_line, other_line;
		if (!other.len)
			return UNLIKE;
		str_split(first, '\n', &first_line, &first);
		str_split(second, '\n', &second_line, &second);
		str_split(other, '\n', &other_line, &other);
		if (str_equal(first_line, second_line) && !str_equal(first_line, other_line))
			return UNLIKE;
	}
	return first.len || second.len || !other.len ? ALIKE_WHERE_STEADY : UNLIKE;
}

// Benchmarks often print their own times, so a difference is put to a second run of the baseline.
static struct pgokit_error *compare_stream(struct benchmark *benchmark, const struct trial *trial,
                                           size_t stream, enum likeness *out)
{
	AUTO(buffer_free) struct buffer first = { 0 }, second = { 0 }, other = { 0 };
	struct job *job = benchmark->job;
	struct pgokit_error *err;

	*out = ALIKE;
	if ((err = read_stream(&benchmark->first, stream, &first)) ||
	    (err = read_stream(trial, stream, &other)) ||
	    str_equal(buffer_contents(&first), buffer_contents(&other)))
		return err;
	if (!benchmark->second.build) {
		if ((err = run_trial(job, benchmark->baseline, "baseline-again",
		                     &benchmark->second)))
			return err;
		step_end(job);
	}
	if ((err = read_stream(&benchmark->second, stream, &second)))
		return err;
	*out = str_equal(buffer_contents(&first), buffer_contents(&second))
	               ? UNLIKE
	               : compare_steady_lines(buffer_contents(&first), buffer_contents(&second),
	                                      buffer_contents(&other));
	return NULL;
}

struct pgokit_error *benchmark_verify(struct benchmark *benchmark, const struct build *build,
                                      const char *name, bool *prints_alike)
{
	struct job *job = benchmark->job;
	struct pgokit_error *err;
	struct trial trial;

	if ((err = run_trial(job, build, name, &trial)))
		return err;
	if (trial.status != benchmark->first.status)
		return step_failure(
			job,
			scratch_printf(job->scratch,
		                       "the %s program %s, but the baseline exited with status %d",
		                       name, step_describe_status(job, trial.status),
		                       benchmark->first.status),
			"do not ship this build. Other inlining can bring out undefined behaviour, "
			"which -fsanitize=address,undefined may find; or the benchmark may depend "
			"on what an earlier run left behind");
	step_end(job);
	*prints_alike = true;
	for (size_t stream = 0; stream < ARRAY_LEN(stream_names); stream++) {
		enum likeness likeness;
		if ((err = compare_stream(benchmark, &trial, stream, &likeness)))
			return err;
		*prints_alike &= likeness != UNLIKE;
		if (likeness == UNLIKE)
			warning(&job->warnings,
			        "the %s program prints different %s from the baseline; compare %s "
			        "with %s",
			        name, stream_names[stream],
			        job_shown(job, benchmark->first.streams[stream]),
			        job_shown(job, trial.streams[stream]));
		if (likeness == ALIKE_WHERE_STEADY)
			warning(&job->warnings,
			        "the benchmark's %s differs even between two runs of the baseline, "
			        "so only the lines that stay the same were compared",
			        stream_names[stream]);
	}
	return NULL;
}

static void show_progress(void *context, size_t pairs, double seconds)
{
	struct job *job = context;
	char detail[64];

	snprintf(detail, sizeof(detail), "%zu pairs of runs", pairs);
	job->request->display->progress(step_current(job), seconds, detail);
}

static struct pgokit_error *write_log(struct job *job, const struct text_list commands[2],
                                      const struct race_result *result)
{
	AUTO(buffer_free) struct buffer log = { 0 };

	for (size_t side = 0; side < 2; side++) {
		buffer_printf(&log, "%.6f s: ", result->seconds[side]);
		list_quote(&commands[side], &log);
		buffer_char(&log, '\n');
	}
	race_describe(result, &log);
	buffer_char(&log, '\n');
	return output_write(step_current(job)->log, &log);
}

struct pgokit_error *benchmark_race(struct benchmark *benchmark, const struct build *slower,
                                    const struct build *faster, const char *name, const char *title,
                                    struct race_result *out)
{
	struct job *job = benchmark->job;
	const struct build *const builds[] = { slower, faster };
	struct race_options options = job->request->race;
	struct contender contenders[2];
	struct text_list commands[2];
	struct pgokit_error *err;

	for (size_t side = 0; side < 2; side++) {
		commands[side] = job_command(job, &job->request->bench, builds[side]->programs);
		contenders[side] = (struct contender){
			scratch_printf(job->scratch, "the benchmark on %s",
			               job_shown(job, builds[side]->place.folder)),
			&commands[side], benchmark->first.status
		};
	}
	options.progress = show_progress;
	options.context = job;
	if ((err = step_begin(job, name, title, STEP_TIMING)))
		return err;
	if ((err = race_run(contenders, &options, out))) {
		if (stop_signal_came())
			return err;
		struct pgokit_error *failure = step_failure(
			job, err->message,
			"make the benchmark end in the same way each time; if only the optimised "
			"program fails, do not ship it");
		error_free(err);
		return failure;
	}
	step_current(job)->seconds = clock_seconds() - job->step_started;
	step_end(job);
	return write_log(job, commands, out);
}
