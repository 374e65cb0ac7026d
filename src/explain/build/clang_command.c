// The driver decides which option wins, so configuration files and wrapper scripts count too. It
// gets the user's options almost unchanged, because it rejects many of them once an option that
// they depend on is missing.
#include "explain/build/clang_command.h"

#include <sys/stat.h>

#include "base/io/output.h"
#include "base/io/path.h"
#include "instr/indexed/indexed.h"

enum {
	// From these releases on, clang by default matches pseudo-probe samples to a function that
	// has changed, in the way that we model, and to one that has been renamed.
	MATCHES_CHANGED_RELEASE = 19,
	MATCHES_RENAMED_RELEASE = 21,
};

static const struct {
	const char *name;
	enum wanted_profile wanted;
	bool cancels;
} profile_options[] = {
	{ "-fprofile-use", WANTS_COUNTERS, false },
	{ "-fprofile-instr-use", WANTS_COUNTERS, false },
	{ "-fno-profile-use", WANTS_COUNTERS, true },
	{ "-fno-profile-instr-use", WANTS_COUNTERS, true },
	{ "-fprofile-sample-use", WANTS_SAMPLES, false },
	{ "-fauto-profile", WANTS_SAMPLES, false },
	{ "-fno-profile-sample-use", WANTS_SAMPLES, true },
	{ "-fno-auto-profile", WANTS_SAMPLES, true },
};

// These options split the jobs, or change the counters through options that are hard to pick out
// of a job. No other option depends on them, so they can be left out.
static const char *const leaf_options[] = {
	"-save-temps",        "--save-temps",         "-fmodule-output",
	"-ftemporal-profile", "-fprofile-continuous", "-fprofile-generate-cold-function-coverage",
};

// The driver of clang 22 reads the profile, so the stand-in is an indexed file with no records.
static struct pgokit_error *write_stand_in(const char *path)
{
	enum {
		VERSION = 3,
		TABLE_OFFSET = 5 * sizeof(uint64_t),
		BUCKETS = 1
	};
	const uint64_t fields[] = { INDEXED_MAGIC, VERSION, 0, 0, TABLE_OFFSET, BUCKETS, 0, 0 };
	AUTO(buffer_free) struct buffer bytes = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		buffer_u64(&bytes, fields[i]);
	return output_write(path, &bytes);
}

static bool is_leaf_option(struct str name)
{
	for (size_t i = 0; i < ARRAY_LEN(leaf_options); i++)
		if (str_equal(name, str_from(leaf_options[i])))
			return true;
	return false;
}

// Notes what the word says about profiles, and returns the word to give the driver in its place.
// Returns NULL when memory runs out.
static const char *replace_profile(struct clang_command *command, const char *word)
{
	AUTO(buffer_free) struct buffer replaced = { 0 };
	struct str name, value;
	bool has_value = str_split(str_from(word), '=', &name, &value);

	for (size_t i = 0; i < ARRAY_LEN(profile_options); i++) {
		if (!str_equal(name, str_from(profile_options[i].name)))
			continue;
		bool is_for_samples = profile_options[i].wanted == WANTS_SAMPLES;
		struct profile_option *option =
			is_for_samples ? &command->samples : &command->counters;
		if (profile_options[i].cancels)
			option->canceller = word;
		if (profile_options[i].cancels || (is_for_samples && !has_value))
			return word;
		option->path = has_value ? value.data : "";
		option->takes_folder = !has_value || str_equal(name, str_from("-fprofile-use"));
		buffer_printf(&replaced, "%s=%s", profile_options[i].name, command->stand_in);
		return replaced.failed
		               ? NULL
		               : arena_text(&command->launched.arena, buffer_contents(&replaced));
	}
	return word;
}

// Whether the option's value is an option for another program.
static bool forwards_next(const char *word)
{
	return (str_starts_with(str_from(word), "-X") && !strchr(word, '=')) ||
	       strcmp(word, "-mllvm") == 0;
}

struct pgokit_error *clang_command_resolve(const struct compile_command *command,
                                           const struct workspace *workspace,
                                           struct clang_command *out)
{
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err = launchers_remove(command, &out->launched);
	bool is_forwarded = false;

	if (err)
		return err;
	if (!(out->stand_in = path_join_in(&out->launched.arena, str_from(workspace->folder),
	                                   "stand-in.profdata")))
		return error_no_memory();
	FOR_EACH(word, &out->launched.words) {
		struct str name, value;
		str_split(str_from(*word), '=', &name, &value);
		if (!is_forwarded && is_leaf_option(name))
			continue;
		const char *replaced = is_forwarded ? *word : replace_profile(out, *word);
		if (!replaced || !VECTOR_PUSH(&words, replaced))
			return error_no_memory();
		is_forwarded = !is_forwarded && forwards_next(*word);
	}
	if ((out->counters.path || out->samples.path) && (err = write_stand_in(out->stand_in)))
		return err;
	return words.len ? dry_run_make(&words, workspace, &out->dry_run)
	                 : error_new(ERROR_INVALID, "no compiler is named");
}

static void append_absolute(struct buffer *out, const char *path)
{
	AUTO_FREE char *here = path[0] == '/' ? NULL : realpath(".", NULL);

	if (here)
		buffer_printf(out, "%s/", here);
	buffer_text(out, path);
}

// Appends the profile that the job names, and notes which kind it is for.
static void find_profile(const struct clang_command *command, const struct text_list *job,
                         struct buffer *paths, struct profile_use *out)
{
	const char *counters = job_joined_value(job, "-fprofile-instrument-use-path=");
	const char *path = counters ? counters : job_joined_value(job, "-fprofile-sample-use=");
	const struct profile_option *option = counters ? &command->counters : &command->samples;
	struct stat status;

	if (!path)
		return;
	bool is_ours = strcmp(path, command->stand_in) == 0;
	path = is_ours ? option->path : path;
	bool is_folder = !*path || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
	append_absolute(paths, path);
	if (is_folder && is_ours && option->takes_folder)
		buffer_text(paths, *path ? "/default.profdata" : "default.profdata");
	else
		out->names_folder = is_folder;
	buffer_char(paths, '\0');
	out->wanted = counters ? WANTS_COUNTERS : WANTS_SAMPLES;
}

static void find_state(const struct clang_command *command, const struct text_list *job,
                       struct profile_use *out)
{
	const struct profile_option *named =
		command->counters.path ? &command->counters : &command->samples;

	if (job_find(job, "-fprofile-instrument=")) {
		out->state = USE_INSTRUMENTED;
	} else if (out->compiler == COMPILER_PGOKIT_CC &&
	           (job_find(job, "-fprofile-instrument-use-path=") ||
	            job_find(job, "-fprofile-sample-use="))) {
		out->state = USE_TWICE;
	} else if (out->profiles.len) {
		out->state = job_level(job) == LEVEL_O0 ? USE_UNOPTIMISED : USE_ACTIVE;
	} else if (named->path) {
		out->state = USE_CANCELLED;
		out->canceller = str_from(named->canceller ? named->canceller : "a later option");
	} else {
		out->state = USE_ABSENT;
	}
}

// Returns the value of one of LLVM's switches, which the job may set with -mllvm.
static bool find_switch(const struct text_list *job, const char *name, bool is_on)
{
	for (size_t i = 1; i + 1 < job->len; i++) {
		const char *option = job->items[i + 1];
		struct str given, value;
		str_split(str_from(option + strspn(option, "-")), '=', &given, &value);
		if (strcmp(job->items[i], "-mllvm") == 0 && str_equal(given, str_from(name)))
			is_on = !value.len || strchr("tT1", value.data[0]);
	}
	return is_on;
}

static bool sets_staleness_limit(const struct text_list *job)
{
	FOR_EACH(word, job)
		if (strstr(*word, "-for-staleness-error"))
			return true;
	return false;
}

bool clang_command_use(struct clang_command *command, const struct text_list *job,
                       struct profile_use *out)
{
	AUTO(buffer_free) struct buffer profiles = { 0 };
	unsigned release = command->dry_run.release;

	*out = (struct profile_use){ 0 };
	if (command->launched.is_through_cc) {
		out->compiler = COMPILER_PGOKIT_CC;
		out->ignores_discriminators = command->launched.cc_ignores_discriminators;
		FOR_EACH(path, &command->launched.cc_profiles) {
			append_absolute(&profiles, *path);
			buffer_char(&profiles, '\0');
		}
	} else {
		find_profile(command, job, &profiles, out);
		out->matches_changed = release >= MATCHES_CHANGED_RELEASE &&
		                       find_switch(job, "salvage-stale-profile", true);
		out->matches_renamed = out->matches_changed && release >= MATCHES_RENAMED_RELEASE &&
		                       find_switch(job, "salvage-unused-profile", true);
		out->rejects_stale =
			release >= MATCHES_CHANGED_RELEASE && !sets_staleness_limit(job);
	}
	out->profiles =
		(struct str){ arena_text(&command->launched.arena, buffer_contents(&profiles)),
		              profiles.len };
	if (!out->profiles.data || profiles.failed)
		return false;
	find_state(command, job, out);
	return true;
}

void clang_command_free(struct clang_command *command)
{
	launched_command_free(&command->launched);
	dry_run_free(&command->dry_run);
}
