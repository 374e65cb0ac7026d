#include "optimize/summary.h"

#include "optimize/stages/database.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/invocation.h"
#include "optimize/wrapper/wrapper.h"

enum {
	SCHEMA_VERSION = 1
};

// What the user adds to their own release build.
struct release_flags {
	struct text_list compile, link, environment;
};

static struct release_flags find_release_flags(struct builder *builder, const struct recipe *recipe,
                                               const struct result *result)
{
	struct job *job = builder->job;
	const struct build_plan plan = plan_for_use(recipe, result->profile_path);
	struct release_flags flags = { .link = plan.flags.link };

	if (recipe->compiler->was_given_level)
		SCRATCH_ADD(job->scratch, &flags.compile, RELEASE_LEVEL);
	scratch_extend(job->scratch, &flags.compile, &plan.flags.compile);
	if (plan.objects_option)
		SCRATCH_ADD(job->scratch, &flags.compile,
		            scratch_printf(job->scratch, "%s%s", plan.objects_option,
		                           system_usual_objects_folder(job, &builder->project)));
	scratch_extend(job->scratch, &flags.environment, &plan.environment);
	scratch_extend(job->scratch, &flags.environment, &plan.flags.environment);
	return flags;
}

// gcc takes no prefix off the name of a counter file if the object has an absolute path.
static void note_absolute_objects(struct job *job, const struct build *build)
{
	size_t count = 0;

	FOR_EACH(note, &build->notes) {
		struct invocation invocation;
		struct pgokit_error *err =
			invocation_parse(job->scratch, &note->words, note->folder, &invocation);
		if (!err && invocation.output && invocation.output[0] == '/')
			count += invocation.source_count;
		error_free(err);
	}
	if (count)
		JOB_NOTE(job,
		         "The build gives gcc full paths for the output of %zu of the sources, so "
		         "your own build will not find their counters.",
		         count);
}

// Cargo derives symbols from the full path of a package outside the workspace, and from those of
// the packages that a crate uses.
static void note_moved_packages(struct job *job, const struct build *build)
{
	FOR_EACH(note, &build->notes)
		FOR_EACH(word, &note->words)
			if (note->kind == NOTE_CRATE && text_ends_with(*word, ".rs") &&
			    path_below(job->work, *word)) {
				JOB_NOTE(job, "The build writes among its sources, as it does "
				              "without an up-to-date Cargo.lock, so it ran in a "
				              "copy. Its packages outside the workspace have other "
				              "symbols there, and your own build gets no counts "
				              "until 'pgokit explain --repair' renames them.");
				return;
			}
}

// Static functions are found by the path of their source, as the compiler is given it.
static void note_limits_of_flags(struct builder *builder, const struct recipe *recipe,
                                 const struct result *result)
{
	struct job *job = builder->job;
	enum build_system system = builder->project.system;
	bool is_gcc = recipe->compiler->family == FAMILY_GCC;
	size_t moved = database_count_sources(job, &result->build, job->work);

	// Sample profiles take the path after -ffile-prefix-map, which only a build folder lacks.
	if (recipe->method == METHOD_SAMPLES)
		moved = system == SYSTEM_CMAKE
		                ? database_count_sources(job, &result->build, build_alias(job))
		                : 0;
	if (moved)
		JOB_NOTE(job,
		         "Your own build has other paths for %zu of the sources, so their static "
		         "functions get no counts there%s.",
		         moved, is_gcc ? "" : " until 'pgokit explain --repair' renames them");
	if (is_gcc)
		note_absolute_objects(job, &result->build);
	note_moved_packages(job, &result->build);
	if (result->is_timed && recipe->has_lto && !recipe->compiler->has_lto)
		JOB_NOTE(job, "The speed-up includes that of LTO, which the baseline lacks.");
	if (system == SYSTEM_MESON)
		JOB_NOTE(job,
		         "Keep your own build folder directly inside the source folder, or static "
		         "functions get no counts there.");
	if (is_gcc && (system == SYSTEM_CMAKE || system == SYSTEM_MESON))
		JOB_NOTE(job,
		         "In your own build, -fprofile-prefix-path must name the build folder.");
	for (size_t i = 0; i < result->round_count; i++)
		if (result->rounds[i].is_kept && strcmp(result->rounds[i].name, "bolt") == 0)
			JOB_NOTE(job, "The flags do not give BOLT's gain; its commands are in %s.",
			         job_shown(job, job_path(job, job->out,
			                                 LOGS_FOLDER "/bolt-rewrite.log")));
}

static void write_label(const char *label, struct buffer *out)
{
	buffer_printf(out, "%-13s", label);
}

static void write_lines(const char *label, const struct text_list *lines, struct buffer *out)
{
	FOR_EACH(line, lines) {
		write_label(label, out);
		buffer_printf(out, "%s\n", *line);
	}
}

static void write_words(const char *label, const struct text_list *words, struct buffer *out)
{
	if (!words->len)
		return;
	write_label(label, out);
	list_quote(words, out);
	buffer_char(out, '\n');
}

static void write_round(const struct round *round, struct buffer *out)
{
	write_label(round->is_kept ? "Kept:" : "Left out:", out);
	buffer_printf(out, "%s: ", round->title);
	if (round->is_timed) {
		buffer_text(out, "further speed-up ");
		race_describe(&round->race, out);
	} else {
		buffer_text(out, round->reason);
	}
	buffer_char(out, '\n');
}

static void write_text(struct job *job, const struct recipe *recipe, const struct result *result,
                       const struct release_flags *flags, struct buffer *out)
{
	write_lines("Note:", &job->notes, out);
	write_lines("Not checked:", &job->unchecked, out);
	for (size_t i = 0; i < result->round_count; i++)
		write_round(&result->rounds[i], out);
	write_label("Programs:", out);
	buffer_printf(out, "%s, built with %s\n", job_shown(job, result->programs_path),
	              recipe->compiler->title);
	write_label("Profile:", out);
	buffer_printf(out, "%s\n", job_shown(job, result->profile_path));
	write_label("Report:", out);
	buffer_printf(out, "%s\n",
	              job_shown(job, result->page_path ? result->page_path : result->json_path));
	write_label("Speed-up:", out);
	if (result->is_timed)
		race_describe(&result->race, out);
	else
		buffer_text(out, "not measured; add --bench=COMMAND");
	buffer_char(out, '\n');
	write_label("Applied:", out);
	if (result->explanation.is_known)
		buffer_printf(out, "%.1f%% of the profile\n", result->explanation.percent);
	else
		buffer_text(out, "not checked\n");
	write_words("Flags:", &flags->compile, out);
	write_words("Link flags:", &flags->link, out);
	write_words("Environment:", &flags->environment, out);
}

static void write_json_text(struct json_writer *json, const char *key, const char *text)
{
	if (text)
		json_string(json, key, str_from(text));
	else
		json_null(json, key);
}

static void write_json_list(struct json_writer *json, const char *key, const struct text_list *list)
{
	json_begin(json, key, '[');
	FOR_EACH(item, list)
		write_json_text(json, NULL, *item);
	json_end(json, ']');
}

static void write_json_race(struct json_writer *json, bool is_timed, const struct race_result *race)
{
	if (is_timed)
		race_write_json(race, json);
	else
		json_null(json, "speedup");
}

static void write_json_rounds(const struct result *result, struct json_writer *json)
{
	json_begin(json, "rounds", '[');
	for (size_t i = 0; i < result->round_count; i++) {
		const struct round *round = &result->rounds[i];
		json_begin(json, NULL, '{');
		write_json_text(json, "name", round->name);
		json_bool(json, "kept", round->is_kept);
		write_json_text(json, "reason", round->reason);
		write_json_race(json, round->is_timed, &round->race);
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void write_json_stages(const struct job *job, struct json_writer *json)
{
	static const char *const kinds[] = {
		[STEP_BUILD] = "build",
		[STEP_TRAINING] = "training",
		[STEP_TIMING] = "timing",
		[STEP_OTHER] = "other",
	};

	json_begin(json, "stages", '[');
	FOR_EACH(step, &job->steps) {
		json_begin(json, NULL, '{');
		write_json_text(json, "name", step->name);
		write_json_text(json, "kind", kinds[step->kind]);
		buffer_printf(json_value(json, "seconds"), "%.3f", step->seconds);
		json_bool(json, "reused", step->is_reused);
		json_end(json, '}');
	}
	json_end(json, ']');
	buffer_printf(json_value(json, "total_seconds"), "%.3f", clock_seconds() - job->started);
}

static void write_json(const struct builder *builder, const struct recipe *recipe,
                       const struct result *result, const struct release_flags *flags,
                       struct buffer *out)
{
	const struct job *job = builder->job;
	struct json_writer json = { .out = out, .multiline_levels = 2 };

	json_begin(&json, NULL, '{');
	json_number(&json, "version", SCHEMA_VERSION);
	write_json_race(&json, result->is_timed, &result->race);
	if (result->explanation.is_known)
		buffer_printf(json_value(&json, "percent"), "%.1f", result->explanation.percent);
	else
		json_null(&json, "percent");
	write_json_list(&json, "flags", &flags->compile);
	write_json_list(&json, "link_flags", &flags->link);
	write_json_list(&json, "environment", &flags->environment);
	write_json_text(&json, "programs", result->programs_path);
	write_json_text(&json, "profile", result->profile_path);
	write_json_text(&json, "report", result->page_path);
	write_json_text(&json, "build_system", system_traits[builder->project.system].name);
	write_json_text(&json, "compiler", recipe->compiler->title);
	write_json_text(&json, "method", recipe->method == METHOD_SAMPLES ? "samples" : "counters");
	write_json_list(&json, "problems", &result->explanation.problems);
	write_json_list(&json, "warnings", &job->warned);
	write_json_list(&json, "unchecked", &job->unchecked);
	write_json_list(&json, "notes", &job->notes);
	write_json_rounds(result, &json);
	write_json_stages(job, &json);
	json_end(&json, '}');
	buffer_char(out, '\n');
}

void summary_write(struct builder *builder, const struct recipe *recipe,
                   const struct result *result, struct buffer *text, struct buffer *json)
{
	const struct release_flags flags = find_release_flags(builder, recipe, result);

	note_limits_of_flags(builder, recipe, result);
	write_text(builder->job, recipe, result, &flags, text);
	write_json(builder, recipe, result, &flags, json);
}
