#include "launcher/compilation.h"

#include <sys/stat.h>

#include "base/io/path.h"
#include "launcher/early_options.h"
#include "launcher/optimization_record.h"
#include "toolchain/clang_job.h"

#define WARNING_GROUP "backend-plugin"

static const struct {
	const char *word, *driver_flag;
} rival_flags[] = {
	{ "-fprofile-instrument=llvm", "-fprofile-generate" },
	{ "-fprofile-instrument=clang", "-fprofile-instr-generate" },
	{ "-fprofile-instrument-use-path=", "-fprofile-use" },
	{ "-fprofile-sample-use=", "-fprofile-sample-use" },
};

static bool front_end_job(const struct text_list *job, const struct profile_set *profiles,
                          const char *output, struct text_list *out)
{
	if (!text_list_append(out, job->items, job->len))
		return false;
	out->items[job_action(job)] = "-emit-llvm-bc";
	// Naming a sample profile, even an empty one, makes the front end keep source locations
	// without -g.
	if (profiles->samples &&
	    !TEXT_LIST_APPEND(out, "-fprofile-sample-use=/dev/null", "-fdebug-info-for-profiling"))
		return false;
	// The early passes depend on the order of use lists, and the control flow hashes depend on
	// those passes, so the bitcode must keep that order.
	return TEXT_LIST_APPEND(out, "-disable-llvm-passes", "-emit-llvm-uselists", "-o", output);
}

// The back end reads the bitcode from standard input, because the sanitizers would put the name of
// a temporary file into the program.
static bool back_end_job(const struct text_list *job, const struct profile_set *profiles,
                         struct text_list *out)
{
	if (!text_list_append(out, job->items, job->len))
		return false;
	if ((profiles->counters || profiles->samples) && job_read_gcov(job, &(struct ir_gcov){ 0 }))
		job_drop_gcov(out);
	job_drop(out, "-x", 2);
	job_drop(out, "-serialize-diagnostic-file", 1);
	job_drop(out, "-v", 0);
	if (profiles->samples) { // Discriminators and probes must not be numbered twice.
		job_drop(out, "-fdebug-info-for-profiling", 0);
		job_drop(out, "-fpseudo-probe-for-profiling", 0);
	}
	// clang turns this on whenever it has a profile of its own.
	if ((profiles->counters || profiles->samples) && !job_find(job, "-inline-deferral=") &&
	    !TEXT_LIST_APPEND(out, "-mllvm", "-inline-deferral"))
		return false;
	// The back end has no source to quote, so its diagnostics would show lines of bitcode.
	return TEXT_LIST_APPEND(out, "-fno-show-source-location", "-fno-caret-diagnostics",
	                        "-Wno-unknown-warning-option", "-x", "ir", "-");
}

const struct warnings *compilation_warnings(const struct text_list *job,
                                            const struct console *console)
{
	size_t off = job_find(job, "-Wno-" WARNING_GROUP);
	bool is_off = off > job_find(job, "-W" WARNING_GROUP) &&
	              off > job_find(job, "-Werror=" WARNING_GROUP);

	return is_off || job_find(job, "-w") ? NULL : console->warnings;
}

int launcher_run_program(const struct launcher *launcher, const struct text_list *job)
{
	const struct console *console = launcher->workspace.console;
	int status;

	return console->show_error(
		       process_run(job, &(struct process_options){ .console = console }, &status))
	               ? STATUS_NOT_FOUND
	               : status;
}

struct child_work {
	struct apply_request request;
	const struct profile_set *profiles;
	bool warnings_are_errors, has_failed;
};

static void show_as_error(void *context, const char *message)
{
	struct child_work *work = context;

	work->has_failed = true;
	work->request.console->show_error(
		error_new(ERROR_INVALID, "%s [-Werror=" WARNING_GROUP "]", message));
}

static int apply_in_child(void *context)
{
	struct child_work *work = context;
	struct apply_request request = work->request;
	const struct warnings as_errors = { show_as_error, work };

	if (work->warnings_are_errors && request.warnings)
		request.warnings = &as_errors;
	int status = request.console->show_error(apply_profiles(&request, work->profiles));
	return work->has_failed ? 1 : status;
}

// LLVM's options are global, so each module is handled in a process of its own.
static struct pgokit_error *apply(const struct launcher *launcher, const struct text_list *job,
                                  const char *bitcode, const char *remarks, int *status)
{
	const struct profile_set *profiles = launcher->profiles;
	const struct console *console = launcher->workspace.console;
	bool has_counts = profiles->counters || profiles->samples;
	enum opt_level level = job_level(job);
	struct ir_gcov gcov;
	struct apply_request request = {
		.input = bitcode,
		.output = bitcode,
		.prepare = has_counts,
		.level = level,
		.with_probes = job_find(job, "-fpseudo-probe-for-profiling") != 0,
		.gcov = job_read_gcov(job, &gcov) ? &gcov : NULL,
		.promote = has_counts && level != LEVEL_O0,
		.keeps_sizes = level == LEVEL_O1,
		.remarks = remarks,
		.source = job_input(job),
		.settings = launcher->settings,
		.warnings = compilation_warnings(job, console),
		.console = console,
	};
	bool is_strict = job_find(job, "-Werror=" WARNING_GROUP) >
	                 job_find(job, "-Wno-error=" WARNING_GROUP);

	for (enum remark_kind kind = 0; kind < REMARK_KIND_COUNT; kind++)
		request.remark_patterns[kind] = job_remark_pattern(job, kind);
	return process_run_function("pgokit apply", apply_in_child,
	                            &(struct child_work){ request, profiles, is_strict, false },
	                            console, status);
}

// An error that clang finds in bitcode has no source location. Compiling the source without a
// profile usually gives the same error, with its location. This leaves `errors` empty if it does
// not, or if the source cannot be read a second time.
static struct pgokit_error *find_errors_in_source(const struct text_list *job,
                                                  const struct workspace *workspace,
                                                  struct buffer *errors, int *status)
{
	AUTO_FREE struct text_list plain = { 0 };
	const char *source = job_input(job);
	struct stat file;

	if (strcmp(source, "-") == 0 || stat(source, &file) != 0 || !S_ISREG(file.st_mode))
		return NULL;
	// The front end has already shown its warnings, so -w is added. Under -Werror it is left
	// out, as it would hide the error that we are looking for.
	if (!text_list_append(&plain, job->items, job->len) ||
	    (!job_find(job, "-Werror") && !job_find(job, "-Werror=") &&
	     !TEXT_LIST_APPEND(&plain, "-w")))
		return error_no_memory();
	job_drop(&plain, "-v", 0);
	struct pgokit_error *err = compiler_ask(&plain, workspace, errors, status);
	if (*status != 1)
		errors->len = 0;
	return err;
}

static struct pgokit_error *generate_code(const struct text_list *job, struct text_list *back_end,
                                          const char *bitcode, const struct workspace *workspace,
                                          int *status)
{
	AUTO(buffer_free) struct buffer messages = { 0 };
	AUTO(buffer_free) struct buffer located = { 0 };
	struct pgokit_error *err = compiler_feed(back_end, bitcode, workspace, &messages, status);
	int plain_status = 1;

	if (err || (*status == 1 &&
	            (err = find_errors_in_source(job, workspace, &located, &plain_status))))
		return err;
	// If the source compiles, the error was a warning that one of its pragmas silences. Pragmas
	// are not in the bitcode, so try again without -Werror.
	if (plain_status == 0) {
		job_drop(back_end, "-Werror", 0);
		job_drop(back_end, "-Werror=", 0);
		messages.len = 0;
		if ((err = compiler_feed(back_end, bitcode, workspace, &messages, status)))
			return err;
	}
	workspace->console->show_text(buffer_contents(located.len ? &located : &messages));
	if (*status == 1 && !located.len)
		workspace->console->show_error(error_new(
			ERROR_SYSTEM, "%s: clang could not generate code", job_input(job)));
	return NULL;
}

struct pgokit_error *compile_with_profiles(const struct launcher *launcher,
                                           const struct text_list *job, int *status)
{
	const struct profile_set *profiles = launcher->profiles;
	const struct workspace *workspace = &launcher->workspace;
	AUTO_FREE struct text_list front_end = { 0 };
	AUTO_FREE struct text_list back_end = { 0 };
	AUTO_FREE char *bitcode = path_join(str_from(workspace->folder), "module.bc");
	AUTO_FREE char *remarks = path_join(str_from(workspace->folder), "remarks.yaml");
	const char *record = profiles->samples ? optimization_record_path(job) : NULL;
	struct pgokit_error *err;

	for (size_t i = 0; i < ARRAY_LEN(rival_flags); i++)
		if ((profiles->counters || profiles->samples) && job_find(job, rival_flags[i].word))
			return error_new(ERROR_USAGE,
			                 "'pgokit cc' applies the profile itself; leave out %s",
			                 rival_flags[i].driver_flag);
	if ((profiles->counters || profiles->samples) && job_find(job, "-fprofile-remapping-file="))
		return error_new(
			ERROR_USAGE,
			"'pgokit cc' does not remap names; leave out -fprofile-remapping-file, "
			"and rename them with 'pgokit merge --remapping-file'");
	if (!bitcode || !remarks || !front_end_job(job, profiles, bitcode, &front_end) ||
	    !back_end_job(job, profiles, &back_end))
		return error_no_memory();

	if ((*status = launcher_run_program(launcher, &front_end)) != 0)
		return NULL;
	if ((err = apply(launcher, job, bitcode, record ? remarks : NULL, status)) || *status != 0)
		return err;
	if ((err = generate_code(job, &back_end, bitcode, workspace, status)) || *status != 0)
		return err;
	return record ? optimization_record_prepend(record, remarks) : NULL;
}
