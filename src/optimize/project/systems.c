#include "optimize/project/systems.h"

#include <unistd.h>

#include "optimize/tree/files.h"
#include "process/find.h"

#define MESON_FOLDER "pgokit-build"

static const char *project_folder(struct job *job, const struct project *project, const char *top)
{
	return *project->below ? job_path(job, top, project->below) : top;
}

const char *system_objects_folder(struct job *job, const struct project *project,
                                  struct build_place place)
{
	if (system_traits[project->system].builds_apart)
		return job_path(job, place.folder, "build");
	return project->system == SYSTEM_MESON ? job_path(job, place.sources, MESON_FOLDER)
	                                       : place.sources;
}

const char *system_usual_objects_folder(struct job *job, const struct project *project)
{
	return project->system == SYSTEM_CMAKE || project->system == SYSTEM_MESON
	               ? job_path(job, job->source, "build")
	               : job->source;
}

// With a chosen target, the programs are one folder further down, and only build scripts are left
// in the usual place.
static const char *cargo_programs_folder(struct job *job, const char *target, const char *profile)
{
	const char *name = text_is_among(profile, "dev test") ? "debug"
	                   : strcmp(profile, "bench") == 0    ? "release"
	                                                      : profile;
	const char *result = job_path(job, target, name);
	DIR *folder = opendir(target);

	for (const char *triple; folder && (triple = folder_next_name(folder));) {
		const char *path = scratch_printf(job->scratch, "%s/%s/%s", target, triple, name);
		if (strcmp(triple, name) != 0 && path_is_folder(path))
			result = path;
	}
	if (folder)
		closedir(folder);
	return result;
}

const char *system_programs_folder(struct job *job, const struct project *project,
                                   struct build_place place)
{
	const char *objects = system_objects_folder(job, project, place);

	return project->system == SYSTEM_CARGO
	               ? cargo_programs_folder(job, objects, project->cargo_profile)
	               : objects;
}

static const char *jobs_option(struct job *job)
{
	return scratch_printf(job->scratch, "-j%u", job->request->jobs);
}

static bool mentions(const struct text_list *words, const char *part)
{
	FOR_EACH(word, words)
		if (strstr(*word, part))
			return true;
	return false;
}

static void cmake_commands(struct job *job, const struct project *project, const char *sources,
                           const char *objects, struct build_commands *out)
{
	struct text_list *configure = &out->configure[0].words;
	AUTO_FREE char *make = find_program("make");

	// Relative run paths keep working when the result is moved.
	SCRATCH_ADD(job->scratch, configure, "cmake", "-S", sources, "-B", objects,
	            "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON");
	if (!getenv("CMAKE_BUILD_TYPE"))
		SCRATCH_ADD(job->scratch, configure, "-DCMAKE_BUILD_TYPE=Release");
	scratch_extend(job->scratch, configure, &project->configure_arguments);
	if (!make && !getenv("CMAKE_GENERATOR"))
		SCRATCH_ADD(job->scratch, &out->configure[0].environment, "CMAKE_GENERATOR=Ninja");
	// The user's arguments may have relative paths, or name one of the project's presets.
	out->configure[0].folder = job->home;
	out->build.folder = job->home;
	SCRATCH_ADD(job->scratch, &out->build.words, "cmake", "--build", objects, "--config",
	            "Release", jobs_option(job));
	// A bare word is a target, as it is for make and Meson.
	if (project->build_arguments.len && project->build_arguments.items[0][0] != '-')
		SCRATCH_ADD(job->scratch, &out->build.words, "--target");
}

static void meson_commands(struct job *job, const struct project *project,
                           struct build_commands *out)
{
	const struct text_list *arguments = &project->configure_arguments;
	struct text_list *configure = &out->configure[0].words;

	SCRATCH_ADD(job->scratch, configure, "meson", "setup", MESON_FOLDER);
	// Meson refuses an option that is given twice.
	if (!mentions(arguments, "buildtype") && !mentions(arguments, "optimization"))
		SCRATCH_ADD(job->scratch, configure, "--buildtype=release");
	scratch_extend(job->scratch, configure, arguments);
	SCRATCH_ADD(job->scratch, &out->build.words, "meson", "compile", "-C", MESON_FOLDER,
	            jobs_option(job));
}

struct text_list system_cargo_arguments(struct job *job, const struct project *project)
{
	struct text_list words = { 0 };

	SCRATCH_ADD(job->scratch, &words,
	            scratch_printf(job->scratch, "--profile=%s", project->cargo_profile));
	scratch_extend(job->scratch, &words, &project->build_arguments);
	return words;
}

static void cargo_command(struct job *job, const struct project *project, const char *sources,
                          const char *objects, struct build_command *out)
{
	struct scratch *scratch = job->scratch;

	// Cargo and rustup find their configuration from the working folder.
	out->folder = project_folder(job, project, job->source);
	SCRATCH_ADD(scratch, &out->words, "cargo", "build", "--manifest-path",
	            job_path(job, sources, "Cargo.toml"), "--target-dir", objects,
	            scratch_printf(scratch, "--profile=%s", project->cargo_profile));
	if (!list_find_prefix(&project->build_arguments, "-j") &&
	    !list_find_prefix(&project->build_arguments, "--jobs"))
		SCRATCH_ADD(scratch, &out->words, jobs_option(job));
	// Newer releases can keep their intermediate files apart from the target folder.
	SCRATCH_ADD(scratch, &out->environment,
	            scratch_printf(scratch, "CARGO_BUILD_BUILD_DIR=%s", objects));
}

static void autotools_commands(struct job *job, const struct project *project,
                               struct build_commands *out)
{
	const char *script = job_path(job, job->source, "configure");
	struct text_list *configure = &out->configure[1].words;

	if (!path_exists(script))
		SCRATCH_ADD(job->scratch, &out->configure[0].words, "autoreconf", "--install");
	else if (access(script, X_OK) != 0)
		SCRATCH_ADD(job->scratch, configure, "sh");
	SCRATCH_ADD(job->scratch, configure, "./configure");
	scratch_extend(job->scratch, configure, &project->configure_arguments);
	SCRATCH_ADD(job->scratch, &out->build.words, "make", jobs_option(job));
}

// A word that names one of the user's files comes to name its copy, so that a script which goes to
// its own folder does not leave the copy.
static const char *word_in_copy(struct job *job, const char *word, const char *folder,
                                const char *copy)
{
	bool is_absolute = word[0] == '/';
	const char *path = is_absolute ? word : job_path(job, job->home, word);
	const char *below = path_below(job->source, path);

	if (!*word || (!path_exists(path) && !(is_absolute && below)) ||
	    path_below(job->out, path) || path_below(job->work, path))
		return word;
	if (!is_absolute && (path_is_folder(path) || path_exists(job_path(job, folder, word))))
		return word;
	return below ? job_path(job, copy, below) : path;
}

static void own_command(struct job *job, const char *copy, struct build_command *out)
{
	const struct text_list words = job_command(job, &job->request->build_command, copy);
	const char *below = path_below(job->source, job->home);

	if (below && *below && path_is_folder(job_path(job, copy, below)))
		out->folder = job_path(job, copy, below);
	FOR_EACH(word, &words) {
		bool is_on_path = word == words.items && !strchr(*word, '/');
		SCRATCH_ADD(job->scratch, &out->words,
		            is_on_path ? *word : word_in_copy(job, *word, out->folder, copy));
	}
}

struct build_commands system_commands(struct job *job, const struct project *project,
                                      struct build_place place)
{
	const char *sources = project_folder(job, project, place.sources);
	const char *objects = system_objects_folder(job, project, place);
	struct build_commands commands = {
		.configure = { { .folder = sources }, { .folder = sources } },
		.build.folder = sources,
	};

	switch (project->system) {
	case SYSTEM_CMAKE:
		cmake_commands(job, project, sources, objects, &commands);
		break;
	case SYSTEM_MESON:
		meson_commands(job, project, &commands);
		break;
	case SYSTEM_CARGO:
		cargo_command(job, project, sources, objects, &commands.build);
		break;
	case SYSTEM_AUTOTOOLS:
		autotools_commands(job, project, &commands);
		break;
	case SYSTEM_MAKE:
		// A makefile's own CC gives way to the command line, but not to the environment.
		SCRATCH_ADD(job->scratch, &commands.build.words, "make", jobs_option(job));
		scratch_extend(job->scratch, &commands.build.words, &project->compiler_variables);
		break;
	default:
		own_command(job, place.sources, &commands.build);
	}
	scratch_extend(job->scratch, &commands.build.words, &project->build_arguments);
	return commands;
}
