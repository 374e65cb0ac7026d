#include "optimize/build/baseline.h"

#include <errno.h>
#include <unistd.h>

#include "base/table.h"
#include "optimize/build/programs.h"
#include "optimize/build/running.h"
#include "optimize/build/state.h"
#include "optimize/job/step.h"
#include "optimize/tree/copy.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/inputs.h"
#include "process/signals.h"

// The detail in the baseline's stamp says why the later builds cannot read the user's own files.
enum {
	WRITES_AMONG_SOURCES = 1,
	FINDS_COPIES = 2,
};

static struct timespec time_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now;
}

// A file that has changed since the build started may have been read before that.
static struct pgokit_error *save_outside_state(struct job *job, const struct build *build,
                                               struct timespec started)
{
	return stamp_write(job->scratch, build_path(job, build, "outside"),
	                   (struct stamp){ .key = inputs_hash(build->place.folder, started) });
}

static bool has_outside_changed(struct job *job, const struct build *build)
{
	uint64_t key = stamp_read(job->scratch, build_path(job, build, "outside")).key;

	return !key || key != inputs_hash(build->place.folder, time_now());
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
		if ((err = build_remove(job, build->place.folder)) ||
		    (err = folder_remove(build->mirror)))
			return err;
	} else if (unlink(build_path(job, build, "stamp")) != 0) {
		return error_system(errno, "%s", build_path(job, build, "stamp"));
	}
	if ((err = tree_copy(is_fresh ? &nothing : before, &job->sources, build->place.sources)))
		return err;
	return build_link_neighbours(job, build);
}

// A build may copy a program into the sources only if it differs. The user's own build has then
// left the baseline nothing to write, but the later builds would replace that file.
static bool has_program_among_sources(struct job *job, const struct build *build)
{
	AUTO(table_free) struct table compiled = { 0 };
	struct text_list programs = { 0 };

	FOR_EACH(entry, &job->sources.entries)
		if (entry->kind == TREE_COMPILED && !table_include(&compiled, entry->hash))
			return true;
	if (compiled.len)
		error_free(programs_find(job, build->objects, &programs));
	FOR_EACH(program, &programs) {
		uint64_t hash = 0;
		error_free(file_hash(*program, &hash));
		if (table_has(&compiled, hash))
			return true;
	}
	return false;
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
	struct pgokit_error *err = is_watched ? tree_stamp(build->mirror, &before) : NULL;

	if (err)
		return err;
	struct pgokit_error *failure =
		build_run_commands(builder, plan, build, configures, &is_configured);
	// After a compiler's error the next run can go on from there, but an interrupted compiler
	// may have left half an object.
	if (stop_signal_came() || !is_configured)
		return failure ? failure : error_if_stopped();
	build->stamp.products = 0;
	if (is_watched && !(err = tree_stamp(build->mirror, &after)) &&
	    (before != after || has_program_among_sources(job, build)))
		build->stamp.detail |= WRITES_AMONG_SOURCES;
	if (!err && !failure)
		err = programs_hash(job, build->place.folder, &build->stamp.products);
	if (!err)
		err = save_outside_state(job, build, started);
	if (!err)
		err = build_save_state(job, build);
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

struct pgokit_error *baseline_make(struct builder *builder)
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
	bool is_reached = false;

	build_locate(builder, job_path(job, job->work, plan.name), build);
	if ((err = build_examine(builder, build, project->recipe, &listing, &change)))
		return err;
	if (change == CHANGE_DOUBTFUL && !system_traits[project->system].tracks_headers &&
	    (err = changes_reach_baseline(job, &listing, build->place.folder, &is_reached)))
		return err;
	if (change != CHANGE_UNTRACKED &&
	    (is_reached ||
	     tree_prebuilt_has_changed(&listing, &job->sources, build->place.sources) ||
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
	return err ? err : build_finish(builder, build);
}

struct pgokit_error *baseline_note_found_copies(struct builder *builder)
{
	builder->needs_copy = true;
	builder->baseline.stamp.detail |= FINDS_COPIES;
	warn_of_patterns(builder->job);
	return build_save_state(builder->job, &builder->baseline);
}
