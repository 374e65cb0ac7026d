#include "optimize/project/shims.h"

#include <unistd.h>

#include "base/io/path.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/wrapper.h"
#include "process/find.h"
#include "toolchain/compiler.h"

#define COMPILER_NAMES "c++ c89 c99 cc clang clang++ g++ gcc"

// A cache that runs the wrapper, instead of being run by it, sees the same command in every build,
// and would answer with the baseline's objects. These turn it off.
static const char *const cache_switches[] = { "CCACHE_DISABLE", "SCCACHE_RECACHE",
	                                      "BUILDCACHE_DISABLE" };

static const struct language {
	const char *variable, *cmake_name;
} languages[] = { { "CC", "C" }, { "CXX", "CXX" } };

// The names of a C compiler and its C++ twin.
static const char *const twins[][2] = { { "clang", "clang++" }, { "gcc", "g++" } };

static bool is_program(const char *path)
{
	return access(path, X_OK) == 0 && !path_is_folder(path);
}

// The path stays a link, since ccache and clang go by the name that they are called with.
static const char *locate(struct job *job, const char *name)
{
	AUTO_FREE char *path = find_program(name);

	if (!path || !is_program(path))
		return NULL;
	return path[0] == '/' ? scratch_text(job->scratch, str_from(path))
	                      : job_path(job, job->home, path);
}

// Such as "gcc", "clang++-22" or "x86_64-linux-gnu-gcc-12".
static bool is_compiler_name(struct job *job, const char *name)
{
	struct str start, last;

	if (!str_split_last(str_from(name), '-', &start, &last))
		return text_is_among(name, COMPILER_NAMES);
	if (last.len && !last.data[strspn(last.data, "0123456789.")])
		return is_compiler_name(job, scratch_text(job->scratch, start));
	return text_is_among(last.data, COMPILER_NAMES);
}

static void add_compilers_in(struct job *job, const char *path, struct text_list *shims)
{
	DIR *folder = opendir(path);
	struct shim known;

	if (!folder)
		return;
	for (const char *name; (name = folder_next_name(folder));) {
		if (!is_compiler_name(job, name) || shims_find(shims, name, &known))
			continue;
		const char *compiler = locate(job, name);
		if (compiler)
			shims_add(job->scratch, shims,
			          (struct shim){ path_name(compiler), "", compiler });
	}
	closedir(folder);
}

static void add_programs_on_path(struct job *job, struct text_list *shims)
{
	const char *path = getenv("PATH");

	for (struct str rest = str_from(path ? path : ""), folder; rest.len;) {
		str_split(rest, ':', &folder, &rest);
		add_compilers_in(job, scratch_text(job->scratch, folder), shims);
	}
	for (const char *const *name = compiler_caches; *name; name++) {
		const char *launcher = locate(job, *name);
		if (launcher)
			shims_add(job->scratch, shims, (struct shim){ *name, launcher, "" });
	}
	shims_add(job->scratch, shims, (struct shim){ LAUNCHER_LINK, "", "" });
}

// A compiler as the user chose it: "clang", "ccache clang -m64", or a path with spaces.
struct choice {
	struct shim shim;
	struct text_list words; // the name of its link, and any arguments
};

static struct pgokit_error *parse_choice(struct job *job, const char *variable, const char *value,
                                         struct choice *out)
{
	struct text_list words = { 0 };

	if (strchr(value, '/') && is_program(value))
		SCRATCH_ADD(job->scratch, &words, value);
	else
		scratch_split(job->scratch, &words, value);
	size_t at = words.len > 1 && compiler_is_cache(words.items[0]);
	for (size_t i = 0; i <= at; i++) {
		const char *name = words.len ? words.items[i] : value, *path = locate(job, name);
		if (!path)
			return error_new(ERROR_USAGE,
			                 "%s names '%s', which is not a program on PATH", variable,
			                 name);
		out->shim = (struct shim){ path_name(path), i ? out->shim.compiler : "", path };
	}
	SCRATCH_ADD(job->scratch, &out->words, out->shim.name);
	scratch_append(job->scratch, &out->words, words.items + at + 1, words.len - at - 1);
	return NULL;
}

// If the argument chooses the language's compiler, returns where its value starts.
static const char *chosen_in(struct job *job, const char *argument, const struct language *language)
{
	const char *name = scratch_printf(job->scratch, "CMAKE_%s_COMPILER", language->cmake_name);
	const char *rest = text_after(argument, language->variable);

	if (!rest)
		rest = text_after(argument + (text_after(argument, "-D") ? 2 : 0), name);
	rest = rest && (*rest == '=' || *rest == ':') ? strchr(rest, '=') : NULL;
	return rest ? rest + 1 : NULL;
}

// Arguments that choose a compiler are taken out, and count as if they had set its variable.
static const char *take_choice(struct job *job, struct text_list *arguments,
                               const struct language *language, const char *value)
{
	struct text_list kept = { 0 };

	for (size_t i = 0; i < arguments->len; i++) {
		size_t at = i + (strcmp(arguments->items[i], "-D") == 0 && i + 1 < arguments->len);
		const char *chosen = chosen_in(job, arguments->items[at], language);
		if (chosen) {
			value = chosen;
			i = at;
		} else {
			SCRATCH_ADD(job->scratch, &kept, arguments->items[i]);
		}
	}
	*arguments = kept;
	return value;
}

// LLVM's own packages have "clang-22", but only a plain "clang++", which is the same program.
static const char *find_plain_twin(struct job *job, const char *path, const char *name)
{
	const char *twin =
		scratch_printf(job->scratch, "%.*s%s", STR_ARGS(path_folder(path)), name);
	const char *real = scratch_real_path(job->scratch, path);
	const char *real_twin = scratch_real_path(job->scratch, twin);

	return real && real_twin && strcmp(real, real_twin) == 0 ? twin : NULL;
}

// With only CC=clang, a project's C++ would go to g++, and get no profile.
static void choose_twin(struct job *job, const struct choice *chosen, size_t language,
                        struct choice *out)
{
	const char *path = chosen->shim.compiler;

	for (size_t i = 0; !out->words.len && i < ARRAY_LEN(twins); i++) {
		const char *name = scratch_replace(job->scratch, path_name(path),
		                                   twins[i][!language], twins[i][language]);
		const char *twin =
			scratch_printf(job->scratch, "%.*s%s", STR_ARGS(path_folder(path)), name);
		if (strcmp(twin, path) == 0 ||
		    (!is_program(twin) && !(twin = find_plain_twin(job, path, twins[i][language]))))
			continue;
		out->shim = (struct shim){ name, chosen->shim.launcher, twin };
		SCRATCH_ADD(job->scratch, &out->words, name);
	}
}

static struct pgokit_error *add_chosen_compilers(struct job *job, struct project *project)
{
	struct choice choices[ARRAY_LEN(languages)] = { 0 };
	struct pgokit_error *err;

	for (size_t i = 0; i < ARRAY_LEN(languages); i++) {
		const char *value = getenv(languages[i].variable);
		value = take_choice(job, &project->configure_arguments, &languages[i], value);
		value = take_choice(job, &project->build_arguments, &languages[i], value);
		if (value && *value &&
		    (err = parse_choice(job, languages[i].variable, value, &choices[i])))
			return err;
	}
	for (size_t i = 0; i < ARRAY_LEN(languages); i++) {
		struct buffer text = { 0 };
		if (!choices[i].words.len && choices[!i].words.len)
			choose_twin(job, &choices[!i], i, &choices[i]);
		if (!choices[i].words.len)
			continue;
		shims_add(job->scratch, &project->shims, choices[i].shim);
		buffer_printf(&text, "%s=", languages[i].variable);
		list_quote(&choices[i].words, &text);
		SCRATCH_ADD(job->scratch, &project->compiler_variables,
		            scratch_take(job->scratch, &text));
	}
	return NULL;
}

struct pgokit_error *shims_choose(struct job *job, struct project *project)
{
	const char *cache = getenv("RUSTC_WRAPPER");

	cache = cache && *cache ? locate(job, cache) : NULL;
	shims_add(job->scratch, &project->shims,
	          (struct shim){ RUSTC_LINK, cache ? cache : "", "" });
	// The C that build scripts compile is left alone.
	if (project->system == SYSTEM_CARGO)
		return NULL;
	add_programs_on_path(job, &project->shims);
	return add_chosen_compilers(job, project);
}

uint64_t shims_identify(const struct text_list *shims)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < shims_count(shims); i++) {
		struct shim shim = shims_get(shims, i);
		struct stat status = { 0 };
		if (*shim.compiler)
			stat(shim.compiler, &status);
		uint64_t hash = hash_add_text(hash_add_text(0, shim.compiler), shim.launcher);
		hash = hash_add_number(hash, (uint64_t)status.st_size);
		sum += hash_add_number(hash, (uint64_t)status.st_mtime);
	}
	return sum;
}

struct pgokit_error *shims_install(struct job *job, const struct project *project,
                                   const char *build_folder, const struct text_list *tools)
{
	const char *links = job_path(job, build_folder, LINKS_FOLDER);
	struct pgokit_error *err = folder_create_all(links);

	for (size_t i = 0; !err && i < shims_count(&project->shims); i++)
		err = link_replace(job->self,
		                   job_path(job, links, shims_get(&project->shims, i).name));
	for (size_t i = 0; !err && i + 1 < tools->len; i += 2)
		err = link_replace(tools->items[i + 1], job_path(job, links, tools->items[i]));
	return err;
}

// A toolchain file or a preset may name a compiler by its full path, which no link can stand in
// for.
static void add_cmake_launchers(struct job *job, const char *links, struct text_list *changes)
{
	static const char *const jobs[] = { "COMPILER", "LINKER" };

	for (size_t i = 0; i < ARRAY_LEN(languages); i++)
		for (size_t j = 0; j < ARRAY_LEN(jobs); j++) {
			const char *name = scratch_printf(job->scratch, "CMAKE_%s_%s_LAUNCHER",
			                                  languages[i].cmake_name, jobs[j]);
			if (!getenv(name))
				SCRATCH_ADD(job->scratch, changes,
				            scratch_printf(job->scratch, "%s=%s/" LAUNCHER_LINK,
				                           name, links));
		}
}

void shims_environment(struct job *job, const struct project *project, const char *build_folder,
                       struct text_list *changes, struct text_list *restored)
{
	struct scratch *scratch = job->scratch;
	const char *links = job_path(job, build_folder, LINKS_FOLDER), *path = getenv("PATH");

	SCRATCH_ADD(scratch, changes,
	            scratch_printf(scratch, "RUSTC_WRAPPER=%s/" RUSTC_LINK, links));
	if (project->system == SYSTEM_CARGO)
		return;
	SCRATCH_ADD(scratch, changes,
	            scratch_printf(scratch, "PATH=%s:%s", links, path ? path : "/usr/bin:/bin"));
	// make would take an empty name for the compiler.
	for (size_t i = 0; i < ARRAY_LEN(languages); i++)
		SCRATCH_ADD(scratch, changes, languages[i].variable);
	scratch_extend(scratch, changes, &project->compiler_variables);
	add_cmake_launchers(job, links, changes);
	for (size_t i = 0; i < ARRAY_LEN(cache_switches); i++) {
		const char *name = cache_switches[i], *value = getenv(name);
		SCRATCH_ADD(scratch, changes, scratch_printf(scratch, "%s=1", name));
		SCRATCH_ADD(scratch, restored,
		            value ? scratch_printf(scratch, "%s=%s", name, value) : name);
	}
}
