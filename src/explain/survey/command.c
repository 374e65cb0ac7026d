#include "explain/survey/command.h"

#include <errno.h>
#include <unistd.h>

#include "base/io/path.h"
#include "base/io/response_file.h"
#include "toolchain/dry_run.h"

// The kind of profile that a command asks clang to use.
enum wanted_profile {
	WANTS_NOTHING,
	WANTS_COUNTERS,
	WANTS_SAMPLES,
};

// These options of the driver are left out, with or without a value. The profile that the command
// names may not exist, and the other options would write files into the user's build.
static const struct {
	const char *name;
	enum wanted_profile wanted;
} unwanted_options[] = {
	{ "-fprofile-use", WANTS_COUNTERS },
	{ "-fprofile-instr-use", WANTS_COUNTERS },
	{ "-fprofile-sample-use", WANTS_SAMPLES },
	{ "-fauto-profile", WANTS_SAMPLES },
	{ "-fprofile-generate", WANTS_NOTHING },
	{ "-fprofile-instr-generate", WANTS_NOTHING },
	{ "-fcs-profile-generate", WANTS_NOTHING },
	{ "-fprofile-generate-cold-function-coverage", WANTS_NOTHING },
	{ "-fprofile-continuous", WANTS_NOTHING },
	{ "-ftemporal-profile", WANTS_NOTHING },
	{ "-fmemory-profile-use", WANTS_NOTHING },
	{ "-fcoverage-mapping", WANTS_NOTHING },
	{ "-fcoverage-mcdc", WANTS_NOTHING },
	{ "-save-temps", WANTS_NOTHING },
	{ "--save-temps", WANTS_NOTHING },
	{ "-save-stats", WANTS_NOTHING },
	{ "-ftime-trace", WANTS_NOTHING },
	{ "-fstack-usage", WANTS_NOTHING },
	{ "-gsplit-dwarf", WANTS_NOTHING },
	{ "-fthin-link-bitcode", WANTS_NOTHING },
	{ "-fmodule-output", WANTS_NOTHING },
};

static const char *const side_outputs[] = { "-dependency-file", "-serialize-diagnostic-file",
	                                    "-opt-record-file", "-header-include-file" };

// These options would hide the real paths of the sources.
static const char *const path_rewrites[] = { "-fdebug-prefix-map=", "-fdebug-compilation-dir=" };

static bool is_unwanted(const char *word, enum wanted_profile *wanted)
{
	struct str name, value;

	str_split(str_from(word), '=', &name, &value);
	for (size_t i = 0; i < ARRAY_LEN(unwanted_options); i++) {
		if (!str_equal(name, str_from(unwanted_options[i].name)))
			continue;
		if (unwanted_options[i].wanted)
			*wanted = unwanted_options[i].wanted;
		return true;
	}
	return false;
}

static struct pgokit_error *ask_driver(const struct compile_command *command,
                                       const struct workspace *workspace,
                                       enum wanted_profile *wanted, struct dry_run *out)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err;
	size_t kept = 0;

	FOR_EACH(word, &command->words)
		if ((err = response_file_expand(*word, &arena, &words)))
			return err;
	FOR_EACH(word, &words)
		if (!is_unwanted(*word, wanted))
			words.items[kept++] = *word;
	words.len = kept;
	return kept ? dry_run_make(&words, workspace, out)
	            : error_new(ERROR_INVALID, "no compiler is named");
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

	if (survey->samples) {
		// The checksums of pseudo-probes depend on the release, and on gcov's counters, so
		// in those cases clang runs its own passes.
		origin->prepare = knows_passes || !origin->with_probes;
		// Any sample profile makes the front end keep source locations. Clang's passes
		// would fail to read this one, so it is given only if they are turned off below.
		if (origin->prepare && !TEXT_LIST_APPEND(job, "-fprofile-sample-use=/dev/null"))
			return false;
	} else if (!(survey->counters->origin.flags & INSTR_IR)) {
		return TEXT_LIST_APPEND(job, "-fprofile-instrument=clang", "-disable-llvm-passes");
	} else {
		// Running the early passes ourselves is faster than a whole instrumented
		// compilation. It gives clang's hashes only if we know exactly which passes clang
		// would run.
		origin->prepare = knows_passes && llvm_release() >= LLVM_OLDEST_WRITER &&
		                  !job_find(job, "-mllvm") && !job_find(job, "-fpass-plugin=") &&
		                  !origin->with_probes;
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
	if (!text_list_append(out, original->items, original->len) ||
	    !undo_precompiling(&survey->arena, out) || !discard_gcov_notes(out))
		return false;
	out->items[job_action(out)] = "-emit-llvm-bc";
	for (size_t i = 0; i < ARRAY_LEN(side_outputs); i++)
		job_drop(out, side_outputs[i], 1);
	for (size_t i = 0; i < ARRAY_LEN(path_rewrites); i++)
		job_drop(out, path_rewrites[i], 0);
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

static struct pgokit_error *survey_job(struct survey *survey, const struct text_list *original,
                                       struct survey_origin origin,
                                       const struct workspace *workspace,
                                       const struct warnings *warnings)
{
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	AUTO_FREE char *bitcode = path_join(str_from(workspace->folder), "module.bc");
	AUTO(buffer_free) struct buffer messages = { 0 };
	AUTO_FREE struct text_list job = { 0 };
	struct pgokit_error *err;
	int status;

	origin.unit.path = str_from(job_input(original));
	origin.level = job_level(original);
	if (job_find(original, "-fprofile-remapping-file="))
		warning(warnings, "-fprofile-remapping-file is not followed, so the functions that "
		                  "it renames count as gone");
	origin.with_probes = job_find(original, "-fpseudo-probe-for-profiling") != 0;
	if ((err = load_reader(origin.unit.release, original->items[0])))
		return err;
	if (!bitcode || !make_job(survey, original, bitcode, &origin, &job))
		return error_no_memory();
	if ((err = compiler_ask(&job, workspace, &messages, &status)))
		return err;
	if (status != 0)
		return compiler_failure(&messages);
	if ((err = ir_module_load(&ir, bitcode, LLVM_OLDEST_READER, warnings)))
		return err;
	ir.path = job_input(original);
	return survey->counters ? survey_counters(survey, &ir, origin)
	                        : survey_samples(survey, &ir, origin);
}

// Assembly has no profile, and its command is not tried because the assembler may be missing.
static bool is_assembly(const char *file)
{
	const char *suffix = strrchr(file, '.');

	return suffix && (strcasecmp(suffix, ".s") == 0 || strcasecmp(suffix, ".asm") == 0);
}

struct pgokit_error *survey_command(struct survey *survey, const struct compile_command *command,
                                    const struct workspace *workspace,
                                    const struct warnings *warnings)
{
	AUTO(dry_run_free) struct dry_run dry_run = { 0 };
	struct survey_origin origin = { 0 };
	enum wanted_profile wanted = WANTS_NOTHING;
	struct pgokit_error *err;

	if (is_assembly(command->file))
		return NULL;
	if (chdir(command->directory) != 0)
		return error_system(errno, "%s: cannot enter %s", command->file,
		                    command->directory);
	if ((err = ask_driver(command, workspace, &wanted, &dry_run)))
		return error_prefix(err, "%s: ", command->file);
	if (!dry_run.release) {
		warning(warnings, "%s is not clang, so the files that it compiles are left out",
		        command->words.items[0]);
		return NULL;
	}
	// Before LLVM 17, a dry run succeeds even if the driver finds an error.
	if (dry_run.status != 0 || !dry_run.jobs.len)
		err = compiler_failure(&dry_run.messages);
	origin.unit.release = dry_run.release;
	if (wanted == (survey->counters ? WANTS_SAMPLES : WANTS_COUNTERS))
		origin.unit.refusal =
			survey->counters ? REFUSAL_WANTS_SAMPLES : REFUSAL_WANTS_COUNTERS;
	FOR_EACH(job, &dry_run.jobs)
		if (!err && job_is_compilation(job))
			err = survey_job(survey, job, origin, workspace, warnings);
	return error_prefix(err, "%s: ", command->file);
}
