#include "optimize/project/project.h"

#include <errno.h>
#include <unistd.h>

#include "base/io/input.h"
#include "base/io/path.h"
#include "optimize/job/step.h"
#include "optimize/project/changes.h"
#include "optimize/project/shims.h"
#include "optimize/tree/files.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

// The variables that compilers and build systems read by themselves.
#define BUILD_VARIABLES                                                                            \
	"AR ASFLAGS CC CFLAGS CPATH CPLUS_INCLUDE_PATH CPPFLAGS CXX CXXFLAGS C_INCLUDE_PATH LD "   \
	"LDFLAGS LDLIBS LIBRARY_PATH LIBS RANLIB SOURCE_DATE_EPOCH"
static const char *const build_variable_prefixes[] = { "CARGO_", "CC_",        "CMAKE_",
	                                               "CXX_",   "PKG_CONFIG", "RUST" };
// Build files mention these, but they differ from run to run and change no program.
#define PASSING_VARIABLES                                                                          \
	"COLUMNS LINES MAKEFLAGS MAKELEVEL MFLAGS OLDPWD PATH PWD SHLVL TEMP TERM TMP TMPDIR _"

const struct system_traits system_traits[SYSTEM_COUNT] = {
	[SYSTEM_CMAKE] = { "cmake", .builds_apart = true, .tracks_headers = true },
	// Meson names sources by their path from the build folder. They get the names that the
	// user's own build gives them if that folder lies in the source tree, and so in a copy.
	[SYSTEM_MESON] = { "meson", .tracks_headers = true },
	[SYSTEM_CARGO] = { "cargo", .builds_apart = true, .tracks_headers = true },
	[SYSTEM_AUTOTOOLS] = { "autotools" },
	[SYSTEM_MAKE] = { "make" },
	[SYSTEM_COMMAND] = { "command" },
};

// A makefile comes last, since it is often a front for one of the others.
static const struct {
	const char *file;
	enum build_system system;
} signs[] = {
	{ "Cargo.toml", SYSTEM_CARGO },       { "CMakeLists.txt", SYSTEM_CMAKE },
	{ "meson.build", SYSTEM_MESON },      { "configure", SYSTEM_AUTOTOOLS },
	{ "configure.ac", SYSTEM_AUTOTOOLS }, { "GNUmakefile", SYSTEM_MAKE },
	{ "makefile", SYSTEM_MAKE },          { "Makefile", SYSTEM_MAKE },
};

bool is_build_file(const char *path)
{
	const char *name = path_name(path);

	return text_is_among(name, "CMakeLists.txt configure meson.build meson.options "
	                           "meson_options.txt build.rs") ||
	       strcasestr(name, "makefile") ||
	       text_is_among(path_extension(name), "ac am cmake in m4 mak make mk");
}

// A member shares its workspace's lock file and profiles.
static struct pgokit_error *widen_to_workspace(struct job *job, struct project *project)
{
	const char *manifest = JOB_ASK(job, job->source, "cargo", "locate-project", "--workspace",
	                               "--message-format=plain");
	// If Cargo cannot answer, the build will say why.
	const char *root =
		manifest ? scratch_real_path(job->scratch,
	                                     scratch_text(job->scratch, path_folder(manifest)))
			 : NULL;

	if (root && path_below(root, job->source)) {
		project->below = path_below(root, job->source);
		job->source = root;
	}
	return scratch_error(job->scratch);
}

struct pgokit_error *project_recognise(struct job *job, struct project *out)
{
	const struct optimize_request *request = job->request;
	enum build_system wanted = request->system;

	*out = (struct project){ .system = request->build_command.len ? SYSTEM_COMMAND : 0,
		                 .below = "" };
	if (!out->system && path_exists(job_path(job, job->source, "CMakeCache.txt")) &&
	    !path_exists(job_path(job, job->source, "CMakeLists.txt")))
		return error_new(ERROR_USAGE,
		                 "%s is a build folder of CMake's; name the project with --source",
		                 job->source);
	for (size_t i = 0; !out->system && i < ARRAY_LEN(signs); i++)
		if ((!wanted || wanted == signs[i].system) &&
		    path_exists(job_path(job, job->source, signs[i].file)))
			out->system = signs[i].system;
	// With -f or -C, make needs none of the usual files.
	if (!out->system && wanted == SYSTEM_MAKE)
		out->system = wanted;
	if (!out->system && wanted)
		return error_new(ERROR_USAGE, "%s is no %s project; name the project with --source",
		                 job->source, system_traits[wanted].name);
	if (!out->system)
		return error_new(
			ERROR_USAGE,
			"%s has no CMakeLists.txt, meson.build, Cargo.toml, configure script "
			"or makefile; name the project with --source, or say how to build it "
			"with --build=COMMAND",
			job->source);
	if (request->configure_arguments.len && out->system != SYSTEM_CMAKE &&
	    out->system != SYSTEM_MESON && out->system != SYSTEM_AUTOTOOLS)
		return error_new(
			ERROR_USAGE,
			"this build has no configure step for --configure-arg; use --build-arg");
	if (request->cargo_profile && out->system != SYSTEM_CARGO && out->system != SYSTEM_COMMAND)
		return error_new(ERROR_USAGE,
		                 "--cargo-profile is for Cargo, but this is a %s project",
		                 system_traits[out->system].name);
	return out->system == SYSTEM_CARGO ? widen_to_workspace(job, out) : NULL;
}

static void recall_configure_arguments(struct job *job, struct project *project)
{
	const char *status = job_path(job, job->source, "config.status");
	const char *line =
		path_exists(status) ? JOB_ASK(job, job->source, status, "--config") : NULL;

	scratch_split(job->scratch, &project->configure_arguments, line);
	if (project->configure_arguments.len) {
		struct buffer text = { 0 };
		list_quote(&project->configure_arguments, &text);
		JOB_NOTE(job, "The configure arguments are those of config.status: %s",
		         scratch_take(job->scratch, &text));
	}
}

// A build folder does not tell the user's choices from the defaults.
static void note_own_build_folder(struct job *job, const struct project *project)
{
	const char *sign =
		project->system == SYSTEM_CMAKE ? "build/CMakeCache.txt" : "build/meson-private";

	if (path_exists(job_path(job, job->source, sign)))
		JOB_NOTE(job, "The options of your folder 'build' were not used; give them with "
		              "--configure-arg.");
}

// Cargo takes only one of --release and --profile, and the output folder depends on it.
static void take_cargo_profile(struct job *job, struct project *project)
{
	const struct text_list *words = &job->request->build_arguments;

	for (size_t i = 0; i < words->len; i++) {
		const char *word = words->items[i];
		if (text_after(word, "--profile="))
			project->cargo_profile = text_after(word, "--profile=");
		else if (strcmp(word, "--profile") == 0 && i + 1 < words->len)
			project->cargo_profile = words->items[++i];
		else if (!text_is_among(word, "-r --release"))
			SCRATCH_ADD(job->scratch, &project->build_arguments, word);
	}
}

static bool is_build_variable(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(build_variable_prefixes); i++)
		if (text_after(name, build_variable_prefixes[i]))
			return true;
	return text_is_among(name, BUILD_VARIABLES);
}

static bool is_word_character(char c)
{
	return c && strchr(WORD_CHARACTERS, c);
}

static bool has_word(struct str text, const char *word)
{
	const char *end = text.data + text.len;
	size_t len = strlen(word);

	for (const char *at = text.data; len && (at = memmem(at, (size_t)(end - at), word, len));
	     at += len)
		if ((at == text.data || !is_word_character(at[-1])) &&
		    (at + len == end || !is_word_character(at[len])))
			return true;
	return false;
}

// Moves the words that the text mentions from `others` to `read`.
static void find_words(struct job *job, struct str text, struct text_list *others,
                       struct text_list *read)
{
	for (size_t i = others->len; i--;) {
		if (!has_word(text, others->items[i]))
			continue;
		SCRATCH_ADD(job->scratch, read, others->items[i]);
		others->items[i] = others->items[--others->len];
	}
}

static void find_words_in_file(struct job *job, const char *path, struct text_list *others,
                               struct text_list *read)
{
	AUTO(input_free) struct input file = { 0 };
	struct str text;
	struct pgokit_error *err = input_read_file(&file, path, &text);

	// A link may lead nowhere, which only matters if the build follows it.
	if (!err)
		find_words(job, text, others, read);
	error_free(err);
}

// The files outside the tree that the user's arguments name, such as a script or a toolchain file.
static struct text_list list_named_files(struct job *job)
{
	const struct optimize_request *request = job->request;
	struct text_list words = { 0 }, paths = { 0 };

	scratch_extend(job->scratch, &words, &request->build_command);
	scratch_extend(job->scratch, &words, &request->configure_arguments);
	scratch_extend(job->scratch, &words, &request->build_arguments);
	FOR_EACH(word, &words) {
		const char *path = command_word_path(job, *word);
		struct stat status;
		if (path && !path_below(job->source, path) && stat(path, &status) == 0 &&
		    S_ISREG(status.st_mode))
			SCRATCH_ADD(job->scratch, &paths, path);
	}
	return paths;
}

static bool is_script(const struct tree_entry *entry)
{
	return (entry->kind == TREE_PLAIN && (entry->mode & S_IXUSR)) ||
	       text_is_among(path_extension(entry->path), "py sh");
}

static void find_in_build_files(struct job *job, struct text_list *others, struct text_list *found)
{
	FOR_EACH(entry, &job->sources.entries)
		if (S_ISREG(entry->mode) && (is_build_file(entry->path) ||
		                             (job->request->build_command.len && is_script(entry))))
			find_words_in_file(job, job_path(job, job->source, entry->path), others,
			                   found);
	FOR_EACH(word, &job->request->build_command)
		find_words(job, str_from(*word), others, found);
}

bool project_mentions_any(struct job *job, struct text_list *words)
{
	struct text_list found = { 0 };

	find_in_build_files(job, words, &found);
	return found.len;
}

// A makefile can read any variable, but hashing them all would rebuild everything in each new
// shell.
static uint64_t hash_environment(struct job *job, const struct text_list *named_files)
{
	struct text_list read = { 0 }, others = { 0 };
	uint64_t hash = 0;

	for (char **entry = environ; *entry; entry++) {
		const char *name =
			scratch_text(job->scratch, (struct str){ *entry, strcspn(*entry, "=") });
		if (!text_is_among(name, PASSING_VARIABLES))
			SCRATCH_ADD(job->scratch, is_build_variable(name) ? &read : &others, name);
	}
	find_in_build_files(job, &others, &read);
	FOR_EACH(path, named_files)
		find_words_in_file(job, *path, &others, &read);
	// A sum does not depend on the order of the environment.
	FOR_EACH(name, &read)
		hash += hash_add_text(hash_add_text(0, *name), getenv(*name));
	return hash;
}

static uint64_t hash_recipe(struct job *job, const struct project *project)
{
	const struct text_list named_files = list_named_files(job);
	uint64_t hash = hash_add_number(hash_environment(job, &named_files), project->system);

	FOR_EACH(path, &named_files) {
		uint64_t contents = 0;
		error_free(file_hash(*path, &contents));
		hash = hash_add_number(hash, contents);
	}
	// Build systems store these paths.
	hash = hash_add_text(hash_add_text(hash, job->source), job->work);
	hash = hash_add_text(hash_add_text(hash, job->self), project->below);
	hash = hash_add_text(hash, project->cargo_profile);
	hash = hash_add_list(hash, &job->request->build_command);
	hash = hash_add_list(hash, &project->configure_arguments);
	hash = hash_add_list(hash, &project->build_arguments);
	hash = hash_add_list(hash, &project->compiler_variables);
	return hash_add_number(hash, shims_identify(&project->shims));
}

static void warn_of_sources_in_out(struct job *job)
{
	DIR *folder = path_below(job->source, job->out) ? opendir(job->out) : NULL;
	const char *name;

	if (!folder)
		return;
	while ((name = folder_next_name(folder)) && !is_code(name) && !is_build_file(name))
		continue;
	if (name)
		warning(&job->warnings,
		        "%s is left out of the builds, because it lies in the output folder; if "
		        "they need it, choose another with --out",
		        job_shown(job, job_path(job, job->out, name)));
	closedir(folder);
}

struct pgokit_error *project_prepare(struct job *job, struct project *project)
{
	const struct optimize_request *request = job->request;
	struct pgokit_error *err;

	warn_of_sources_in_out(job);
	project->cargo_profile = request->cargo_profile ? request->cargo_profile : "release";
	scratch_extend(job->scratch, &project->configure_arguments, &request->configure_arguments);
	if (project->system == SYSTEM_AUTOTOOLS && !request->configure_arguments.len)
		recall_configure_arguments(job, project);
	if ((project->system == SYSTEM_CMAKE || project->system == SYSTEM_MESON) &&
	    !request->configure_arguments.len)
		note_own_build_folder(job, project);
	if (project->system == SYSTEM_CARGO)
		take_cargo_profile(job, project);
	else
		scratch_extend(job->scratch, &project->build_arguments, &request->build_arguments);
	if ((err = shims_choose(job, project)))
		return err;
	project->recipe = hash_recipe(job, project);
	return scratch_error(job->scratch);
}
