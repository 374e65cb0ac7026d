#include "cli/apply/survey_compilation.h"

#include <errno.h>
#include <unistd.h>

#include "cli/apply/plan.h"
#include "cli/apply/process.h"
#include "cli/apply/step.h"
#include "cli/common/response_file.h"

enum wish {
	WISH_NOTHING,
	WISH_COUNTERS,
	WISH_SAMPLES,
};

// The driver's options that are left out, with or without a value: the command's own profile need
// not exist, and the others would write files.
static const struct {
	const char *name;
	enum wish wish;
} unwanted_options[] = {
	{ "-fprofile-use", WISH_COUNTERS },
	{ "-fprofile-instr-use", WISH_COUNTERS },
	{ "-fprofile-sample-use", WISH_SAMPLES },
	{ "-fauto-profile", WISH_SAMPLES },
	{ "-fprofile-generate", WISH_NOTHING },
	{ "-fprofile-instr-generate", WISH_NOTHING },
	{ "-fcs-profile-generate", WISH_NOTHING },
	{ "-fprofile-generate-cold-function-coverage", WISH_NOTHING },
	{ "-fprofile-continuous", WISH_NOTHING },
	{ "-ftemporal-profile", WISH_NOTHING },
	{ "-fmemory-profile-use", WISH_NOTHING },
	{ "-fcoverage-mapping", WISH_NOTHING },
	{ "-fcoverage-mcdc", WISH_NOTHING },
	{ "--coverage", WISH_NOTHING },
	{ "-ftest-coverage", WISH_NOTHING },
	{ "-fprofile-arcs", WISH_NOTHING },
	{ "-save-temps", WISH_NOTHING },
	{ "--save-temps", WISH_NOTHING },
	{ "-save-stats", WISH_NOTHING },
	{ "-ftime-trace", WISH_NOTHING },
	{ "-fstack-usage", WISH_NOTHING },
	{ "-gsplit-dwarf", WISH_NOTHING },
	{ "-fthin-link-bitcode", WISH_NOTHING },
	{ "-fmodule-output", WISH_NOTHING },
};

static const char *const side_outputs[] = { "-dependency-file", "-serialize-diagnostic-file",
	                                    "-opt-record-file", "-header-include-file" };

// They would hide where the source is.
static const char *const path_rewrites[] = { "-fdebug-prefix-map=", "-fdebug-compilation-dir=" };

static bool is_unwanted(const char *word, enum wish *wish)
{
	struct str name, value;

	str_split(str_from(word), '=', &name, &value);
	for (size_t i = 0; i < ARRAY_LEN(unwanted_options); i++) {
		if (!str_equal(name, str_from(unwanted_options[i].name)))
			continue;
		if (unwanted_options[i].wish)
			*wish = unwanted_options[i].wish;
		return true;
	}
	return false;
}

static struct pgokit_error *make_plan(const struct compile_command *command, const char *folder,
                                      enum wish *wish, struct plan *out)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err;
	size_t kept = 0;

	FOR_EACH(word, &command->words)
		if ((err = response_file_expand(*word, &arena, &words)))
			return err;
	FOR_EACH(word, &words)
		if (!is_unwanted(*word, wish))
			words.items[kept++] = *word;
	words.len = kept;
	return kept ? plan_make(&words, folder, out)
	            : error_new(ERROR_INVALID, "no compiler is named");
}

static bool choose_stage(const struct survey *survey, struct survey_origin *origin,
                         struct text_list *step)
{
	bool is_ours = origin->unit.release == IR_LLVM_RELEASE;

	if (survey->samples) {
		// Checksums of probes, like the hashes below, depend on the release.
		origin->prepare = is_ours || !origin->with_probes;
		// It makes the front end keep locations, as probes do; the passes could not read
		// it.
		if (origin->prepare && !STEP_APPEND(step, "-fprofile-sample-use=/dev/null"))
			return false;
	} else if (!(survey->counters->origin.flags & INSTR_IR)) {
		return STEP_APPEND(step, "-fprofile-instrument=clang", "-disable-llvm-passes");
	} else {
		// We can stop early only where we know the passes that come before the counters.
		origin->prepare = is_ours && !step_find(step, "-mllvm") &&
		                  !step_find(step, "-fpass-plugin=") && !origin->with_probes;
		if (!origin->prepare)
			return STEP_APPEND(step, "-fprofile-instrument=llvm");
	}
	return !origin->prepare || STEP_APPEND(step, "-disable-llvm-passes", "-emit-llvm-uselists");
}

// A precompiled header may be missing or stale, so its source beside it is read instead.
static bool undo_precompiling(struct arena *arena, struct text_list *step)
{
	size_t index = step_find(step, "-include-pch");
	struct str source, suffix;

	if (!index || index + 1 == step->len ||
	    !str_split_last(str_from(step->items[index + 1]), '.', &source, &suffix))
		return true;
	char *header = arena_zeroed(arena, source.len + 1, 1);
	if (!header)
		return false;
	memcpy(header, source.data, source.len);
	if (step_find(step, header)) { // CMake names both.
		step_drop(step, "-include-pch", 1);
	} else if (access(header, R_OK) == 0) {
		step->items[index] = "-include";
		step->items[index + 1] = header;
	}
	return true;
}

static bool make_step(struct survey *survey, const struct text_list *original, const char *output,
                      struct survey_origin *origin, struct text_list *out)
{
	if (!step_append(out, original->items, original->len) ||
	    !undo_precompiling(&survey->arena, out))
		return false;
	out->items[step_action(out)] = "-emit-llvm-bc";
	for (size_t i = 0; i < ARRAY_LEN(side_outputs); i++)
		step_drop(out, side_outputs[i], 1);
	for (size_t i = 0; i < ARRAY_LEN(path_rewrites); i++)
		step_drop(out, path_rewrites[i], 0);
	// With samples, the kind of debug information decides what matches.
	if (survey->counters && !STEP_APPEND(out, "-debug-info-kind=line-tables-only"))
		return false;
	return choose_stage(survey, origin, out) && STEP_APPEND(out, "-w", "-o", output);
}

static struct pgokit_error *compiler_failure(const struct buffer *messages)
{
	return error_new(ERROR_INVALID, "it does not compile:\n%.*s",
	                 STR_ARGS(buffer_contents(messages)));
}

static struct pgokit_error *survey_step(struct survey *survey, const struct text_list *original,
                                        struct survey_origin origin, const char *folder,
                                        const struct warnings *warnings)
{
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	AUTO(buffer_free) struct buffer bitcode = { 0 };
	AUTO(buffer_free) struct buffer messages = { 0 };
	AUTO_FREE struct text_list step = { 0 };
	struct pgokit_error *err;
	int status;

	origin.unit.path = str_from(step_input(original));
	origin.level = step_level(original);
	if (step_find(original, "-fprofile-remapping-file="))
		warning(warnings, "-fprofile-remapping-file is not followed, so the functions that "
		                  "it renames count as gone");
	origin.with_probes = step_find(original, "-fpseudo-probe-for-profiling") != 0;
	buffer_printf(&bitcode, "%s/module.bc%c", folder, '\0');
	if (bitcode.failed || !make_step(survey, original, bitcode.data, &origin, &step))
		return error_no_memory();
	if ((err = process_ask(&step, folder, &messages, &status)))
		return err;
	if (status != 0)
		return compiler_failure(&messages);
	if ((err = ir_module_load(&ir, bitcode.data, warnings)))
		return err;
	ir.path = step_input(original);
	return survey->counters ? survey_counters(survey, &ir, origin)
	                        : survey_samples(survey, &ir, origin);
}

// Its assembler need not be installed.
static bool is_assembly(const char *file)
{
	const char *suffix = strrchr(file, '.');

	return suffix && (strcasecmp(suffix, ".s") == 0 || strcasecmp(suffix, ".asm") == 0);
}

struct pgokit_error *survey_compilation(struct survey *survey,
                                        const struct compile_command *command, const char *folder,
                                        const struct warnings *warnings)
{
	AUTO(plan_free) struct plan plan = { 0 };
	struct survey_origin origin = { 0 };
	enum wish wish = WISH_NOTHING;
	struct pgokit_error *err;

	if (is_assembly(command->file))
		return NULL;
	if (chdir(command->directory) != 0)
		return error_system(errno, "%s: cannot enter %s", command->file,
		                    command->directory);
	if ((err = make_plan(command, folder, &wish, &plan)))
		return error_prefix(err, "%s: ", command->file);
	if (!plan.release) {
		warning(warnings, "%s is not clang, so the files that it compiles are left out",
		        command->words.items[0]);
		return NULL;
	}
	// Before LLVM 17, a dry run succeeds even if the driver finds an error.
	if (plan.status != 0 || !plan.steps.len)
		err = compiler_failure(&plan.messages);
	origin.unit.release = plan.release;
	if (wish == (survey->counters ? WISH_SAMPLES : WISH_COUNTERS))
		origin.unit.refusal =
			survey->counters ? REFUSAL_WANTS_SAMPLES : REFUSAL_WANTS_COUNTERS;
	FOR_EACH(step, &plan.steps)
		if (!err && is_compilation(step))
			err = survey_step(survey, step, origin, folder, warnings);
	return error_prefix(err, "%s: ", command->file);
}
