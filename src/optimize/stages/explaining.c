#include "optimize/stages/explaining.h"

#include <errno.h>
#include <stdio.h>

#include "optimize/job/step.h"
#include "optimize/tree/files.h"

#define ERROR_MARK "\nerror: "

enum {
	STATUS_OF_PROBLEMS = 2
};

bool explaining_is_possible(const struct builder *builder, const struct recipe *recipe)
{
	enum family family = recipe->compiler->family;

	return family == FAMILY_CLANG ||
	       (family == FAMILY_RUSTC && builder->project.system == SYSTEM_CARGO);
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

static void warn_of_failure(struct job *job)
{
	const char *error = strstr(step_read_log(job), ERROR_MARK);
	const char *reason = error ? error + strlen(ERROR_MARK) : "it failed";

	warning(&job->warnings, "the %s could not be done: %.*s; see %s", step_current(job)->name,
	        (int)strcspn(reason, "\n"), reason, job_shown(job, step_current(job)->log));
}

struct pgokit_error *explaining_run(struct builder *builder, const struct recipe *recipe,
                                    const struct build_plan *plan, const struct build *build,
                                    const char *database, const struct text_list *options,
                                    const char *answer)
{
	struct job *job = builder->job;
	// The report shows paths relative to the working folder, and so as they are in the project.
	struct step_options how = { .folder = build->place.sources,
		                    .output = scratch_printf(job->scratch, "%s.part", answer) };
	struct text_list command = { 0 };
	struct pgokit_error *err;
	int status;

	SCRATCH_ADD(job->scratch, &command, job->pgokit, "explain", "--json",
	            scratch_printf(job->scratch, "--jobs=%u", job->request->jobs));
	if (recipe->compiler->family == FAMILY_RUSTC)
		add_cargo_build(builder, recipe, plan, &command, &how.environment);
	else
		SCRATCH_ADD(job->scratch, &command, "--compile-commands", database);
	scratch_extend(job->scratch, &command, options);
	if ((err = folder_remove(answer)) || (err = step_run(job, &command, &how, &status)))
		return err;
	if (status && status != STATUS_OF_PROBLEMS) {
		warn_of_failure(job);
		return NULL;
	}
	if (!explanation_read(job->scratch, how.output).is_known)
		return step_failure(job, "the profile cannot be used",
		                    "make a new profile by training the program on real work");
	return rename(how.output, answer) == 0 ? NULL : error_system(errno, "%s", answer);
}
