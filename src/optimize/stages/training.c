#include "optimize/stages/training.h"

#include <fts.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/io/input.h"
#include "optimize/build/programs.h"
#include "optimize/job/step.h"
#include "optimize/project/changes.h"
#include "optimize/stages/user_command.h"
#include "optimize/tree/recognise.h"

// Nobody waits on this program, so it can be sampled harder than a service would be.
#define RECORDING_BUDGET "--overhead=25"

// A file that the user has redirected is opened anew, and so read from its start each time.
#define OWN_INPUT "/proc/self/fd/0"

const char *training_raw_folder(struct job *job)
{
	return job_path(job, job->work, "raw");
}

enum {
	// A named folder may be as large as "/".
	MOST_HASHED_ENTRIES = 100000
};

static uint64_t hash_folder(const struct job *job, const char *path)
{
	FTS *walk = fts_open((char *[]){ (char *)path, NULL },
	                     FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	uint64_t sum = 0;
	FTSENT *entry;

	if (!walk)
		return 0;
	for (size_t i = 0; i < MOST_HASHED_ENTRIES && (entry = fts_read(walk)); i++) {
		struct stat status;
		if (entry->fts_info == FTS_D &&
		    (strcmp(entry->fts_path, job->out) == 0 || tree_is_repository(entry->fts_path)))
			fts_set(walk, entry, FTS_SKIP);
		if (stat(entry->fts_path, &status) != 0 || !S_ISREG(status.st_mode))
			continue;
		uint64_t hash = hash_add_number(hash_add_text(0, entry->fts_path),
		                                (uint64_t)status.st_size);
		hash = hash_add_number(hash, (uint64_t)status.st_mtim.tv_sec);
		sum += hash_add_number(hash, (uint64_t)status.st_mtim.tv_nsec);
	}
	fts_close(walk);
	return sum;
}

static bool has_input_file(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

// `programs` is what PROGRAMS_MARK stands for.
static uint64_t identify(struct job *job, const char *programs)
{
	uint64_t hash = hash_add_list(hash_add_text(0, job->home), &job->request->training);
	struct text_list words = { 0 };

	if (has_input_file())
		SCRATCH_ADD(job->scratch, &words, OWN_INPUT);
	// A word may be a script for `sh -c`, which names files in turn.
	FOR_EACH(word, &job->request->training) {
		SCRATCH_ADD(job->scratch, &words, *word);
		if (strchr(*word, ' '))
			scratch_split(job->scratch, &words, *word);
	}
	FOR_EACH(word, &words) {
		const char *path = command_word_path(
			job, scratch_replace(job->scratch, *word, PROGRAMS_MARK, programs));
		struct stat status;
		uint64_t contents = 0;
		if (!path || stat(path, &status) != 0)
			continue;
		if (S_ISDIR(status.st_mode))
			contents = hash_folder(job, path);
		else if (S_ISREG(status.st_mode))
			error_free(file_hash(path, &contents));
		hash = hash_add_number(hash, contents);
	}
	return hash;
}

uint64_t training_identify(struct job *job)
{
	return identify(job, PROGRAMS_MARK);
}

static const char *step_name(struct job *job, const char *round, const char *name)
{
	return scratch_printf(job->scratch, "%s%s", round, name);
}

// `command` is the training command, perhaps after words of ours.
static struct pgokit_error *run_training(struct job *job, const struct build *build,
                                         const char *round, struct text_list command,
                                         struct text_list environment)
{
	const struct text_list training =
		job_command(job, &job->request->training, build->programs);
	const struct step_options options = { .environment = environment,
		                              .input = has_input_file() ? OWN_INPUT : NULL,
		                              .leftovers = LEFTOVERS_ENDED };
	struct pgokit_error *err;
	int status;

	scratch_extend(job->scratch, &command, &training);
	// libtool links a program again when it first runs.
	if ((err = build_select(job, build)) ||
	    (err = step_begin(job, step_name(job, round, "training"), "Training", STEP_TRAINING)) ||
	    (err = step_run(job, &command, &options, &status)) || !status)
		return err;
	return step_status_failure(job, status,
	                           user_command_advise(job, &job->request->training, build,
	                                               "make the training exit with 0"));
}

struct pgokit_error *training_check(struct job *job, const struct build *baseline)
{
	const struct text_list nothing = { 0 };
	int waiting = 0;

	if (!has_input_file() && !isatty(STDIN_FILENO) &&
	    ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0)
		warning(&job->warnings, "the training does not get input from a pipe; redirect a "
		                        "file instead");
	// The attempt fails at once, and leaves the usual log and message.
	return user_command_lacks_program(job, &job->request->training, baseline)
	               ? run_training(job, baseline, "", nothing, nothing)
	               : NULL;
}

static struct pgokit_error *report_no_profile(struct job *job, const struct build *build,
                                              const char *further_fix)
{
	const char *fix =
		user_command_advise(job, &job->request->training, build,
	                            "run a program of this build, as in " PROGRAMS_MARK "/app");

	return step_failure(job, "it wrote no profile",
	                    scratch_printf(job->scratch, "%s%s", fix, further_fix));
}

// The recording names each file that was mapped, and ends the name with a NUL.
static struct pgokit_error *find_programs_run(struct job *job, const struct build *build,
                                              const char *recording, struct text_list *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct text_list programs = { 0 };
	const char *folder = build->place.folder;
	struct pgokit_error *err;
	struct str rest, path;

	if ((err = programs_find(job, folder, &programs)) ||
	    (err = input_read_file(&file, recording, &rest)))
		return err;
	for (const char *found; (found = memmem(rest.data, rest.len, folder, strlen(folder)));) {
		str_split(str_skip(rest, (size_t)(found - rest.data)), '\0', &path, &rest);
		FOR_EACH(program, &programs)
			if (str_equal(path, str_from(*program)))
				scratch_add_new(job->scratch, out, *program);
	}
	return NULL;
}

struct pgokit_error *training_record(struct job *job, const struct build *build, const char *round,
                                     const char *recording, struct text_list *programs)
{
	struct text_list command = { 0 };
	struct pgokit_error *err;

	SCRATCH_ADD(job->scratch, &command, job->pgokit, "record", RECORDING_BUDGET,
	            scratch_printf(job->scratch, "--perf-data=%s", recording), "--");
	if ((err = run_training(job, build, round, command, (struct text_list){ 0 })) ||
	    (err = find_programs_run(job, build, recording, programs)))
		return err;
	if (!programs->len)
		return report_no_profile(job, build, "");
	step_end(job);
	return NULL;
}

static struct pgokit_error *write_draft(const struct recipe *recipe, const char *round,
                                        const char *title, struct text_list command,
                                        const char *fix)
{
	struct job *job = recipe->job;
	struct pgokit_error *err;

	SCRATCH_ADD(job->scratch, &command, "-o", profile_draft(job));
	profile_add_target(job, recipe->compiler->release, &command);
	if ((err = folder_remove(profile_draft(job))) ||
	    (err = step_begin(job, step_name(job, round, "merge"), title, STEP_OTHER)) ||
	    (err = step_require(job, &command, &(struct step_options){ 0 }, fix)))
		return err;
	step_end(job);
	step_pass_warnings_on(job);
	return NULL;
}

static struct pgokit_error *sample(const struct recipe *recipe, const struct build *build,
                                   struct stored_profile *out)
{
	struct job *job = recipe->job;
	const char *recording = job_path(job, job->work, "perf.data");
	struct text_list programs = { 0 }, command = { 0 };
	struct pgokit_error *err = training_record(job, build, "", recording, &programs);

	if (err)
		return err;
	SCRATCH_ADD(job->scratch, &command, job->pgokit, "convert", recording);
	FOR_EACH(program, &programs)
		SCRATCH_ADD(job->scratch, &command,
		            scratch_printf(job->scratch, "--binary=%s", *program));
	if ((err = write_draft(recipe, "", "Making a profile of the samples", command,
	                       "train for a second or more, and keep the build from stripping its "
	                       "programs; or use counters, which are the default method")) ||
	    (err = folder_remove(recording)))
		return err;
	return profile_store(job, profile_draft(job), out);
}

static struct pgokit_error *count(const struct recipe *recipe, const struct build *build,
                                  const char *round, const struct stored_profile *earlier,
                                  struct stored_profile *out)
{
	struct job *job = recipe->job;
	const char *raw = training_raw_folder(job);
	bool is_gcc = recipe->compiler->family == FAMILY_GCC;
	struct text_list environment = { 0 }, command = { 0 };
	struct pgokit_error *err;

	// With %m, all runs of a program add up in one file, however many there are.
	SCRATCH_ADD(job->scratch, &environment, "GCOV_PREFIX", "GCOV_PREFIX_STRIP",
	            scratch_printf(job->scratch, "LLVM_PROFILE_FILE=%s/%%m.profraw", raw));
	// Tools that ran during the build have left counters here.
	if ((err = folder_remove(raw)) || (err = folder_create_all(raw)) ||
	    (err = run_training(job, build, round, (struct text_list){ 0 }, environment)))
		return err;
	if (!profile_count_files(raw, is_gcc ? "gcda" : "profraw"))
		return report_no_profile(
			job, build,
			". A program writes its counters when it returns from main() "
			"or calls exit(), not when it is killed or calls _exit(), and "
			"as its own user; --method=samples needs none of that");
	step_end(job);
	if (is_gcc)
		return profile_store(job, raw, out);
	SCRATCH_ADD(job->scratch, &command, job->pgokit, "merge", raw);
	if (earlier)
		SCRATCH_ADD(job->scratch, &command, earlier->path);
	if ((err = write_draft(recipe, round, "Merging the counters", command,
	                       "see that the trained programs exit normally, and that the disk is "
	                       "not full")) ||
	    (err = folder_remove(raw)))
		return err;
	return profile_store(job, profile_draft(job), out);
}

struct pgokit_error *training_run(const struct recipe *recipe, const struct build *build,
                                  const char *round, const struct stored_profile *earlier,
                                  struct stored_profile *out, bool *is_reused)
{
	struct job *job = recipe->job;
	const char *name = step_name(job, round, "training");
	uint64_t key = hash_add_number(build->stamp.products, identify(job, build->programs));
	struct pgokit_error *err;

	if ((*is_reused = !job->request->retrains && profile_recall(job, name, key, out)))
		return step_reuse(job, name, "Training", STEP_TRAINING);
	if ((err = recipe->method == METHOD_SAMPLES ? sample(recipe, build, out)
	                                            : count(recipe, build, round, earlier, out)))
		return err;
	// The command may name its own outputs, which the next run will find as they are now.
	key = hash_add_number(build->stamp.products, identify(job, build->programs));
	return profile_remember(job, name, key, *out);
}
