#include "optimize/stages/check.h"

#include <fts.h>
#include <unistd.h>

#include "optimize/job/step.h"
#include "optimize/stages/database.h"
#include "toolchain/rustc_note.h"

#define TITLE "Checking the build"

// A fresh sample profile loses a few percent to unplaced samples.
#define LEAST_USUAL_PERCENT 90

// The stamp keeps what gcc's warnings said, since the build's log may later be replaced.
static struct stamp count_gcc_warnings(struct job *job, const struct build *build)
{
	const char *path = job_path(job, build->place.folder, "warnings");
	struct stamp counts = stamp_read(job->scratch, path);

	if (counts.key)
		return counts;
	counts.key = 1;
	for (struct str rest = str_from(step_read_log(job)), line; rest.len;) {
		str_split(rest, '\n', &line, &rest);
		bool is_missing = str_contains(line, "[-Wmissing-profile]");
		if (is_missing && str_contains(line, ".gcda"))
			counts.products++;
		else if (is_missing || str_contains(line, "[-Wcoverage-mismatch]"))
			counts.detail++;
	}
	error_free(stamp_write(job->scratch, path, counts));
	return counts;
}

static void check_gcc_build(struct job *job, const struct build *build,
                            struct stored_profile profile, struct explanation *out)
{
	const struct stamp counts = count_gcc_warnings(job, build);
	size_t files_without = (size_t)counts.products, mismatches = (size_t)counts.detail;
	size_t compiled = database_count_sources(job, build, NULL);
	size_t counted = profile_count_files(profile.path, "gcda");

	SCRATCH_ADD(
		job->scratch, &job->unchecked,
		"With gcc, pgokit does not check what share of the profile applies or whether the "
		"training was long enough, and repairs no profile. It only reads gcc's warnings.");
	if (files_without >= compiled) {
		out->is_useless = true;
		SCRATCH_ADD(job->scratch, &out->problems,
		            "nothing-applies: gcc found counters for none of the files; fix: make "
		            "a new profile by training this project");
	} else if (compiled - files_without < counted) {
		warning(&job->warnings, "gcc used at most %zu of the profile's %zu counter files",
		        compiled - files_without, counted);
	}
	if (mismatches)
		warning(&job->warnings,
		        "gcc warns %zu times of functions that do not match the profile; train "
		        "again to give them counts",
		        mismatches);
}

void check_prepare(const struct recipe *recipe, struct build_plan *plan)
{
	if (recipe->compiler->family == FAMILY_RUSTC)
		SCRATCH_ADD(recipe->job->scratch, &plan->flags.diagnostics, RUSTC_KEEP_IR);
}

// What rustc has kept is many times the size of the program.
static void remove_kept_ir(const struct build *build)
{
	FTS *files = fts_open((char *[]){ (char *)build->objects, NULL },
	                      FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	for (const FTSENT *entry; files && (entry = fts_read(files));)
		if (strstr(entry->fts_name, ".rcgu.") &&
		    text_is_among(path_extension(entry->fts_name), "bc o"))
			unlink(entry->fts_path);
	if (files)
		fts_close(files);
}

// Appends the options that show `explain` what the build has really run.
static struct pgokit_error *describe_build(struct job *job, const struct recipe *recipe,
                                           const struct build_plan *plan, const struct build *build,
                                           struct text_list *options)
{
	const char *database = job_path(job, build->place.folder, "compile_commands.json");
	size_t missing;

	if (recipe->compiler->family == FAMILY_RUSTC) {
		SCRATCH_ADD(job->scratch, options, "--internal-cargo-notes", "--cargo",
		            job_path(job, build->place.folder, NOTES_FOLDER));
		return NULL;
	}
	SCRATCH_ADD(job->scratch, options, "--compile-commands", database);
	struct pgokit_error *err = database_write(job, build, plan, database, &missing);
	if (!err && missing)
		SCRATCH_ADD(job->scratch, &job->unchecked,
		            scratch_printf(job->scratch,
		                           "The build deleted %zu of its sources after "
		                           "compiling them, so their counts are reported as lost.",
		                           missing));
	return err;
}

static struct pgokit_error *explain(struct job *job, const struct build *build,
                                    const struct text_list *options, const char *answer)
{
	// The report shows paths relative to the working folder, and so as they are in the project.
	const struct step_options how = { .folder = build->place.sources };
	struct pgokit_error *err;

	if (path_exists(answer))
		return step_reuse(job, "check", TITLE, STEP_OTHER);
	if ((err = build_select(job, build)) ||
	    (err = step_begin(job, "check", TITLE, STEP_OTHER)) ||
	    (err = explaining_run(job, options, how, answer)))
		return err;
	if (path_exists(answer))
		remove_kept_ir(build);
	step_end(job);
	return NULL;
}

// `explain` would only say that it has nothing to examine.
static bool has_used_flags(const struct build *build, const struct build_plan *plan)
{
	FOR_EACH(note, &build->notes)
		if ((note->kind == NOTE_COMPILE || note->kind == NOTE_CRATE) &&
		    list_has(&plan->served, note->words.items[0]))
			return true;
	return false;
}

struct pgokit_error *check_build(struct builder *builder, const struct recipe *recipe,
                                 const struct build_plan *plan, const struct build *build,
                                 struct stored_profile profile, struct explanation *out,
                                 const char **report)
{
	struct job *job = builder->job;
	const char *answer = job_path(job, build->place.folder, "check.json");
	const char *page = job_path(job, build->place.folder, "report.html");
	struct text_list options = { 0 };
	struct pgokit_error *err;

	*out = (struct explanation){ 0 };
	*report = NULL;
	if ((out->is_useless = !has_used_flags(build, plan))) {
		SCRATCH_ADD(
			job->scratch, &out->problems,
			"profile-not-used: this build compiled nothing with the baseline's "
			"compiler; fix: keep the build from sharing objects outside its folder");
		return NULL;
	}
	if (recipe->compiler->family == FAMILY_GCC) {
		check_gcc_build(job, build, profile, out);
		return NULL;
	}
	SCRATCH_ADD(job->scratch, &options, "-p", profile.path, "--check-build", "--html", page);
	if ((err = describe_build(job, recipe, plan, build, &options)) ||
	    (err = explain(job, build, &options, answer)))
		return err;
	*out = explanation_read(job->scratch, answer);
	*report = out->is_known && path_exists(page) ? page : NULL;
	if (!out->is_known)
		SCRATCH_ADD(job->scratch, &job->unchecked,
		            "Whether the profile applies, since 'pgokit explain' could not "
		            "examine this build.");
	else if (out->percent < LEAST_USUAL_PERCENT && !out->is_useless)
		warning(&job->warnings,
		        "only %.1f%% of the profile applies; see the report, or train again",
		        out->percent);
	return NULL;
}
