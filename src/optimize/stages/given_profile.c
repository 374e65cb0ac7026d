#include "optimize/stages/given_profile.h"

#include "optimize/job/step.h"
#include "optimize/project/changes.h"
#include "optimize/stages/database.h"
#include "optimize/stages/explaining.h"
#include "optimize/tree/files.h"
#include "profile/file.h"

#define REPAIR_TITLE "Fitting the profile to the code"

struct pgokit_error *given_profile_check(const struct builder *builder, const char *path)
{
	AUTO(profile_close) struct loaded_profile profile = { 0 };
	struct pgokit_error *err;

	if (path_exists(job_path(builder->job, path, WORK_FOLDER "/CACHEDIR.TAG")))
		return error_new(ERROR_USAGE, "%s is an output folder; name the profile in it",
		                 path);
	if (path_is_folder(path))
		return NULL;
	if (!path_exists(path) && builder->project.system == SYSTEM_CARGO && !strpbrk(path, "./"))
		return error_new(
			ERROR_USAGE,
			"there is no file %s; a profile of Cargo's is chosen with --cargo-profile",
			path);
	if ((err = profile_open(path, &(struct read_options){ 0 }, &profile)))
		return err;
	if (!profile.file.input.is_regular)
		return error_new(ERROR_USAGE, "%s: --profile needs a file, not a stream", path);
	return profile.file.format == PROFILE_EMPTY
	               ? error_new(ERROR_INVALID, "%s: the profile is empty", path)
	               : NULL;
}

static struct pgokit_error *take_gcc_counters(struct job *job, const char *path,
                                              struct stored_profile *out)
{
	const char *draft = profile_draft(job);
	struct pgokit_error *err;

	if (!path_is_folder(path) || !profile_count_files(path, "gcda"))
		return error_new(ERROR_USAGE,
		                 "%s: the project is built with gcc, which needs a folder of .gcda "
		                 "files; for a profile of LLVM's, set CC and CXX to clang",
		                 path);
	if ((err = folder_remove(draft)) || (err = folder_copy(path, draft)) ||
	    (err = profile_store(job, draft, out)))
		return err;
	return profile_remember(job, "given", 0, *out);
}

// This takes any format and release, and a folder of raw files too.
static struct pgokit_error *convert(struct job *job, const char *path, unsigned release,
                                    struct stored_profile *out)
{
	struct text_list command = { 0 };
	struct pgokit_error *err;

	SCRATCH_ADD(job->scratch, &command, job->pgokit, "merge", "-o", profile_draft(job));
	profile_add_target(job, release, &command);
	SCRATCH_ADD(job->scratch, &command, scratch_resolve(job->scratch, ".", path));
	if ((err = folder_remove(profile_draft(job))) ||
	    (err = step_begin(job, "merge", "Reading the profile", STEP_OTHER)) ||
	    (err = step_require(
		     job, &command, &(struct step_options){ 0 },
		     job->request->profile
			     ? "name a profile of this project, or leave out --profile and train"
			     : "remove that file, or replace it with --retrain")) ||
	    (err = profile_store(job, profile_draft(job), out)))
		return err;
	step_end(job);
	step_pass_warnings_on(job);
	return profile_remember(job, "given", 0, *out);
}

static enum sample_anchors find_anchors(const struct sample_profile *samples)
{
	bool has_unique_names = samples->flags & SAMPLE_UNIQUE_SUFFIXES;

	if (samples->flags & SAMPLE_PROBES)
		return ANCHORS_RECORDED;
	FOR_EACH(function, &samples->functions)
		has_unique_names |= strstr((*function)->name->text, ".__uniq.") != NULL;
	return has_unique_names ? ANCHORS_LINES_AND_UNIQUE_NAMES : ANCHORS_LINES;
}

static struct pgokit_error *make_recipe(struct builder *builder, const struct compiler *compiler,
                                        const char *path, struct recipe *out)
{
	AUTO(profile_close) struct loaded_profile profile = { 0 };
	struct pgokit_error *err = profile_open(path, &(struct read_options){ 0 }, &profile);

	if (err)
		return err;
	if (profile.file.format != PROFILE_SAMPLE)
		return recipe_make(builder, compiler, METHOD_COUNTERS, ANCHORS_RECORDED, out);
	if ((err = profile_read(&profile, NULL)))
		return err;
	return recipe_make(builder, compiler, METHOD_SAMPLES, find_anchors(&profile.file.samples),
	                   out);
}

// `explain` runs Cargo with a wrapper of its own, so the flags go where Cargo passes them on.
static void add_cargo_build(struct builder *builder, const struct recipe *recipe,
                            const struct build_plan *plan, struct text_list *command,
                            struct text_list *environment)
{
	struct job *job = builder->job;
	const struct text_list arguments = system_cargo_arguments(job, &builder->project);
	struct text_list flags = { 0 };
	struct buffer encoded = { 0 };

	SCRATCH_ADD(job->scratch, command, "--cargo",
	            job_path(job, build_shared_sources(builder), builder->project.below));
	FOR_EACH(word, &arguments)
		SCRATCH_ADD(job->scratch, command,
		            scratch_printf(job->scratch, "--cargo-arg=%s", *word));
	scratch_extend(job->scratch, &flags, &recipe->compiler->rustflags);
	scratch_extend(job->scratch, &flags, &plan->flags.compile);
	FOR_EACH(flag, &flags)
		buffer_printf(&encoded, "%s%s",
		              flag == flags.items ? "CARGO_ENCODED_RUSTFLAGS=" : "\x1f", *flag);
	SCRATCH_ADD(job->scratch, environment, scratch_take(job->scratch, &encoded));
	scratch_extend(job->scratch, environment, &plan->environment);
	scratch_extend(job->scratch, environment, &plan->flags.environment);
}

static struct pgokit_error *run_repair(struct builder *builder, const struct recipe *recipe,
                                       const struct build_plan *plan, const char *answer,
                                       struct stored_profile *profile)
{
	struct job *job = builder->job;
	const char *database = job_path(job, builder->baseline.place.folder, "foreseen.json");
	struct text_list options = { 0 };
	struct step_options how = { 0 };
	struct pgokit_error *err;

	SCRATCH_ADD(job->scratch, &options, "-p", profile->path, "--repair", profile_draft(job));
	if (recipe->compiler->family == FAMILY_RUSTC)
		add_cargo_build(builder, recipe, plan, &options, &how.environment);
	else
		SCRATCH_ADD(job->scratch, &options, "--compile-commands", database);
	if ((err = step_begin(job, "repair", REPAIR_TITLE, STEP_OTHER)) ||
	    (err = build_select(job, &builder->baseline)) ||
	    (err = database_write_foreseen(builder, plan, database)) ||
	    (err = explaining_run(job, &options, how, answer)))
		return err;
	step_end(job);
	return explanation_read(job->scratch, answer).has_repairs
	               ? profile_store(job, profile_draft(job), profile)
	               : folder_remove(profile_draft(job));
}

static struct pgokit_error *repair(struct builder *builder, const struct recipe *recipe,
                                   struct fitted_profile *out)
{
	struct job *job = builder->job;
	const struct build_plan plan = plan_for_use(recipe, out->stored.path);
	const char *answer = job_path(job, job->work, "repair.json");
	uint64_t key = hash_add_number(builder->project.recipe, builder->baseline.stamp.products);
	struct stored_profile earlier;
	struct pgokit_error *err;

	key = hash_add_list(hash_add_list(key, &plan.flags.compile), &plan.environment);
	key = hash_add_number(key, changes_hash_code(job));
	if (profile_recall(job, "repair", key, &earlier) && path_exists(answer)) {
		out->stored = earlier;
		err = step_reuse(job, "repair", REPAIR_TITLE, STEP_OTHER);
	} else if (!(err = profile_remember(job, "repair", 0, out->stored)) &&
	           !(err = run_repair(builder, recipe, &plan, answer, &out->stored))) {
		err = profile_remember(job, "repair", key, out->stored);
	}
	const struct explanation result = explanation_read(job->scratch, answer);
	out->is_repaired = result.has_repairs;
	out->percent = result.repaired_percent;
	if (out->is_repaired)
		JOB_NOTE(job,
		         "The profile was stale, and was repaired: %.1f%% of it applied as given.",
		         result.percent);
	return err;
}

struct pgokit_error *given_profile_fit(struct builder *builder, const struct compiler *compiler,
                                       const char *path, struct recipe *recipe,
                                       struct fitted_profile *out)
{
	struct job *job = builder->job;
	struct pgokit_error *err;

	*out = (struct fitted_profile){ 0 };
	if (compiler->family == FAMILY_GCC) {
		if ((err = take_gcc_counters(job, path, &out->stored)))
			return err;
		return recipe_make(builder, compiler, METHOD_COUNTERS, ANCHORS_RECORDED, recipe);
	}
	if (path_is_folder(path) && profile_count_files(path, "gcda"))
		return error_new(ERROR_USAGE, "%s holds gcc's counters, which %s cannot use", path,
		                 compiler->title);
	if ((err = convert(job, path, compiler->release, &out->stored)) ||
	    (err = make_recipe(builder, compiler, out->stored.path, recipe)))
		return err;
	if (compiler->family != FAMILY_RUSTC || builder->project.system == SYSTEM_CARGO)
		return repair(builder, recipe, out);
	JOB_NOTE(job,
	         "The profile was not repaired, since for Rust that needs a build by Cargo alone.");
	return NULL;
}
