#include "optimize/build/flags.h"

#include <ctype.h>

#include "base/io/output.h"
#include "optimize/job/step.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/wrapper.h"

#define ADD_PRINTF(scratch, list, ...)                                                             \
	SCRATCH_ADD(scratch, list, scratch_printf(scratch, __VA_ARGS__))

// The name of a link, and the tool of LLVM that serves it. The system's own tools may not know this
// release's bitcode, and would then leave it out of an archive's index.
static const char *const archive_tools[][2] = {
	{ "ar", "llvm-ar" },      { "ranlib", "llvm-ranlib" },      { "nm", "llvm-nm" },
	{ "llvm-ar", "llvm-ar" }, { "llvm-ranlib", "llvm-ranlib" }, { "llvm-nm", "llvm-nm" },
};

static void add_archive_tools(struct recipe *recipe)
{
	struct job *job = recipe->job;

	for (size_t i = 0; i < ARRAY_LEN(archive_tools); i++) {
		const char *answer = JOB_ASK(
			job, NULL, recipe->compiler->paths.items[0],
			scratch_printf(job->scratch, "-print-prog-name=%s", archive_tools[i][1]));
		const char *path = answer ? scratch_replace(job->scratch, answer, "\n", "") : "";
		if (path[0] == '/')
			SCRATCH_ADD(job->scratch, &recipe->common.tools, archive_tools[i][0], path);
	}
}

// Only a trial shows whether a linker reads this release's bitcode.
static bool links_bitcode(struct recipe *recipe, const char *linker_option)
{
	static const char program[] = "int main(void) { return 0; }\n";
	struct job *job = recipe->job;
	const char *source = job_path(job, job->work, "trial.c");
	const char *output = job_path(job, job->work, "trial");
	const struct buffer text = { .data = (char *)program, .len = strlen(program) };

	error_free(output_write(source, &text));
	bool links = JOB_ASK(job, NULL, recipe->compiler->paths.items[0], "-flto=thin",
	                     linker_option, "-xc", source, "-o", output);
	error_free(folder_remove(source));
	error_free(folder_remove(output));
	return links;
}

static struct pgokit_error *add_thin_lto(struct recipe *recipe)
{
	struct job *job = recipe->job;
	struct build_flags *flags = &recipe->common.flags;
	bool needs_linker = !recipe->compiler->chooses_linker;

	if (needs_linker && links_bitcode(recipe, "-fuse-ld=lld"))
		SCRATCH_ADD(job->scratch, &flags->link, "-fuse-ld=lld");
	else if (needs_linker && !links_bitcode(recipe, "-O2"))
		return error_new(
			ERROR_UNSUPPORTED,
			"ThinLTO needs a linker that reads the bitcode of %s; install the lld "
			"of that release (Debian: lld-%u)",
			recipe->compiler->title, recipe->compiler->release);
	SCRATCH_ADD(job->scratch, &flags->compile, "-flto=thin");
	SCRATCH_ADD(job->scratch, &flags->link, "-flto=thin");
	add_archive_tools(recipe);
	return NULL;
}

// Cargo has to know, since it tells every crate whether to keep its bitcode.
static void add_cargo_lto(struct recipe *recipe, const char *profile)
{
	struct buffer name = { 0 };

	for (const char *c = profile; *c; c++)
		buffer_char(&name, *c == '-' ? '_' : (char)toupper((unsigned char)*c));
	ADD_PRINTF(recipe->job->scratch, &recipe->common.environment, "CARGO_PROFILE_%s_LTO=thin",
	           scratch_take(recipe->job->scratch, &name));
}

static struct pgokit_error *add_lto(struct recipe *recipe, const struct project *project)
{
	struct job *job = recipe->job;
	struct build_flags *flags = &recipe->common.flags;
	struct pgokit_error *err = NULL;

	if (recipe->compiler->family == FAMILY_CLANG) {
		err = add_thin_lto(recipe);
	} else if (recipe->compiler->family == FAMILY_RUSTC) {
		add_cargo_lto(recipe, project->cargo_profile);
	} else {
		SCRATCH_ADD(job->scratch, &flags->compile, "-flto=auto");
		SCRATCH_ADD(job->scratch, &flags->link, "-flto=auto");
		JOB_NOTE(job, "gcc has no ThinLTO, so its own LTO was used.");
	}
	recipe->has_lto = !err;
	if (!err || job->request->adds_lto)
		return err;
	warning(&job->warnings, "going on without LTO: %s", err->message);
	error_free(err);
	return NULL;
}

static struct pgokit_error *add_recorded_anchors(struct recipe *recipe, const char *folder)
{
	struct job *job = recipe->job;
	bool is_rust = recipe->compiler->family == FAMILY_RUSTC;
	const char *rustc =
		scratch_printf(job->scratch, "RUSTC=%s", recipe->compiler->paths.items[0]);
	const char *flags = is_rust ? JOB_ASK(job, folder, "env", rustc, job->pgokit, "record",
	                                      "--print-rustflags")
	                            : JOB_ASK(job, folder, job->pgokit, "record", "--print-cflags");

	if (!flags)
		return error_new(
			ERROR_UNSUPPORTED,
			"sample profiles need 'pgokit record --print-%s', which fails here; "
			"run it to see why",
			is_rust ? "rustflags" : "cflags");
	scratch_split(job->scratch, &recipe->common.flags.compile, flags);
	return NULL;
}

static struct pgokit_error *add_sample_flags(struct recipe *recipe, const struct project *project,
                                             enum sample_anchors anchors)
{
	struct job *job = recipe->job;
	struct build_flags *flags = &recipe->common.flags;
	const char *folder = job_path(job, job->source, project->below);

	if (recipe->compiler->family == FAMILY_RUSTC) {
		const char *help = JOB_ASK(job, folder, recipe->compiler->paths.items[0], "-Chelp");
		recipe->sample_option = help && strstr(help, "profile-sample-use")
		                                ? "-Cprofile-sample-use="
		                                : "-Zprofile-sample-use=";
		SCRATCH_ADD(job->scratch, &flags->environment, "RUSTC_BOOTSTRAP=1");
		return add_recorded_anchors(recipe, folder);
	}
	recipe->sample_option = "-fprofile-sample-use=";
	if (anchors == ANCHORS_RECORDED) {
		// The compile flags turn this on too, but under LTO the linker inlines.
		if (list_has(&flags->link, "-fuse-ld=lld"))
			SCRATCH_ADD(job->scratch, &flags->link,
			            "-Wl,-mllvm,-inline-enable-cost-benefit-analysis");
		if (recipe->has_lto)
			SCRATCH_ADD(job->scratch, &flags->link, "-fpseudo-probe-for-profiling");
		return add_recorded_anchors(recipe, folder);
	}
	SCRATCH_ADD(job->scratch, &flags->compile, "-gline-tables-only",
	            "-fdebug-info-for-profiling");
	if (anchors == ANCHORS_LINES_AND_UNIQUE_NAMES)
		SCRATCH_ADD(job->scratch, &flags->compile, "-funique-internal-linkage-names");
	return NULL;
}

struct pgokit_error *recipe_make(struct builder *builder, const struct compiler *compiler,
                                 enum method method, enum sample_anchors anchors,
                                 struct recipe *out)
{
	struct job *job = builder->job;
	struct pgokit_error *err;

	*out = (struct recipe){
		job,
		compiler,
		method,
		.has_lto = compiler->has_lto,
		.common = { .served = compiler->paths, .release = compiler->release },
	};
	if (compiler->family == FAMILY_GCC && method == METHOD_SAMPLES)
		return error_new(
			ERROR_UNSUPPORTED,
			"the project is built with %s, which cannot use LLVM's sample "
			"profiles; set CC and CXX to clang, or use gcc's counters, which is the "
			"default method",
			compiler->title);
	// The baseline has passed any -Werror. A profile changes inlining, and so what is warned
	// of.
	if (compiler->family != FAMILY_RUSTC)
		SCRATCH_ADD(job->scratch, &out->common.flags.diagnostics, "-Wno-error");
	// gcc names its counter files after the objects' paths below this folder.
	if (compiler->family == FAMILY_GCC)
		out->common.objects_option = "-fprofile-prefix-path=";
	if (job->request->adds_lto && compiler->has_lto)
		JOB_NOTE(job, "The project has LTO of its own, which was kept.");
	if ((job->request->adds_lto || job->request->tries_rounds) && !compiler->has_lto &&
	    (err = add_lto(out, &builder->project)))
		return err;
	return method == METHOD_SAMPLES ? add_sample_flags(out, &builder->project, anchors) : NULL;
}

// The lists of the result may grow without changing the recipe's.
static struct build_plan start_plan(const struct recipe *recipe)
{
	struct build_plan plan = recipe->common;
	struct text_list *const lists[] = { &plan.flags.compile, &plan.flags.link,
		                            &plan.flags.diagnostics };

	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		const struct text_list shared = *lists[i];
		*lists[i] = (struct text_list){ 0 };
		scratch_extend(recipe->job->scratch, lists[i], &shared);
	}
	return plan;
}

static void add_path_flag(const struct recipe *recipe, struct build_plan *plan, const char *option,
                          const char *path, bool is_for_linker)
{
	struct scratch *scratch = recipe->job->scratch;
	const char *flag = scratch_printf(scratch, "%s%s", option, path);

	SCRATCH_ADD(scratch, &plan->flags.compile, flag);
	if (is_for_linker && recipe->compiler->family != FAMILY_RUSTC)
		SCRATCH_ADD(scratch, &plan->flags.link, flag);
}

struct build_plan plan_for_training(const struct recipe *recipe, const char *raw)
{
	struct build_plan plan = start_plan(recipe);
	bool is_rust = recipe->compiler->family == FAMILY_RUSTC;

	if (recipe->method == METHOD_COUNTERS)
		add_path_flag(recipe, &plan,
		              is_rust ? "-Cprofile-generate=" : "-fprofile-generate=", raw, true);
	else if (!is_rust)
		SCRATCH_ADD(recipe->job->scratch, &plan.flags.link, "-Wl,--build-id");
	return plan;
}

struct build_plan plan_for_use(const struct recipe *recipe, const char *profile)
{
	struct scratch *scratch = recipe->job->scratch;
	const struct compiler *compiler = recipe->compiler;
	struct build_plan plan = start_plan(recipe);
	const char *option = recipe->method == METHOD_SAMPLES   ? recipe->sample_option
	                     : compiler->family == FAMILY_RUSTC ? "-Cprofile-use="
	                                                        : "-fprofile-use=";

	plan.may_be_result = true;
	add_path_flag(recipe, &plan, option, profile, recipe->has_lto);
	if (compiler->family == FAMILY_GCC) {
		// Threads race on the counters, and gcc otherwise refuses counts that do not add
		// up. Files that training did not reach have no counters.
		SCRATCH_ADD(scratch, &plan.flags.compile, "-fprofile-correction",
		            "-Wno-missing-profile");
		// The check counts these warnings.
		SCRATCH_ADD(scratch, &plan.flags.diagnostics, MISSING_PROFILE_WARNING,
		            "-Wno-error=missing-profile", "-Wno-error=coverage-mismatch",
		            "-fdiagnostics-color=never", "-fdiagnostics-show-option");
	} else if (compiler->family == FAMILY_CLANG && compiler->has_fatal_warnings) {
		// Clang warns of each main() but the one that was trained.
		SCRATCH_ADD(scratch, &plan.flags.compile, "-Wno-error=backend-plugin");
	}
	return plan;
}

struct build_plan plan_for_context_training(const struct recipe *recipe, const char *profile,
                                            const char *raw)
{
	struct build_plan plan = plan_for_use(recipe, profile);

	plan.may_be_result = false;
	add_path_flag(recipe, &plan, "-fcs-profile-generate=", raw, true);
	return plan;
}

void plan_keep_relocations(const struct recipe *recipe, struct build_plan *plan)
{
	struct scratch *scratch = recipe->job->scratch;

	if (recipe->compiler->family == FAMILY_RUSTC)
		SCRATCH_ADD(scratch, &plan->flags.compile, "-Cstrip=none",
		            "-Clink-arg=-Wl,--emit-relocs");
	else
		SCRATCH_ADD(scratch, &plan->flags.link, "-Wl,--emit-relocs");
	// BOLT splits functions by itself, and cannot follow gcc's split.
	if (recipe->compiler->family == FAMILY_GCC)
		SCRATCH_ADD(scratch, &plan->flags.compile, "-fno-reorder-blocks-and-partition");
}
