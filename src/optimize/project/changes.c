#include "optimize/project/changes.h"

#include "base/io/path.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/inputs.h"

#define CODE_EXTENSIONS                                                                            \
	"C CPP H S asm c c++ cc cp cpp cppm cxx def h h++ hh hp hpp hxx i "                        \
	"ii inc inl ipp ixx m mm rs s tcc"
#define INERT_EXTENSIONS "log md out prof profdata profraw rst"

bool is_code(const char *path)
{
	return text_is_among(path_extension(path), CODE_EXTENSIONS);
}

const char *command_word_path(struct job *job, const char *word)
{
	const char *path = *word ? scratch_real_path(job->scratch, word) : NULL;
	const char *value = strchr(word, '=');

	return path || !value || !value[1] ? path : scratch_real_path(job->scratch, value + 1);
}

// What the training, the benchmark and --profile name, relative to the source tree.
static struct text_list list_named_paths(struct job *job)
{
	const struct optimize_request *request = job->request;
	struct text_list words = { 0 }, paths = { 0 };

	scratch_extend(job->scratch, &words, &request->training);
	scratch_extend(job->scratch, &words, &request->bench);
	if (request->profile)
		SCRATCH_ADD(job->scratch, &words, request->profile);
	FOR_EACH(word, &words) {
		const char *path = command_word_path(job, *word);
		const char *below = path ? path_below(job->source, path) : NULL;
		if (below && *below)
			SCRATCH_ADD(job->scratch, &paths, below);
	}
	return paths;
}

static bool is_inert(const char *path, const struct text_list *named)
{
	if (is_code(path) || is_build_file(path))
		return false;
	FOR_EACH(name, named)
		if (path_below(*name, path))
			return true;
	return text_is_among(path_extension(path), INERT_EXTENSIONS) ||
	       text_after(path_name(path), "log.");
}

static enum change worse(enum change a, enum change b)
{
	return a > b ? a : b;
}

// Many makefiles do not say all that an object depends on. CMake and Meson do, but they keep the
// values that their options had at first, even if the project's defaults have changed since.
static bool is_tracked(const struct project *project, const char *path)
{
	return project->system == SYSTEM_CARGO ||
	       (system_traits[project->system].tracks_headers && !is_build_file(path));
}

struct pgokit_error *changes_judge(struct job *job, const struct project *project,
                                   const struct tree_listing *before, enum change *out)
{
	AUTO(tree_changes_free) struct tree_changes changes = { 0 };
	const struct text_list named = list_named_paths(job);
	struct pgokit_error *err = tree_compare(before, &job->sources, &changes);

	if (err)
		return err;
	*out = CHANGE_NONE;
	// A new header can hide another one, and a makefile can include a file only if it exists.
	FOR_EACH(path, &changes.added) {
		bool may_steer = is_code(*path) || is_build_file(*path);
		*out = worse(*out, may_steer && !is_tracked(project, *path) ? CHANGE_UNTRACKED
		                                                            : CHANGE_DOUBTFUL);
	}
	FOR_EACH(path, &changes.changed)
		*out = worse(*out, is_inert(*path, &named)      ? CHANGE_DOUBTFUL
		                   : is_tracked(project, *path) ? CHANGE_SOURCES
		                                                : CHANGE_UNTRACKED);
	// What was made from a removed file would stay in the build, as would its note.
	FOR_EACH(path, &changes.removed)
		*out = worse(*out, is_inert(*path, &named) ? CHANGE_DOUBTFUL : CHANGE_UNTRACKED);
	return NULL;
}

struct pgokit_error *changes_reach_baseline(struct job *job, const struct tree_listing *before,
                                            const char *baseline_folder, bool *out)
{
	AUTO(tree_changes_free) struct tree_changes changes = { 0 };
	struct pgokit_error *err = tree_compare(before, &job->sources, &changes);
	struct text_list names = { 0 };

	FOR_EACH(path, &changes.changed)
		SCRATCH_ADD(job->scratch, &names, path_name(*path));
	FOR_EACH(path, &changes.removed)
		SCRATCH_ADD(job->scratch, &names, path_name(*path));
	*out = names.len &&
	       (inputs_include_any(baseline_folder, &names) || project_mentions_any(job, &names));
	return err ? err : scratch_error(job->scratch);
}

bool changes_need_cargo(const struct notes *notes)
{
	FOR_EACH(note, notes)
		if (note->kind == NOTE_CRATE)
			return true;
	return false;
}

uint64_t changes_hash_code(const struct job *job)
{
	uint64_t hash = 0;

	FOR_EACH(entry, &job->sources.entries)
		if (is_code(entry->path))
			hash = hash_add_number(hash_add_text(hash, entry->path), entry->hash);
	return hash;
}
