#include "optimize/build/build.h"

#include <errno.h>
#include <unistd.h>

#include "base/io/path.h"
#include "optimize/build/advice.h"
#include "optimize/build/changes.h"
#include "optimize/build/programs.h"
#include "optimize/build/shims.h"
#include "optimize/job/step.h"
#include "optimize/tree/copy.h"
#include "optimize/tree/files.h"
#include "optimize/tree/neighbours.h"
#include "optimize/wrapper/invocation.h"
#include "process/signals.h"

#define ALIAS "current"
#define SHARED_MIRROR "source"
#define OWN_MIRROR "tree"

// The detail in the baseline's stamp says why the later builds cannot read the user's own files.
enum {
	WRITES_AMONG_SOURCES = 1,
	FINDS_COPIES = 2,
};

const char *build_alias(struct job *job)
{
	return job_path(job, job->work, ALIAS);
}

struct pgokit_error *build_select(struct job *job, const struct build *build)
{
	return link_replace(path_name(build->place.folder), build_alias(job));
}

static const char *place_in_mirror(struct job *job, const char *mirror)
{
	const char *place = job->scratch->failed ? NULL
	                                         : tree_place_in_mirror(&job->scratch->arena,
	                                                                job->source, mirror);

	job->scratch->failed = !place;
	return place ? place : "";
}

const char *build_mirrored_folder(struct job *job)
{
	size_t below = strlen(place_in_mirror(job, job->work)) - strlen(job->work);
	size_t len = strlen(job->source);

	return below < len ? scratch_text(job->scratch, (struct str){ job->source, len - below })
	                   : "/";
}

// Cargo tells packages apart by their paths, so its builds share one copy. Any other build may put
// its programs and libraries among the sources.
static bool shares_copy(const struct builder *builder)
{
	return builder->project.system == SYSTEM_CARGO;
}

// CMake gives the compiler absolute paths, which become a part of static functions' names. So the
// profile suits the user's own build only if ours compiles the user's own files.
static bool reads_originals(const struct builder *builder)
{
	return system_traits[builder->project.system].builds_apart && !builder->needs_copy;
}

const char *build_shared_sources(const struct builder *builder)
{
	if (reads_originals(builder))
		return builder->job->source;
	return shares_copy(builder) ? builder->baseline.place.sources : NULL;
}

static void locate(struct builder *builder, const char *folder, struct build *out)
{
	struct job *job = builder->job;

	*out = (struct build){ .place = { folder, job->source } };
	if (out == &builder->baseline || !reads_originals(builder)) {
		out->mirror = shares_copy(builder) ? job_path(job, job->work, SHARED_MIRROR)
		                                   : job_path(job, folder, OWN_MIRROR);
		out->place.sources = place_in_mirror(job, out->mirror);
	}
	out->objects = system_objects_folder(job, &builder->project, out->place);
}

static bool has_own_copy(const struct build *build)
{
	return build->mirror && path_below(build->place.folder, build->mirror);
}

static const char *path_in(struct job *job, const struct build *build, const char *name)
{
	return job_path(job, build->place.folder, name);
}

struct text_list build_prefix_maps(struct job *job, const struct build *build)
{
	const char *original = build_mirrored_folder(job);
	const char *slash = text_ends_with(original, "/") ? "" : "/";
	struct text_list flags = { 0 }, mirrors = { 0 };

	// The option cannot tell an "=" in a path from its own.
	if (!build->mirror || strchr(build->mirror, '=') || strchr(job->source, '='))
		return flags;
	SCRATCH_ADD(job->scratch, &mirrors, build->mirror);
	if (has_own_copy(build))
		SCRATCH_ADD(job->scratch, &mirrors,
		            job_path(job, build_alias(job), path_name(build->mirror)));
	FOR_EACH(mirror, &mirrors)
		SCRATCH_ADD(job->scratch, &flags,
		            scratch_printf(job->scratch, "-ffile-prefix-map=%s/=%s%s", *mirror,
		                           original, slash));
	return flags;
}

// A makefile that sets CFLAGS hides the user's, as it does the user's CC.
static void keep_user_flags(struct scratch *scratch, struct wrapper_settings *settings)
{
	scratch_split(scratch, &settings->user_c, getenv("CPPFLAGS"));
	scratch_extend(scratch, &settings->user_cxx, &settings->user_c);
	scratch_split(scratch, &settings->user_c, getenv("CFLAGS"));
	scratch_split(scratch, &settings->user_cxx, getenv("CXXFLAGS"));
	scratch_split(scratch, &settings->user_link, getenv("LDFLAGS"));
}

static struct wrapper_settings make_settings(struct builder *builder, const struct build_plan *plan,
                                             const struct build *build)
{
	struct job *job = builder->job;
	struct wrapper_settings settings = {
		.shims = builder->project.shims,
		.served = plan->served,
		.flags = plan->flags,
		.prefix_maps = build_prefix_maps(job, build),
		.notes_inputs = build == &builder->baseline &&
		                !system_traits[builder->project.system].tracks_headers,
		.source = job->source,
		.mirror = build->mirror ? build->mirror : build->place.folder,
		.work = job->work,
		.alias = build == &builder->baseline ? "" : build_alias(job),
	};

	if (plan->objects_option) {
		settings.flags.compile = (struct text_list){ 0 };
		scratch_extend(job->scratch, &settings.flags.compile, &plan->flags.compile);
		SCRATCH_ADD(
			job->scratch, &settings.flags.compile,
			scratch_printf(job->scratch, "%s%s", plan->objects_option, build->objects));
	}
	if (builder->project.system == SYSTEM_MAKE)
		keep_user_flags(job->scratch, &settings);
	return settings;
}

static struct pgokit_error *run_command(struct builder *builder, const struct build_plan *plan,
                                        const struct build *build, struct build_command command,
                                        const struct text_list *environment)
{
	struct job *job = builder->job;
	struct step_options options = { .folder = command.folder,
		                        .environment = command.environment };
	int status;

	if (!command.words.len)
		return NULL;
	if (build != &builder->baseline)
		options.expected_files = notes_count_compiled(builder->baseline.place.folder);
	options.build_folder = build->place.folder;
	scratch_extend(job->scratch, &options.environment, environment);
	// A makefile may take $(PWD) for its own folder. Tools that the build runs must not add to
	// the user's raw profiles, nor git refresh the user's index.
	SCRATCH_ADD(job->scratch, &options.environment, "LLVM_PROFILE_FILE", "GCOV_PREFIX",
	            "GIT_OPTIONAL_LOCKS=0", scratch_printf(job->scratch, "PWD=%s", command.folder));
	struct pgokit_error *err = step_run(job, &command.words, &options, &status);
	if (err || !status)
		return err;
	return step_failure(
		job,
		scratch_printf(job->scratch, "its command %s", step_describe_status(job, status)),
		advise_on_build(job, step_read_log(job), plan->release));
}

// Configure scripts get the plain compiler, so that every build comes to the same conclusions.
static struct pgokit_error *run_commands(struct builder *builder, const struct build_plan *plan,
                                         const struct build *build, bool configures,
                                         bool *is_configured)
{
	struct job *job = builder->job;
	const char *folder = build->place.folder;
	const struct build_commands commands =
		system_commands(job, &builder->project, build->place);
	struct wrapper_settings settings = make_settings(builder, plan, build);
	struct text_list environment = { 0 };
	struct pgokit_error *err;

	shims_environment(job, &builder->project, folder, &environment, &settings.restored);
	scratch_extend(job->scratch, &environment, &plan->environment);
	if ((err = folder_create_all(path_in(job, build, NOTES_FOLDER))) ||
	    (err = shims_install(job, &builder->project, folder, &plan->tools)) ||
	    (err = build_select(job, build)) ||
	    (err = wrapper_settings_write(job->scratch, folder, &settings)))
		return err;
	for (size_t i = 0; configures && i < MAX_CONFIGURE_COMMANDS; i++)
		if ((err = run_command(builder, plan, build, commands.configure[i], &environment)))
			return err;
	*is_configured = true;
	settings.is_active = true;
	if ((err = wrapper_settings_write(job->scratch, folder, &settings)))
		return err;
	return run_command(builder, plan, build, commands.build, &environment);
}

static struct pgokit_error *link_neighbours(struct job *job, const struct build *build)
{
	if (!build->mirror || list_has(&job->linked_mirrors, build->mirror))
		return NULL;
	SCRATCH_ADD(job->scratch, &job->linked_mirrors, build->mirror);
	return tree_link_neighbours(job->source, build->mirror, job->out);
}

static struct pgokit_error *remove_build(struct job *job, const char *folder)
{
	const char *stamp = job_path(job, folder, "stamp");

	if (job->scratch->failed)
		return error_no_memory();
	// A folder that is half deleted must not look finished.
	if (unlink(stamp) != 0 && errno != ENOENT)
		return error_system(errno, "%s", stamp);
	return folder_remove(folder);
}

// Reads what an earlier run left in the build's folder, and judges it against today's sources.
static struct pgokit_error *examine(struct builder *builder, struct build *build, uint64_t key,
                                    struct tree_listing *listing, enum change *out)
{
	struct job *job = builder->job;
	struct pgokit_error *err;
	bool is_listed;

	*out = CHANGE_UNTRACKED;
	build->stamp = stamp_read(job->scratch, path_in(job, build, "stamp"));
	if (build->stamp.key != key || !path_is_folder(build->objects) ||
	    !path_is_folder(build->place.sources) ||
	    !programs_are_as_recorded(job, build->place.folder))
		return NULL;
	if ((err = tree_listing_load(path_in(job, build, "listing"), listing, &is_listed)) ||
	    !is_listed)
		return err;
	if ((err = notes_read(job->scratch, build->place.folder, &build->notes))) {
		error_free(err);
		return NULL;
	}
	return changes_judge(job, &builder->project, listing, out);
}

// A CMake project may send its programs to a folder such as "bin" among the sources. Links make
// them a part of the build folder.
static struct pgokit_error *link_stray_programs(struct job *job, const struct build *build)
{
	FOR_EACH(note, &build->notes) {
		struct invocation invocation;
		struct pgokit_error *err =
			invocation_parse(job->scratch, &note->words, note->folder, &invocation);
		if (err)
			return err;
		const char *output = invocation.links ? invocation.output : NULL;
		if (output && output[0] != '/')
			output = job_path(job, note->folder, output);
		output = output ? scratch_real_path(job->scratch, output) : NULL;
		const char *below = output ? path_below(build->place.sources, output) : NULL;
		// The link is for the first folder of that path that the build folder lacks.
		for (size_t len = 0; below && below[len];) {
			len += 1 + strcspn(below + len + 1, "/");
			const char *part = scratch_text(job->scratch, (struct str){ below, len });
			const char *link = job_path(job, build->objects, part);
			if (!path_exists(link) &&
			    (err = link_replace(job_path(job, build->place.sources, part), link)))
				return err;
		}
	}
	return NULL;
}

static struct pgokit_error *finish(struct builder *builder, struct build *build)
{
	struct job *job = builder->job;
	struct pgokit_error *err;

	build->programs = system_programs_folder(job, &builder->project, build->place);
	scratch_add_new(job->scratch, &builder->used_folders, build->place.folder);
	if ((err = link_neighbours(job, build)) ||
	    (err = notes_read(job->scratch, build->place.folder, &build->notes)))
		return err;
	return builder->project.system == SYSTEM_CMAKE && builder->needs_copy
	               ? link_stray_programs(job, build)
	               : NULL;
}

static struct timespec time_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now;
}

// A file that has changed since the build started may have been read before that.
static struct pgokit_error *save_outside_state(struct job *job, struct build *build,
                                               struct timespec started)
{
	struct pgokit_error *err = notes_read(job->scratch, build->place.folder, &build->notes);

	return err ? err
	           : stamp_write(
			     job->scratch, path_in(job, build, "outside"),
			     (struct stamp){ .key = changes_hash_outside(&build->notes, started) });
}

static bool has_outside_changed(struct job *job, const struct build *build)
{
	uint64_t key = stamp_read(job->scratch, path_in(job, build, "outside")).key;

	return !key || key != changes_hash_outside(&build->notes, time_now());
}

static struct pgokit_error *save_state(struct job *job, const struct build *build)
{
	struct pgokit_error *err = tree_listing_save(&job->sources, path_in(job, build, "listing"));

	if (err || (err = programs_record(job, build->place.folder)))
		return err;
	return stamp_write(job->scratch, path_in(job, build, "stamp"), build->stamp);
}

static struct pgokit_error *update_baseline_copy(struct builder *builder,
                                                 struct tree_listing *before, bool is_fresh)
{
	struct job *job = builder->job;
	struct build *build = &builder->baseline;
	const struct tree_listing nothing = { 0 };
	struct pgokit_error *err;

	if (is_fresh) {
		build->stamp = (struct stamp){ .key = builder->project.recipe };
		if ((err = remove_build(job, build->place.folder)) ||
		    (err = folder_remove(build->mirror)))
			return err;
	} else if (unlink(path_in(job, build, "stamp")) != 0) {
		return error_system(errno, "%s", path_in(job, build, "stamp"));
	}
	if ((err = tree_copy(is_fresh ? &nothing : before, &job->sources, build->place.sources)))
		return err;
	return link_neighbours(job, build);
}

static struct pgokit_error *run_baseline(struct builder *builder, const struct build_plan *plan,
                                         bool configures)
{
	struct job *job = builder->job;
	struct build *build = &builder->baseline;
	bool is_watched = system_traits[builder->project.system].builds_apart;
	bool is_configured = false;
	uint64_t before = 0, after = 0;
	const struct timespec started = time_now();
	struct pgokit_error *err = is_watched ? tree_stamp(build->place.sources, &before) : NULL;

	if (err)
		return err;
	struct pgokit_error *failure =
		run_commands(builder, plan, build, configures, &is_configured);
	// After a compiler's error the next run can go on from there, but an interrupted compiler
	// may have left half an object.
	if (stop_signal_came() || !is_configured)
		return failure ? failure : error_if_stopped();
	build->stamp.products = 0;
	if (is_watched && !(err = tree_stamp(build->place.sources, &after)) && before != after)
		build->stamp.detail |= WRITES_AMONG_SOURCES;
	if (!err && !failure)
		err = programs_hash(job, build->place.folder, &build->stamp.products);
	if (!err)
		err = save_outside_state(job, build, started);
	if (!err)
		err = save_state(job, build);
	if (!failure)
		return err;
	error_free(err);
	return failure;
}

static void warn_of_patterns(struct job *job)
{
	warning(&job->warnings,
	        "the project's file patterns find the copies in %s, and will in your own build "
	        "too; give --out a folder outside the project",
	        job_shown(job, job->work));
}

struct pgokit_error *build_baseline(struct builder *builder)
{
	AUTO(tree_listing_free) struct tree_listing listing = { 0 };
	struct job *job = builder->job;
	const struct project *project = &builder->project;
	struct build *build = &builder->baseline;
	const struct build_plan plan = {
		.name = "baseline",
		.title = scratch_printf(job->scratch, "Building the baseline with %s",
		                        project->system == SYSTEM_COMMAND
		                                ? "your command"
		                                : system_traits[project->system].name),
	};
	struct pgokit_error *err;
	enum change change;

	locate(builder, job_path(job, job->work, plan.name), build);
	if ((err = examine(builder, build, project->recipe, &listing, &change)))
		return err;
	if (change != CHANGE_UNTRACKED &&
	    (tree_prebuilt_has_changed(&listing, &job->sources, build->place.sources) ||
	     tree_adds_product(&listing, &job->sources, build->place.sources) ||
	     has_outside_changed(job, build)))
		change = CHANGE_UNTRACKED;
	uint64_t earlier_products = build->stamp.products;
	// A build system that tracks headers also notices changes outside the tree, and is quick to
	// find none. Some makefiles and scripts compile everything each time.
	if (change == CHANGE_NONE && earlier_products &&
	    !system_traits[project->system].tracks_headers && !changes_need_cargo(&build->notes)) {
		build->is_reused = true;
		err = step_reuse(job, plan.name, plan.title, STEP_BUILD);
	} else {
		// CMake finds new files by their patterns only when it configures.
		bool configures = change == CHANGE_UNTRACKED ||
		                  (change != CHANGE_NONE && project->system == SYSTEM_CMAKE);
		if ((err = step_begin(job, plan.name, plan.title, STEP_BUILD)) ||
		    (err = update_baseline_copy(builder, &listing, change == CHANGE_UNTRACKED)) ||
		    (err = run_baseline(builder, &plan, configures)))
			return err;
		build->is_reused =
			change <= CHANGE_DOUBTFUL && build->stamp.products == earlier_products;
		step_current(job)->is_reused = build->is_reused;
		step_end(job);
	}
	builder->needs_copy = build->stamp.detail != 0;
	if (build->stamp.detail & FINDS_COPIES)
		warn_of_patterns(job);
	return err ? err : finish(builder, build);
}

static uint64_t hash_plan(const struct builder *builder, const struct build_plan *plan)
{
	const struct text_list *const lists[] = {
		&plan->flags.compile,     &plan->flags.link, &plan->flags.environment,
		&plan->flags.diagnostics, &plan->served,     &plan->tools,
		&plan->environment,
	};
	uint64_t hash = hash_add_number(builder->project.recipe, builder->baseline.stamp.products);

	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		hash = hash_add_list(hash, lists[i]);
	return hash_add_number(hash_add_number(hash, builder->needs_copy), plan->other_inputs);
}

static bool holds_result(struct job *job, const char *folder)
{
	const char *result = scratch_real_path(job->scratch, job_path(job, job->out, RESULT_LINK));

	return result && path_below(folder, result);
}

// A build that may be the result takes turns between two folders.
static struct text_list list_folders(struct job *job, const struct build_plan *plan)
{
	const char *base = job_path(job, job->work, plan->name);
	struct text_list folders = { 0 };

	if (plan->may_be_result)
		SCRATCH_ADD(job->scratch, &folders, scratch_printf(job->scratch, "%s-1", base),
		            scratch_printf(job->scratch, "%s-2", base));
	else
		SCRATCH_ADD(job->scratch, &folders, base);
	return folders;
}

// The training may read its input from the copy.
static struct pgokit_error *refresh_copy(struct job *job, const struct build *build,
                                         const struct tree_listing *before)
{
	struct pgokit_error *err =
		tree_copy_around_products(before, &job->sources, build->place.sources);

	return err ? err : save_state(job, build);
}

static struct pgokit_error *find_current(struct builder *builder, const struct text_list *folders,
                                         uint64_t key, struct build *out)
{
	FOR_EACH(folder, folders) {
		AUTO(tree_listing_free) struct tree_listing listing = { 0 };
		enum change change;
		locate(builder, *folder, out);
		struct pgokit_error *err = examine(builder, out, key, &listing, &change);
		if (err)
			return err;
		// The key has the baseline's programs, so doubtful changes have proved harmless.
		if ((out->is_reused = change <= CHANGE_DOUBTFUL))
			return change == CHANGE_DOUBTFUL && has_own_copy(out)
			               ? refresh_copy(builder->job, out, &listing)
			               : NULL;
	}
	return NULL;
}

static struct pgokit_error *build_afresh(struct builder *builder, const struct build_plan *plan,
                                         const char *folder, struct build *out)
{
	struct job *job = builder->job;
	const struct tree_listing nothing = { 0 };
	struct pgokit_error *err;
	bool is_configured;

	locate(builder, folder, out);
	if ((err = remove_build(job, folder)))
		return err;
	if (has_own_copy(out) && (err = tree_copy(&nothing, &job->sources, out->place.sources)))
		return err;
	if ((err = link_neighbours(job, out)))
		return err;
	return run_commands(builder, plan, out, true, &is_configured);
}

// A pattern such as CMake's GLOB_RECURSE may have found our copy inside the user's tree.
static bool has_compiled_copy(struct job *job, const struct build *build)
{
	return !build->mirror && !stop_signal_came() && path_below(job->source, job->work) &&
	       strstr(step_read_log(job), "/" WORK_FOLDER "/baseline/" OWN_MIRROR "/");
}

struct pgokit_error *build_make(struct builder *builder, const struct build_plan *plan,
                                struct build *out)
{
	struct job *job = builder->job;
	const struct text_list folders = list_folders(job, plan);
	uint64_t key = hash_plan(builder, plan);
	struct pgokit_error *err;

	if ((err = scratch_error(job->scratch)) ||
	    (err = find_current(builder, &folders, key, out)))
		return err;
	if (out->is_reused)
		return (err = step_reuse(job, plan->name, plan->title, STEP_BUILD))
		               ? err
		               : finish(builder, out);
	const char *folder =
		folders.items[plan->may_be_result && holds_result(job, folders.items[0])];
	if ((err = step_begin(job, plan->name, plan->title, STEP_BUILD)))
		return err;
	err = build_afresh(builder, plan, folder, out);
	if (has_compiled_copy(job, out)) {
		error_free(err);
		builder->needs_copy = true;
		builder->baseline.stamp.detail |= FINDS_COPIES;
		warn_of_patterns(job);
		if (!(err = save_state(job, &builder->baseline)))
			err = build_afresh(builder, plan, folder, out);
		key = hash_plan(builder, plan);
	}
	out->stamp =
		(struct stamp){ key, hash_add_number(key, (uint64_t)(seconds_now() * 1e9)), 0 };
	if (err || (err = finish(builder, out)) || (err = save_state(job, out)))
		return err;
	step_end(job);
	return NULL;
}

struct pgokit_error *build_remove_unused(struct builder *builder)
{
	struct job *job = builder->job;
	DIR *work = opendir(job->work);
	struct pgokit_error *err = work ? NULL : error_system(errno, "%s", job->work);

	for (const char *name; !err && (name = folder_next_name(work));) {
		const char *folder = job_path(job, job->work, name);
		if ((text_ends_with(name, "-1") || text_ends_with(name, "-2")) &&
		    !list_has(&builder->used_folders, folder))
			err = remove_build(job, folder);
	}
	if (work)
		closedir(work);
	return err;
}
