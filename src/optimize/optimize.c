#include "optimize/optimize.h"

#include "optimize/build/baseline.h"
#include "optimize/publish.h"
#include "optimize/rounds.h"
#include "optimize/stages/check.h"
#include "optimize/stages/given_profile.h"
#include "optimize/stages/training.h"
#include "optimize/summary.h"
#include "optimize/tree/copy.h"

struct run {
	struct job job;
	struct builder builder;
	struct compiler compiler;
	struct recipe recipe;
	struct benchmark benchmark;
	struct fitted_profile fitted;
	struct result result;
};

static void run_free(struct run *run)
{
	job_close(&run->job);
}

// Make only redoes what it has rules for, and some makefiles take a stamp file's word for the rest.
static struct pgokit_error *note_prebuilt_objects(struct run *run)
{
	AUTO_FREE struct text_list paths = { 0 };
	struct job *job = &run->job;
	struct pgokit_error *err;

	if (system_traits[run->builder.project.system].tracks_headers)
		return NULL;
	if ((err = tree_find_prebuilt(&job->sources, run->builder.baseline.place.sources,
	                              &job->scratch->arena, &paths)) ||
	    !paths.len)
		return err;
	JOB_NOTE(
		job,
		"The build did not remake %zu of the objects and programs in the source tree, such "
		"as %s, so they get no profile. If an earlier build left them, clean the tree.",
		paths.len, paths.items[0]);
	return NULL;
}

// A benchmark that cannot run is found out here, before the long stages.
static struct pgokit_error *make_baseline(struct run *run)
{
	struct pgokit_error *err;

	if ((err = baseline_make(&run->builder)) ||
	    (err = compiler_identify(&run->builder, &run->compiler)) ||
	    (err = note_prebuilt_objects(run)))
		return err;
	if (!run->job.request->profile && (err = training_check(&run->job, &run->builder.baseline)))
		return err;
	run->benchmark = (struct benchmark){ .job = &run->job, .baseline = &run->builder.baseline };
	return run->job.request->bench.len ? benchmark_start(&run->benchmark) : NULL;
}

static struct pgokit_error *take_profile(struct run *run, const char *path)
{
	struct result *result = &run->result;
	struct pgokit_error *err =
		given_profile_fit(&run->builder, &run->compiler, path, &run->recipe, &run->fitted);
	uint64_t hash;

	if (err || (err = profile_hash(path, &hash)))
		return err;
	result->profile = run->fitted.stored;
	result->given_profile = path;
	result->differs_from_given = hash != result->profile.hash;
	return NULL;
}

static struct pgokit_error *train(struct run *run)
{
	struct job *job = &run->job;
	enum method method = job->request->method;
	struct pgokit_error *err;
	struct build build;
	bool is_reused;

	if ((err = recipe_make(&run->builder, &run->compiler, method, ANCHORS_RECORDED,
	                       &run->recipe)))
		return err;
	struct build_plan plan = plan_for_training(&run->recipe, training_raw_folder(job));
	plan.name = method == METHOD_SAMPLES ? "sampled" : "instrumented";
	plan.title =
		scratch_printf(job->scratch, "Building for training with %s", run->compiler.title);
	if ((err = build_make(&run->builder, &plan, &build)) ||
	    (err = training_run(&run->recipe, &build, "", NULL, &run->result.profile, &is_reused)))
		return err;
	// With nothing new to train, a profile that the user has put in place of ours is the newer.
	const char *changed = is_reused ? publish_find_changed_profile(job, &run->compiler) : NULL;
	if (!changed)
		return NULL;
	JOB_NOTE(job, "%s has changed since the training, and was used; --retrain replaces it.",
	         job_shown(job, changed));
	return take_profile(run, changed);
}

static struct pgokit_error *report_problems(struct run *run, struct optimize_answer *answer)
{
	const struct result *result = &run->result;
	struct job *job = &run->job;
	const char *page = result->page_path ? result->page_path : result->page;
	struct buffer text = { 0 };

	FOR_EACH(problem, &result->explanation.problems)
		buffer_printf(&text, "\n  %s", *problem);
	if (page)
		buffer_printf(&text, "\nthe report is %s", job_shown(job, page));
	answer->has_failed_check = true;
	return error_new(ERROR_INVALID, "the optimized build fails its check:%s",
	                 scratch_take(job->scratch, &text));
}

static struct pgokit_error *build_and_check(struct run *run)
{
	struct result *result = &run->result;
	struct build_plan plan = plan_for_use(&run->recipe, result->profile.path);
	struct pgokit_error *err;

	plan.name = "optimized";
	plan.title = "Building with the profile";
	check_prepare(&run->recipe, &plan);
	if ((err = build_make(&run->builder, &plan, &result->build)) ||
	    (err = check_build(&run->builder, &run->recipe, &plan, &result->build, result->profile,
	                       &result->explanation, &result->page)))
		return err;
	// The check does not see the samples that a repair has dropped.
	if (run->fitted.is_repaired && run->fitted.percent < result->explanation.percent)
		result->explanation.percent = run->fitted.percent;
	return NULL;
}

// The last race is a new one, because the one that chose the winner would flatter it.
static struct pgokit_error *measure(struct run *run)
{
	struct result *result = &run->result;
	struct pgokit_error *err;

	if ((err = benchmark_verify(&run->benchmark, &result->build, "optimized",
	                            &result->prints_alike)))
		return err;
	if (run->job.request->tries_rounds &&
	    (err = rounds_try(&run->builder, &run->recipe, &run->benchmark, result)))
		return err;
	if ((err = benchmark_race(&run->benchmark, &run->builder.baseline, &result->build, "timing",
	                          "Timing against the baseline", &result->race)))
		return err;
	result->is_timed = true;
	if (result->race.verdict == VERDICT_SLOWER)
		warning(&run->job.warnings, "the optimized program is slower than the baseline; "
		                            "train it on work that is more like the benchmark");
	return NULL;
}

static struct pgokit_error *conclude(struct run *run, struct optimize_answer *answer)
{
	AUTO(buffer_free) struct buffer text = { 0 }, json = { 0 };
	struct result *result = &run->result;
	struct pgokit_error *err;

	publish_choose_paths(&run->job, &run->compiler, result);
	summary_write(&run->builder, &run->recipe, result, &text, &json);
	if ((err = buffer_error(&text)) || (err = publish(&run->builder, result, &json)))
		return err;
	*answer = (struct optimize_answer){ text, json, result->is_timed, result->race, false };
	text = json = (struct buffer){ 0 };
	return result->explanation.problems.len ? report_problems(run, answer) : NULL;
}

struct pgokit_error *optimize(const struct optimize_request *request, struct optimize_answer *out)
{
	AUTO(run_free) struct run run = { .builder.job = &run.job };
	struct pgokit_error *err;

	if ((err = job_start(&run.job, request)) ||
	    (err = project_recognise(&run.job, &run.builder.project)) ||
	    (request->profile && (err = given_profile_check(&run.builder, request->profile))) ||
	    (err = job_open(&run.job)) || (err = project_prepare(&run.job, &run.builder.project)) ||
	    (err = make_baseline(&run)) ||
	    (err = request->profile ? take_profile(&run, request->profile) : train(&run)) ||
	    (err = build_and_check(&run)))
		return err;
	// Such a build is no better than the baseline, and must not replace an earlier result.
	if (run.result.explanation.is_useless)
		return report_problems(&run, out);
	if (request->bench.len && (err = measure(&run)))
		return err;
	return conclude(&run, out);
}

void optimize_answer_free(struct optimize_answer *answer)
{
	buffer_free(&answer->text);
	buffer_free(&answer->json);
}
