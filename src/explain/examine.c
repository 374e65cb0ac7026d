#include "explain/examine.h"

#include <errno.h>

#include "explain/build/named_profiles.h"
#include "process/signals.h"
#include "sample/symbols.h"

struct pgokit_error *examination_start(struct examination *examination)
{
	struct pgokit_error *err =
		examination->database
			? compile_commands_read(examination->database, &examination->commands)
			: NULL;

	if (err || !examination->cargo_project)
		return err;
	if (examination->is_cargo_built)
		return cargo_build_read(examination->cargo_project, &examination->cargo);
	return cargo_build_make(examination->cargo_project, examination->cargo_arguments,
	                        &examination->workspace, &examination->cargo);
}

static struct pgokit_error *survey(const struct examination *examination, struct survey start,
                                   const struct console *console, struct code *out)
{
	AUTO_FREE char *home = realpath(".", NULL);
	bool counts_probes = start.samples && (start.samples->flags & SAMPLE_PROBES);

	if (!home)
		return error_system(errno, "cannot tell the current directory");
	start.home = home;
	start.cc_takes_value = examination->cc_takes_value;
	const struct survey_request request = {
		.commands = &examination->commands,
		.cargo = &examination->cargo,
		.files = examination->files,
		.origin = { .prepare = examination->prepares_ir,
		            .level = examination->level,
		            .with_probes = counts_probes },
		.survey = start,
		.process_count = examination->process_count,
	};
	struct pgokit_error *err = survey_all(
		&request, &(struct workspace){ examination->workspace.folder, console }, out);
	if (err || out->units.len || stop_signal_came())
		return err;
	if (!examination->database)
		return error_new(ERROR_UNSUPPORTED, "%s: rustc kept no IR",
		                 examination->cargo_project);
	return error_new(
		ERROR_USAGE,
		"%s: none of the commands compiles code with clang; for gcc's own profiles, "
		"its -Wmissing-profile and -Wcoverage-mismatch say what does not apply",
		examination->database);
}

static struct pgokit_error *refuse_choice(const struct code_unit *first,
                                          const struct code_unit *second)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%.*s is compiled with ", STR_ARGS(first->path));
	describe_named_profiles(&first->use, &text);
	buffer_printf(&text, ", but %.*s with ", STR_ARGS(second->path));
	describe_named_profiles(&second->use, &text);
	return error_new(ERROR_USAGE, "%.*s; choose a profile with -p",
	                 STR_ARGS(buffer_contents(&text)));
}

struct pgokit_error *examination_find_profiles(struct examination *examination,
                                               struct text_list *out)
{
	// The survey proper gives the same warnings.
	struct console quiet = *examination->workspace.console;
	const struct code_unit *first = NULL;
	const char *checked = NULL;

	quiet.warnings = NULL;
	struct pgokit_error *err =
		survey(examination, (struct survey){ 0 }, &quiet, &examination->units);
	if (err)
		return err;
	FOR_EACH(unit, &examination->units.units) {
		if (!unit->use.profiles.len || unit->use.profiles.data == checked)
			continue;
		if (first && !names_same_profiles(&unit->use, out))
			return refuse_choice(first, unit);
		if (!first && !list_named_profiles(&unit->use, out))
			return error_no_memory();
		first = first ? first : unit;
		checked = unit->use.profiles.data;
	}
	return NULL;
}

struct pgokit_error *examination_survey(const struct examination *examination,
                                        const struct profile_set *profiles, struct code *out)
{
	const struct sample_profile *samples = profiles->samples;
	const struct survey start = {
		.counters = profiles->counters,
		.samples = samples,
		.lookup = profiles->lookup,
		.keeps_unique_suffixes = samples && sample_has_unique_suffixes(samples),
		.wants_marks = examination->wants_marks,
	};

	return survey(examination, start, examination->workspace.console, out);
}

void examination_free(struct examination *examination)
{
	compile_commands_free(&examination->commands);
	cargo_build_free(&examination->cargo);
	code_free(&examination->units);
}
