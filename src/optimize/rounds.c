#include "optimize/rounds.h"

#include "optimize/job/step.h"
#include "optimize/stages/bolt.h"
#include "optimize/stages/training.h"
#include "process/signals.h"

#define NO_TRAINING "it needs a training command"

struct attempt {
	struct builder *builder;
	const struct recipe *recipe;
	struct build build;
	struct stored_profile profile;
	const char *obstacle; // If this is set, nothing was built.
};

// The first profile is taken before inlining. This one counts each inlined copy apart.
static struct pgokit_error *build_context_sensitive(struct attempt *attempt)
{
	const struct recipe *recipe = attempt->recipe;
	struct job *job = recipe->job;
	const struct stored_profile first = attempt->profile;
	struct build instrumented;
	struct pgokit_error *err;
	bool is_reused;

	if (recipe->compiler->family != FAMILY_CLANG || recipe->method != METHOD_COUNTERS)
		attempt->obstacle = "it needs clang and counters";
	else if (!job->request->training.len)
		attempt->obstacle = NO_TRAINING;
	if (attempt->obstacle)
		return NULL;
	struct build_plan plan =
		plan_for_context_training(recipe, first.path, training_raw_folder(job));
	plan.name = "cs-instrumented";
	plan.title = "Building with context-sensitive counters";
	if ((err = build_make(attempt->builder, &plan, &instrumented)) ||
	    (err = training_run(recipe, &instrumented, "cs-", &first, &attempt->profile,
	                        &is_reused)))
		return err;
	plan = plan_for_use(recipe, attempt->profile.path);
	plan.name = "cs-optimized";
	plan.title = "Building with both profiles";
	return build_make(attempt->builder, &plan, &attempt->build);
}

// This has a build of its own, since not every project can be linked with its relocations kept.
static struct pgokit_error *build_bolted(struct attempt *attempt)
{
	struct job *job = attempt->recipe->job;
	struct build_plan plan = plan_for_use(attempt->recipe, attempt->profile.path);
	struct pgokit_error *err;
	struct bolt bolt;

	if (!job->request->training.len)
		attempt->obstacle = NO_TRAINING;
	else
		attempt->obstacle = bolt_find(job, &bolt);
	if (attempt->obstacle)
		return NULL;
	plan.name = "bolt";
	plan.title = "Building for BOLT";
	plan.other_inputs = hash_add_text(training_identify(job), bolt.rewriter);
	plan_keep_relocations(attempt->recipe, &plan);
	if ((err = build_make(attempt->builder, &plan, &attempt->build)))
		return err;
	return bolt_rewrite(job, &bolt, &attempt->build);
}

static const struct {
	const char *name, *title;
	struct pgokit_error *(*build)(struct attempt *attempt);
} kinds[] = {
	{ "context-sensitive", "Context-sensitive counters", build_context_sensitive },
	{ "bolt", "BOLT", build_bolted },
};

static struct pgokit_error *judge(struct benchmark *benchmark, const struct attempt *attempt,
                                  struct round *round, struct result *result)
{
	struct job *job = benchmark->job;
	struct pgokit_error *err;
	bool prints_alike;

	if ((err = benchmark_verify(benchmark, &attempt->build, round->name, &prints_alike)))
		return err;
	if (!prints_alike && result->prints_alike) {
		round->reason = "its program prints differently";
		return NULL;
	}
	if ((err = benchmark_race(benchmark, &result->build, &attempt->build,
	                          scratch_printf(job->scratch, "%s-timing", round->name),
	                          "Timing it against the best so far", &round->race)))
		return err;
	round->is_timed = true;
	if (!(round->is_kept = round->race.verdict == VERDICT_FASTER))
		return NULL;
	if (attempt->profile.hash != result->profile.hash) {
		result->differs_from_given = true;
		SCRATCH_ADD(job->scratch, &job->unchecked,
		            "The share that applies is that of the first round's counters.");
	}
	result->build = attempt->build;
	result->profile = attempt->profile;
	return NULL;
}

struct pgokit_error *rounds_try(struct builder *builder, const struct recipe *recipe,
                                struct benchmark *benchmark, struct result *result)
{
	_Static_assert(ARRAY_LEN(kinds) == ARRAY_LEN(result->rounds), "each round has a place");

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		struct attempt attempt = { builder, recipe, .profile = result->profile };
		struct round *round = &result->rounds[result->round_count++];
		*round = (struct round){ kinds[i].name, .title = kinds[i].title };
		struct pgokit_error *err = kinds[i].build(&attempt);
		round->reason = attempt.obstacle;
		if (!err && !attempt.obstacle)
			err = judge(benchmark, &attempt, round, result);
		if (!err)
			continue;
		if (stop_signal_came() || err->code == ERROR_NO_MEMORY)
			return err;
		round->reason = "it failed";
		warning(&builder->job->warnings, "going on without the %s round: %.*s; see %s",
		        round->name, (int)strcspn(err->message, "\n"), err->message,
		        job_shown(builder->job, step_current(builder->job)->log));
		error_free(err);
	}
	return NULL;
}
