#include "cli/apply/compilation.h"

#include <stdio.h>
#include <sys/stat.h>

#include "cli/apply/job.h"
#include "cli/apply/optimization_record.h"
#include "cli/apply/plan.h"
#include "cli/apply/process.h"
#include "cli/apply/step.h"
#include "cli/common/messages.h"

#define WARNING_GROUP "backend-plugin"

static const struct {
	const char *word, *driver_flag;
} rival_flags[] = {
	{ "-fprofile-instrument=llvm", "-fprofile-generate" },
	{ "-fprofile-instrument=clang", "-fprofile-instr-generate" },
	{ "-fprofile-instrument-use-path=", "-fprofile-use" },
	{ "-fprofile-sample-use=", "-fprofile-sample-use" },
};

static bool front_end_step(const struct text_list *step, const struct profiles *profiles,
                           const char *output, struct text_list *out)
{
	if (!step_append(out, step->items, step->len))
		return false;
	out->items[step_action(step)] = "-emit-llvm-bc";
	// Any sample profile makes the front end keep locations, even without -g.
	if (profiles->samples &&
	    !STEP_APPEND(out, "-fprofile-sample-use=/dev/null", "-fdebug-info-for-profiling"))
		return false;
	// The order of uses sways the early passes, and through them the control flow hashes.
	return STEP_APPEND(out, "-disable-llvm-passes", "-emit-llvm-uselists", "-o", output);
}

// It reads standard input, since the sanitizers would put a file's name into the program.
static bool back_end_step(const struct text_list *step, const struct profiles *profiles,
                          struct text_list *out)
{
	if (!step_append(out, step->items, step->len))
		return false;
	step_drop(out, "-x", 2);
	step_drop(out, "-serialize-diagnostic-file", 1);
	step_drop(out, "-v", 0);
	if (profiles->samples) { // Discriminators and probes must not be numbered twice.
		step_drop(out, "-fdebug-info-for-profiling", 0);
		step_drop(out, "-fpseudo-probe-for-profiling", 0);
	}
	// clang turns this on whenever it has a profile of its own.
	if ((profiles->counters || profiles->samples) && !step_find(step, "-inline-deferral=") &&
	    !STEP_APPEND(out, "-mllvm", "-inline-deferral"))
		return false;
	// The only text that it could point into and quote is the bitcode.
	return STEP_APPEND(out, "-fno-show-source-location", "-fno-caret-diagnostics",
	                   "-Wno-unknown-warning-option", "-x", "ir", "-");
}

const struct warnings *compilation_warnings(const struct text_list *step)
{
	size_t off = step_find(step, "-Wno-" WARNING_GROUP);
	bool is_off = off > step_find(step, "-W" WARNING_GROUP) &&
	              off > step_find(step, "-Werror=" WARNING_GROUP);

	return is_off || step_find(step, "-w") ? NULL : &printed_warnings;
}

struct work {
	struct apply_job job;
	const struct profiles *profiles;
	bool is_strict; // a warning fails the compilation
};

static void report_as_error(void *failed, const char *message)
{
	*(bool *)failed = true;
	print_error(error_new(ERROR_INVALID, "%s [-Werror=" WARNING_GROUP "]", message));
}

static int apply_in_child(void *context)
{
	const struct work *work = context;
	struct apply_job job = work->job;
	bool failed = false;
	const struct warnings as_errors = { report_as_error, &failed };

	if (work->is_strict && job.warnings)
		job.warnings = &as_errors;
	int status = print_error(apply_job_run(&job, work->profiles));
	return failed ? 1 : status;
}

static struct pgokit_error *apply(const struct text_list *step, const struct profiles *profiles,
                                  const char *bitcode, const char *remarks, int *status)
{
	bool has_counts = profiles->counters || profiles->samples;
	enum ir_level level = step_level(step);
	const struct apply_job job = {
		.input = bitcode,
		.output = bitcode,
		.prepare = has_counts,
		.level = level,
		.with_probes = step_find(step, "-fpseudo-probe-for-profiling") != 0,
		.promote = has_counts && level != IR_O0,
		.remarks = remarks,
		.source = step_input(step),
		.warnings = compilation_warnings(step),
	};
	bool is_strict = step_find(step, "-Werror=" WARNING_GROUP) >
	                 step_find(step, "-Wno-error=" WARNING_GROUP);

	return process_fork("pgokit apply", apply_in_child,
	                    &(struct work){ job, profiles, is_strict }, status);
}

// Errors in bitcode have no place, but the source usually has the same ones without a profile.
// Leaves `errors` empty if it has not, or cannot be read again.
static struct pgokit_error *find_errors_in_source(const struct text_list *step, const char *folder,
                                                  struct buffer *errors, int *status)
{
	AUTO_FREE struct text_list plain = { 0 };
	const char *source = step_input(step);
	struct stat file;

	if (strcmp(source, "-") == 0 || stat(source, &file) != 0 || !S_ISREG(file.st_mode))
		return NULL;
	// The front end has given its warnings already, but -w would also undo -Werror.
	if (!step_append(&plain, step->items, step->len) ||
	    (!step_find(step, "-Werror") && !step_find(step, "-Werror=") &&
	     !STEP_APPEND(&plain, "-w")))
		return error_no_memory();
	step_drop(&plain, "-v", 0);
	struct pgokit_error *err = process_ask(&plain, folder, errors, status);
	if (*status != 1)
		errors->len = 0;
	return err;
}

static struct pgokit_error *generate_code(const struct text_list *step, struct text_list *back_end,
                                          const char *bitcode, const char *folder, int *status)
{
	AUTO(buffer_free) struct buffer messages = { 0 };
	AUTO(buffer_free) struct buffer placed = { 0 };
	struct pgokit_error *err = process_feed(back_end, bitcode, folder, &messages, status);
	int plain_status = 1;

	if (err ||
	    (*status == 1 && (err = find_errors_in_source(step, folder, &placed, &plain_status))))
		return err;
	// The source's pragmas, which silence warnings, are not in the bitcode.
	if (plain_status == 0) {
		step_drop(back_end, "-Werror", 0);
		step_drop(back_end, "-Werror=", 0);
		messages.len = 0;
		if ((err = process_feed(back_end, bitcode, folder, &messages, status)))
			return err;
	}
	struct str text = buffer_contents(placed.len ? &placed : &messages);
	fwrite(text.data, 1, text.len, stderr);
	if (*status == 1 && !placed.len)
		print_error(error_new(ERROR_SYSTEM, "%s: clang could not generate code",
		                      step_input(step)));
	return NULL;
}

struct pgokit_error *compile_with_profiles(const struct text_list *step,
                                           const struct profiles *profiles, const char *folder,
                                           int *status)
{
	AUTO_FREE struct text_list front_end = { 0 };
	AUTO_FREE struct text_list back_end = { 0 };
	AUTO(buffer_free) struct buffer bitcode = { 0 };
	AUTO(buffer_free) struct buffer remarks = { 0 };
	const char *record = profiles->samples ? optimization_record_path(step) : NULL;
	struct pgokit_error *err;

	for (size_t i = 0; i < ARRAY_LEN(rival_flags); i++)
		if ((profiles->counters || profiles->samples) &&
		    step_find(step, rival_flags[i].word))
			return error_new(ERROR_USAGE,
			                 "'pgokit cc' applies the profile itself; leave out %s",
			                 rival_flags[i].driver_flag);
	if ((profiles->counters || profiles->samples) &&
	    step_find(step, "-fprofile-remapping-file="))
		return error_new(
			ERROR_USAGE,
			"'pgokit cc' does not remap names; leave out -fprofile-remapping-file, "
			"and rename them with 'pgokit merge --remapping-file'");
	buffer_printf(&bitcode, "%s/module.bc%c", folder, '\0');
	if (record)
		buffer_printf(&remarks, "%s/remarks.yaml%c", folder, '\0');
	if (bitcode.failed || remarks.failed ||
	    !front_end_step(step, profiles, bitcode.data, &front_end) ||
	    !back_end_step(step, profiles, &back_end))
		return error_no_memory();

	if ((err = process_run(&front_end, status)) || *status != 0)
		return err;
	if ((err = apply(step, profiles, bitcode.data, remarks.data, status)) || *status != 0)
		return err;
	if ((err = generate_code(step, &back_end, bitcode.data, folder, status)) || *status != 0)
		return err;
	return record ? optimization_record_prepend(record, remarks.data) : NULL;
}
