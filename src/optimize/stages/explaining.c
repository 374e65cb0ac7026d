#include "optimize/stages/explaining.h"

#include <errno.h>
#include <stdio.h>

#include "optimize/tree/files.h"

#define ERROR_MARK "\nerror: "

enum {
	STATUS_OF_PROBLEMS = 2
};

static void warn_of_failure(struct job *job)
{
	const char *error = strstr(step_read_log(job), ERROR_MARK);
	const char *reason = error ? error + strlen(ERROR_MARK) : "it failed";

	warning(&job->warnings, "the %s could not be done: %.*s; see %s", step_current(job)->name,
	        (int)strcspn(reason, "\n"), reason, job_shown(job, step_current(job)->log));
}

struct pgokit_error *explaining_run(struct job *job, const struct text_list *arguments,
                                    struct step_options how, const char *answer)
{
	struct text_list command = { 0 };
	struct pgokit_error *err;
	int status;

	how.output = scratch_printf(job->scratch, "%s.part", answer);
	SCRATCH_ADD(job->scratch, &command, job->pgokit, "explain", "--json",
	            scratch_printf(job->scratch, "--jobs=%u", job->request->jobs));
	scratch_extend(job->scratch, &command, arguments);
	if ((err = folder_remove(answer)) || (err = step_run(job, &command, &how, &status)))
		return err;
	if (status > STATUS_SIGNAL)
		return step_status_failure(job, status, "if memory ran out, use a lower -j");
	if (status && status != STATUS_OF_PROBLEMS) {
		warn_of_failure(job);
		return NULL;
	}
	if (!explanation_read(job->scratch, how.output).is_known)
		return step_failure(job, "the profile cannot be used",
		                    "make a new profile by training the program on real work");
	return rename(how.output, answer) == 0 ? NULL : error_system(errno, "%s", answer);
}
