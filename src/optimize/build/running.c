#include "optimize/build/running.h"

#include "optimize/job/step.h"
#include "optimize/project/advice.h"
#include "optimize/project/shims.h"
#include "optimize/tree/files.h"

// A makefile that sets CFLAGS hides the user's, as it does the user's CC.
static void keep_user_flags(struct scratch *scratch, struct wrapper_settings *settings)
{
	scratch_split(scratch, &settings->user_c, getenv("CPPFLAGS"));
	scratch_extend(scratch, &settings->user_cxx, &settings->user_c);
	scratch_split(scratch, &settings->user_c, getenv("CFLAGS"));
	scratch_split(scratch, &settings->user_cxx, getenv("CXXFLAGS"));
	scratch_split(scratch, &settings->user_link, getenv("LDFLAGS"));
}

static struct wrapper_settings make_settings(struct builder *builder, const struct build_plan *plan,
                                             const struct build *build)
{
	struct job *job = builder->job;
	struct wrapper_settings settings = {
		.shims = builder->project.shims,
		.served = plan->served,
		.flags = plan->flags,
		.prefix_maps = build_prefix_maps(job, build),
		.notes_inputs = build == &builder->baseline &&
		                !system_traits[builder->project.system].tracks_headers,
		.source = job->source,
		.mirror = build->mirror ? build->mirror : build->place.folder,
		.work = job->work,
		.alias = build == &builder->baseline ? "" : build_alias(job),
	};

	if (plan->objects_option) {
		settings.flags.compile = (struct text_list){ 0 };
		scratch_extend(job->scratch, &settings.flags.compile, &plan->flags.compile);
		SCRATCH_ADD(
			job->scratch, &settings.flags.compile,
			scratch_printf(job->scratch, "%s%s", plan->objects_option, build->objects));
	}
	if (builder->project.system == SYSTEM_MAKE)
		keep_user_flags(job->scratch, &settings);
	return settings;
}

static struct pgokit_error *run_command(struct builder *builder, const struct build_plan *plan,
                                        const struct build *build, struct build_command command,
                                        const struct text_list *environment)
{
	struct job *job = builder->job;
	struct step_options options = { .folder = command.folder,
		                        .environment = command.environment };
	int status;

	if (!command.words.len)
		return NULL;
	if (build != &builder->baseline)
		options.expected_files = notes_count_compiled(builder->baseline.place.folder);
	options.build_folder = build->place.folder;
	scratch_extend(job->scratch, &options.environment, environment);
	// A makefile may take $(PWD) for its own folder. Tools that the build runs must not add to
	// the user's raw profiles, nor git refresh the user's index.
	SCRATCH_ADD(job->scratch, &options.environment, "LLVM_PROFILE_FILE", "GCOV_PREFIX",
	            "GIT_OPTIONAL_LOCKS=0", scratch_printf(job->scratch, "PWD=%s", command.folder));
	struct pgokit_error *err = step_run(job, &command.words, &options, &status);
	if (err || !status)
		return err;
	return step_status_failure(job, status,
	                           advise_on_build(job, step_read_log(job), plan->release));
}

// Configure scripts get the plain compiler, so that every build comes to the same conclusions.
struct pgokit_error *build_run_commands(struct builder *builder, const struct build_plan *plan,
                                        const struct build *build, bool configures,
                                        bool *is_configured)
{
	struct job *job = builder->job;
	const char *folder = build->place.folder;
	const struct build_commands commands =
		system_commands(job, &builder->project, build->place);
	struct wrapper_settings settings = make_settings(builder, plan, build);
	struct text_list environment = { 0 };
	struct pgokit_error *err;

	shims_environment(job, &builder->project, folder, &environment, &settings.restored);
	scratch_extend(job->scratch, &environment, &plan->environment);
	if ((err = folder_create_all(build_path(job, build, NOTES_FOLDER))) ||
	    (err = shims_install(job, &builder->project, folder, &plan->tools)) ||
	    (err = build_select(job, build)) ||
	    (err = wrapper_settings_write(job->scratch, folder, &settings)))
		return err;
	for (size_t i = 0; configures && i < MAX_CONFIGURE_COMMANDS; i++)
		if ((err = run_command(builder, plan, build, commands.configure[i], &environment)))
			return err;
	*is_configured = true;
	settings.is_active = true;
	if ((err = wrapper_settings_write(job->scratch, folder, &settings)))
		return err;
	return run_command(builder, plan, build, commands.build, &environment);
}
