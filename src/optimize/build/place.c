#include "optimize/build/place.h"

#include "base/io/path.h"
#include "optimize/tree/files.h"
#include "optimize/tree/neighbours.h"

#define ALIAS "current"
#define SHARED_MIRROR "source"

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

void build_locate(struct builder *builder, const char *folder, struct build *out)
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

bool build_has_own_copy(const struct build *build)
{
	return build->mirror && path_below(build->place.folder, build->mirror);
}

const char *build_path(struct job *job, const struct build *build, const char *name)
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
	if (build_has_own_copy(build))
		SCRATCH_ADD(job->scratch, &mirrors,
		            job_path(job, build_alias(job), path_name(build->mirror)));
	FOR_EACH(mirror, &mirrors)
		SCRATCH_ADD(job->scratch, &flags,
		            scratch_printf(job->scratch, "-ffile-prefix-map=%s/=%s%s", *mirror,
		                           original, slash));
	return flags;
}

struct pgokit_error *build_link_neighbours(struct job *job, const struct build *build)
{
	if (!build->mirror || list_has(&job->linked_mirrors, build->mirror))
		return NULL;
	SCRATCH_ADD(job->scratch, &job->linked_mirrors, build->mirror);
	return tree_link_neighbours(job->source, build->mirror, job->out);
}
