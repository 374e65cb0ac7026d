#include "launcher/launcher.h"

#include <sys/stat.h>
#include <unistd.h>

#include "process/signals.h"

// Like the driver, this leaves no stale output behind that make could take for fresh.
static void remove_output(const char *path)
{
	struct stat status;

	if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
		unlink(path);
}

static bool mentions_any(const struct text_list *job, const struct text_list *paths)
{
	FOR_EACH(path, paths)
		if (job_find(job, *path))
			return true;
	return false;
}

static struct pgokit_error *run_job(const struct launcher *launcher, const struct text_list *job,
                                    int *status)
{
	const struct console *console = launcher->workspace.console;

	if (job_is_compilation(job))
		return compile_with_profiles(launcher, job, status);
	*status = launcher_run_program(launcher, job);
	bool is_clang = job->len > 1 && str_starts_with(str_from(job->items[1]), "-cc1");
	if (*status != 0 && !is_clang && !stop_signal_came())
		console->show_error(error_new(ERROR_SYSTEM, "%s failed with exit code %d",
		                              job->items[0], *status));
	return NULL;
}

// As under the driver, a failure stops only the jobs that need its output.
static struct pgokit_error *run_jobs(const struct launcher *launcher, const struct dry_run *dry_run,
                                     int *status)
{
	AUTO_FREE struct text_list missing = { 0 };

	FOR_EACH(job, &dry_run->jobs) {
		const char *output = job_value(job, "-o");
		int job_status = 1;
		if (!mentions_any(job, &missing)) {
			struct pgokit_error *err = run_job(launcher, job, &job_status);
			if (err)
				return err;
			if (job_status != 0 && output)
				remove_output(output);
		}
		if (*status == 0)
			*status = job_status;
		if (stop_signal_came())
			break;
		if (job_status != 0 && output && *output && !VECTOR_PUSH(&missing, output))
			return error_no_memory();
	}
	return NULL;
}

// Only the compiler's own release runs the same early passes as it does, and writes bitcode that it
// reads.
static struct pgokit_error *load_library(const char *compiler, unsigned release,
                                         const struct text_list *job)
{
	struct llvm_search search = llvm_search_exact(release, job->items[0]);
	struct pgokit_error *err;

	if (release < LLVM_OLDEST_WRITER)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s is clang %u, but 'pgokit cc' needs clang %d to %d; for this compiler, "
			"write a profile with 'pgokit merge --for-llvm=%u' and give it that "
			"directly",
			compiler, release, LLVM_OLDEST_WRITER, NEWEST_RELEASE, release);
	if ((err = llvm_check_known("clang", release)) || (err = llvm_load_next(&search)))
		return error_prefix(err, "%s: ", compiler);
	return NULL;
}

struct pgokit_error *launcher_inspect(const struct text_list *command,
                                      const struct workspace *workspace, struct dry_run *dry_run,
                                      const struct text_list **compilation)
{
	const struct text_list *found = NULL;
	struct pgokit_error *err;

	*compilation = NULL;
	if ((err = dry_run_make(command, workspace, dry_run)) || stop_signal_came())
		return err;
	// Clang answers questions such as --version on standard output and prints no transcript, so
	// an empty transcript is no sign of another compiler.
	if (!dry_run->release && dry_run->transcript.len)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s is not clang; 'pgokit cc' needs clang %d to %d",
		                 command->items[0], LLVM_OLDEST_WRITER, NEWEST_RELEASE);
	FOR_EACH(job, &dry_run->jobs)
		if (job_is_compilation(job))
			found = job;
	if (!found || dry_run->status != 0)
		return NULL;
	if ((err = load_library(command->items[0], dry_run->release, found)))
		return err;

	// Build systems read the output of -v to learn the compiler's paths.
	workspace->console->show_text(
		buffer_contents(job_find(found, "-v") ? &dry_run->transcript : &dry_run->messages));
	*compilation = found;
	return NULL;
}

struct pgokit_error *launcher_run(const struct launcher *launcher, const struct text_list *command,
                                  const struct dry_run *dry_run, int *status)
{
	struct pgokit_error *err = dry_run_write_driver_files(command, &launcher->workspace);

	*status = 0;
	return err ? err : run_jobs(launcher, dry_run, status);
}
