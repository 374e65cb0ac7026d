#include "optimize/build/state.h"

#include <errno.h>
#include <unistd.h>

#include "optimize/build/programs.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/invocation.h"

struct pgokit_error *build_remove(struct job *job, const char *folder)
{
	const char *stamp = job_path(job, folder, "stamp");

	if (job->scratch->failed)
		return error_no_memory();
	// A folder that is half deleted must not look finished.
	if (unlink(stamp) != 0 && errno != ENOENT)
		return error_system(errno, "%s", stamp);
	return folder_remove(folder);
}

struct pgokit_error *build_examine(struct builder *builder, struct build *build, uint64_t key,
                                   struct tree_listing *listing, enum change *out)
{
	struct job *job = builder->job;
	struct pgokit_error *err;
	bool is_listed;

	*out = CHANGE_UNTRACKED;
	build->stamp = stamp_read(job->scratch, build_path(job, build, "stamp"));
	if (build->stamp.key != key || !path_is_folder(build->objects) ||
	    !path_is_folder(build->place.sources) ||
	    !programs_are_as_recorded(job, build->place.folder))
		return NULL;
	if ((err = tree_listing_load(build_path(job, build, "listing"), listing, &is_listed)) ||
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
		if (output)
			output = scratch_real_path(
				job->scratch, scratch_resolve(job->scratch, note->folder, output));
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

struct pgokit_error *build_finish(struct builder *builder, struct build *build)
{
	struct job *job = builder->job;
	struct pgokit_error *err;

	build->programs = system_programs_folder(job, &builder->project, build->place);
	scratch_add_new(job->scratch, &builder->used_folders, build->place.folder);
	if ((err = build_link_neighbours(job, build)) ||
	    (err = notes_read(job->scratch, build->place.folder, &build->notes)))
		return err;
	return builder->project.system == SYSTEM_CMAKE && builder->needs_copy
	               ? link_stray_programs(job, build)
	               : NULL;
}

struct pgokit_error *build_save_state(struct job *job, const struct build *build)
{
	struct pgokit_error *err =
		tree_listing_save(&job->sources, build_path(job, build, "listing"));

	if (err || (err = programs_record(job, build->place.folder)))
		return err;
	return stamp_write(job->scratch, build_path(job, build, "stamp"), build->stamp);
}
