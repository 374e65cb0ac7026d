#include "optimize/build/build.h"

#include <errno.h>

#include "optimize/build/baseline.h"
#include "optimize/build/result_folder.h"
#include "optimize/build/running.h"
#include "optimize/build/state.h"
#include "optimize/job/step.h"
#include "optimize/tree/copy.h"
#include "optimize/tree/files.h"
#include "process/signals.h"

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

	return err ? err : build_save_state(job, build);
}

static struct pgokit_error *find_current(struct builder *builder, const struct text_list *folders,
                                         uint64_t key, struct build *out)
{
	FOR_EACH(folder, folders) {
		AUTO(tree_listing_free) struct tree_listing listing = { 0 };
		enum change change;
		build_locate(builder, *folder, out);
		struct pgokit_error *err = build_examine(builder, out, key, &listing, &change);
		if (err)
			return err;
		// The key has the baseline's programs, so doubtful changes have proved harmless.
		if ((out->is_reused = change <= CHANGE_DOUBTFUL))
			return change == CHANGE_DOUBTFUL && build_has_own_copy(out)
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

	build_locate(builder, folder, out);
	if ((err = build_remove(job, folder)))
		return err;
	if (build_has_own_copy(out) &&
	    (err = tree_copy(&nothing, &job->sources, out->place.sources)))
		return err;
	if ((err = build_link_neighbours(job, out)))
		return err;
	return build_run_commands(builder, plan, out, true, &is_configured);
}

// A pattern such as CMake's GLOB_RECURSE may have found our copy inside the user's tree.
static bool has_compiled_copy(struct job *job, const struct build *build)
{
	return !build->mirror && !stop_signal_came() && path_below(job->source, job->work) &&
	       strstr(step_read_log(job), "/" WORK_FOLDER "/baseline/" OWN_MIRROR "/");
}

// A build that reads the user's own files also sees what is edited meanwhile.
static struct pgokit_error *warn_of_changed_originals(struct job *job)
{
	AUTO(tree_listing_free) struct tree_listing now = { 0 };
	AUTO(tree_changes_free) struct tree_changes changes = { 0 };
	struct pgokit_error *err;

	if ((err = tree_list(job->source, job->out, &job->sources, NULL, &now)) ||
	    (err = tree_compare(&job->sources, &now, &changes)))
		return err;
	FOR_EACH(path, &changes.changed)
		if (is_code(*path) || tree_find(&now, *path)->kind != TREE_PLAIN) {
			warning(&job->warnings,
			        "%s has changed since the run began, so the builds may not match; "
			        "run again",
			        *path);
			break;
		}
	return NULL;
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
		               : build_finish(builder, out);
	const char *folder =
		folders.items[plan->may_be_result && result_folder_shows(job, folders.items[0])];
	if ((err = step_begin(job, plan->name, plan->title, STEP_BUILD)))
		return err;
	err = build_afresh(builder, plan, folder, out);
	if (has_compiled_copy(job, out)) {
		error_free(err);
		if (!(err = baseline_note_found_copies(builder)))
			err = build_afresh(builder, plan, folder, out);
		key = hash_plan(builder, plan);
	}
	out->stamp = (struct stamp){ key, hash_add_number(key, clock_now()), 0 };
	if (err || (err = build_finish(builder, out)) || (err = build_save_state(job, out)))
		return err;
	step_end(job);
	return out->mirror ? NULL : warn_of_changed_originals(job);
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
			err = build_remove(job, folder);
	}
	if (work)
		closedir(work);
	return err;
}
