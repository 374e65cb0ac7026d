#include "explain/survey/command.h"

#include <errno.h>
#include <unistd.h>

#include "base/io/path.h"
#include "explain/build/clang_command.h"

// These options are taken out of a job, each with the number of words that follow it.
static const struct {
	const char *name;
	size_t value_count;
} unwanted_options[] = {
	// The survey chooses its own instrumentation, and needs code that has no profile yet.
	{ "-fprofile-instrument=", 0 },
	{ "-fprofile-instrument-path=", 0 },
	{ "-fprofile-instrument-use=", 0 },
	{ "-fprofile-instrument-use-path=", 0 },
	{ "-fprofile-sample-use=", 0 },
	{ "-fprofile-remapping-file=", 0 },
	{ "-fmemory-profile-use=", 0 },
	{ "-fcoverage-mapping", 0 },
	{ "-fcoverage-mcdc", 0 },
	// These would write files into the user's build.
	{ "-dependency-file", 1 },
	{ "-dependency-dot", 1 },
	{ "-diagnostic-log-file", 1 },
	{ "-header-include-file", 1 },
	{ "-opt-record-file", 1 },
	{ "-serialize-diagnostic-file", 1 },
	{ "-split-dwarf-file", 1 },
	{ "-split-dwarf-output", 1 },
	{ "-stack-usage-file", 1 },
	{ "-stats-file=", 0 },
	{ "-fmodule-output=", 0 },
	{ "-fthin-link-bitcode=", 0 },
	{ "-ftime-trace", 0 },
	{ "-ftime-trace=", 0 },
	// These would hide the real paths of the sources.
	{ "-fdebug-prefix-map=", 0 },
	{ "-fdebug-compilation-dir=", 0 },
};

static bool copy_job(const struct text_list *original, struct text_list *out)
{
	if (!text_list_append(out, original->items, original->len))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(unwanted_options); i++)
		job_drop(out, unwanted_options[i].name, unwanted_options[i].value_count);
	return true;
}

// gcov's counters change the control flow that a profile sees, so they stay, but its notes must not
// be written.
static bool discard_gcov_notes(struct text_list *job)
{
	return !job_uses_gcov(job) || TEXT_LIST_APPEND(job, "-coverage-notes-file=/dev/null");
}

static bool choose_stage(const struct survey *survey, struct survey_origin *origin,
                         struct text_list *job)
{
	bool knows_passes = origin->unit.release == llvm_release() && !job_uses_gcov(job);
	bool is_through_cc = origin->unit.use.compiler == COMPILER_PGOKIT_CC;

	if (survey->samples) {
		if (is_through_cc && !TEXT_LIST_APPEND(job, "-fdebug-info-for-profiling"))
			return false;
		// The checksums of pseudo-probes depend on the release, and on gcov's counters, so
		// in those cases clang runs its own passes.
		origin->prepare = knows_passes || !origin->with_probes;
		// Any sample profile makes the front end keep source locations. Clang's passes
		// would fail to read this one, so it is given only if they are turned off below.
		if (origin->prepare && !TEXT_LIST_APPEND(job, "-fprofile-sample-use=/dev/null"))
			return false;
	} else if (!(survey->counters->origin.flags & INSTR_IR)) {
		// `pgokit cc` sees only IR, and so refuses a front-end profile.
		return (is_through_cc || TEXT_LIST_APPEND(job, "-fprofile-instrument=clang")) &&
		       TEXT_LIST_APPEND(job, "-disable-llvm-passes");
	} else {
		// Running the early passes ourselves is faster than a whole instrumented
		// compilation. It gives clang's hashes only if we know exactly which passes clang
		// would run, or if `pgokit cc` runs them.
		bool changes_passes = job_find(job, "-mllvm") || job_find(job, "-fpass-plugin=") ||
		                      origin->with_probes;
		origin->prepare = knows_passes && llvm_release() >= LLVM_OLDEST_WRITER &&
		                  (is_through_cc || !changes_passes);
		if (!origin->prepare)
			return TEXT_LIST_APPEND(job, "-fprofile-instrument=llvm");
	}
	return !origin->prepare ||
	       TEXT_LIST_APPEND(job, "-disable-llvm-passes", "-emit-llvm-uselists");
}

// A precompiled header may be missing or stale, so its source beside it is read instead.
static bool undo_precompiling(struct arena *arena, struct text_list *job)
{
	size_t index = job_find(job, "-include-pch");
	struct str source, suffix;

	if (!index || index + 1 == job->len ||
	    !str_split_last(str_from(job->items[index + 1]), '.', &source, &suffix))
		return true;
	char *header = arena_text(arena, source);
	if (!header)
		return false;
	if (job_find(job, header)) { // CMake names both.
		job_drop(job, "-include-pch", 1);
	} else if (access(header, R_OK) == 0) {
		job->items[index] = "-include";
		job->items[index + 1] = header;
	}
	return true;
}

static bool make_job(struct survey *survey, const struct text_list *original, const char *output,
                     struct survey_origin *origin, struct text_list *out)
{
	if (!copy_job(original, out) || !undo_precompiling(&survey->arena, out) ||
	    !discard_gcov_notes(out))
		return false;
	out->items[job_action(out)] = "-emit-llvm-bc";
	// With samples, the kind of debug information decides what matches.
	if (survey->counters && !TEXT_LIST_APPEND(out, "-debug-info-kind=line-tables-only"))
		return false;
	return choose_stage(survey, origin, out) && TEXT_LIST_APPEND(out, "-w", "-o", output);
}

static struct pgokit_error *compiler_failure(const struct buffer *messages)
{
	return error_new(ERROR_INVALID, "it does not compile:\n%.*s",
	                 STR_ARGS(buffer_contents(messages)));
}

// The compiler's own library is best, but any later one can read its bitcode.
static struct pgokit_error *load_reader(unsigned release, const char *compiler)
{
	struct llvm_search search = llvm_search_from(release, release, compiler);
	struct pgokit_error *err = llvm_check_known("clang", release);

	return err ? err : llvm_load_next(&search);
}

static struct pgokit_error *run_job(const struct text_list *job, const struct workspace *workspace)
{
	AUTO(buffer_free) struct buffer messages = { 0 };
	int status;
	struct pgokit_error *err = compiler_ask(job, workspace, &messages, &status);

	return err || status == 0 ? err : compiler_failure(&messages);
}

// A C++ module is first compiled to a temporary file, which the next job reads.
static struct pgokit_error *run_if_needed(const struct text_list *original,
                                          const struct workspace *workspace)
{
	AUTO_FREE struct text_list job = { 0 };
	const char *output = job_value(original, "-o");

	if (!job_find(original, "-emit-module-interface") || !output ||
	    !str_starts_with(str_from(output), workspace->folder))
		return NULL;
	return copy_job(original, &job) ? run_job(&job, workspace) : error_no_memory();
}

static struct pgokit_error *survey_job(struct survey *survey, const struct text_list *original,
                                       struct survey_origin origin,
                                       const struct workspace *workspace,
                                       const struct warnings *warnings)
{
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	AUTO_FREE char *bitcode = path_join(str_from(workspace->folder), "module.bc");
	AUTO_FREE struct text_list job = { 0 };
	struct pgokit_error *err;

	origin.level = job_level(original);
	origin.with_probes = job_find(original, "-fpseudo-probe-for-profiling") != 0;
	remapping_free(&survey->remapping);
	const char *remapping = job_joined_value(original, "-fprofile-remapping-file=");
	if ((err = load_reader(origin.unit.release, original->items[0])) ||
	    (remapping && (err = remapping_read(&survey->remapping, remapping, origin.unit.release,
	                                        survey->counters, survey->samples))))
		return err;
	if (!bitcode || !make_job(survey, original, bitcode, &origin, &job))
		return error_no_memory();
	if ((err = run_job(&job, workspace)) ||
	    (err = ir_module_load(&ir, bitcode, LLVM_OLDEST_READER, warnings)))
		return err;
	ir.path = job_input(original);
	return survey_module(survey, &ir, origin);
}

// Assembly has no profile, and its command is not tried because the assembler may be missing.
static bool is_assembly(const char *file)
{
	const char *suffix = strrchr(file, '.');

	return suffix && (strcasecmp(suffix, ".s") == 0 || strcasecmp(suffix, ".asm") == 0);
}

static struct pgokit_error *survey_jobs(struct survey *survey, const char *source,
                                        struct clang_command *command,
                                        const struct workspace *workspace,
                                        const struct warnings *warnings)
{
	const struct dry_run *dry_run = &command->dry_run;
	struct survey_origin origin = { .unit.release = dry_run->release };
	bool has_profile = survey_has_profile(survey);
	struct pgokit_error *err = NULL;

	// Before LLVM 17, a dry run succeeds even if the driver finds an error.
	if (dry_run->status != 0 || !dry_run->jobs.len)
		return compiler_failure(&dry_run->messages);
	for (size_t i = 0; !err && i < dry_run->jobs.len; i++) {
		const struct text_list *job = &dry_run->jobs.items[i];
		if (!job_is_compilation(job)) {
			err = has_profile ? run_if_needed(job, workspace) : NULL;
			continue;
		}
		bool reads_temporary = str_starts_with(str_from(job_input(job)), workspace->folder);
		origin.unit.path = str_from(reads_temporary ? source : job_input(job));
		if (!clang_command_use(command, job, &origin.unit.use))
			return error_no_memory();
		if (has_profile)
			err = survey_job(survey, job, origin, workspace, warnings);
		else
			survey_send_empty_unit(survey, origin.unit);
	}
	return err;
}

struct pgokit_error *survey_command(struct survey *survey, const struct compile_command *command,
                                    const struct workspace *workspace,
                                    const struct warnings *warnings)
{
	AUTO(clang_command_free) struct clang_command resolved = { .launched.cc_takes_value =
		                                                           survey->cc_takes_value };
	struct pgokit_error *err;

	if (is_assembly(command->file))
		return NULL;
	if (chdir(command->directory) != 0)
		return error_system(errno, "%s: cannot enter %s", command->file,
		                    command->directory);
	if ((err = clang_command_resolve(command, workspace, &resolved)))
		return error_prefix(err, "%s: ", command->file);
	if (!resolved.dry_run.release) {
		warning(warnings, "%s is not clang, so the files that it compiles are left out",
		        resolved.launched.words.items[0]);
		return NULL;
	}
	return error_prefix(survey_jobs(survey, command->file, &resolved, workspace, warnings),
	                    "%s: ", command->file);
}
