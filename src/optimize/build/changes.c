#include "optimize/build/changes.h"

#include "base/io/path.h"
#include "base/table.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/invocation.h"

#define CODE_EXTENSIONS                                                                            \
	"C CPP H S asm c c++ cc cp cpp cppm cxx def h h++ hh hp hpp hxx i ii inc inl ipp ixx m "   \
	"mm "                                                                                      \
	"rs s tcc"
#define INERT_EXTENSIONS "log md prof profdata profraw rst"

static bool is_code(const char *path)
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
	return text_is_among(path_extension(path), INERT_EXTENSIONS);
}

static bool index_compiled_names(const struct notes *notes, struct table *out)
{
	FOR_EACH(note, notes)
		FOR_EACH(word, &note->words)
			if (note->kind == NOTE_COMPILE && **word != '-' &&
			    !text_is_among(path_extension(*word), "h hh hpp hxx") &&
			    is_code(*word) &&
			    !table_include(out, hash_add_text(0, path_name(*word))))
				return false;
	return true;
}

static enum change worse(enum change a, enum change b)
{
	return a > b ? a : b;
}

// Many makefiles do not say which headers an object depends on, so only a file that was itself
// compiled is left to make.
struct pgokit_error *changes_judge(struct job *job, const struct project *project,
                                   const struct tree_listing *before, const struct notes *notes,
                                   enum change *out)
{
	AUTO(tree_changes_free) struct tree_changes changes = { 0 };
	AUTO(table_free) struct table compiled = { 0 };
	const struct text_list named = list_named_paths(job);
	bool tracks_headers = system_traits[project->system].tracks_headers;
	struct pgokit_error *err = tree_compare(before, &job->sources, &changes);

	if (err || !index_compiled_names(notes, &compiled))
		return err ? err : error_no_memory();
	*out = changes.added.len ? CHANGE_DOUBTFUL : CHANGE_NONE;
	FOR_EACH(path, &changes.changed) {
		bool is_tracked =
			tracks_headers || table_has(&compiled, hash_add_text(0, path_name(*path)));
		*out = worse(*out, is_inert(*path, &named) ? CHANGE_DOUBTFUL
		                   : is_tracked            ? CHANGE_SOURCES
		                                           : CHANGE_UNTRACKED);
	}
	// What was made from a removed file would stay in the build, as would its note.
	FOR_EACH(path, &changes.removed)
		*out = worse(*out, is_inert(*path, &named) ? CHANGE_DOUBTFUL : CHANGE_UNTRACKED);
	return NULL;
}

bool changes_may_be_outside(struct job *job, const struct notes *notes)
{
	FOR_EACH(note, notes) {
		struct invocation invocation;
		struct pgokit_error *err =
			invocation_parse(job->scratch, &note->words, note->folder, &invocation);
		if (err || note->kind == NOTE_CRATE) {
			error_free(err);
			return true;
		}
		for (size_t i = 0; i < note->words.len; i++) {
			const char *word = note->words.items[i];
			if (invocation.roles[i] != ROLE_SOURCE)
				continue;
			const char *path = scratch_real_path(
				job->scratch,
				word[0] == '/' ? word : job_path(job, note->folder, word));
			if (path && !path_below(job->work, path))
				return true;
		}
	}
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
