#include "optimize/project/advice.h"

#include <unistd.h>

#include "optimize/wrapper/wrapper.h"

#define NEEDS_SHELL "no shell expands $, ~ or * in this command; put it in sh -c \"...\""

static bool has_line_with(const char *log, const char *part, const char *other_part)
{
	for (struct str rest = str_from(log), line; rest.len;) {
		str_split(rest, '\n', &line, &rest);
		if (str_contains(line, part) && str_contains(line, other_part))
			return true;
	}
	return false;
}

static const char *advise_on_flags(struct job *job, const char *log, unsigned release)
{
	if (strstr(log, "libclang_rt.profile"))
		return scratch_printf(
			job->scratch,
			"install clang's profile runtime, which is a part of compiler-rt "
			"(Debian: libclang-rt-%u-dev), or use --method=samples, which "
			"needs none",
			release);
	if (strstr(log, "profiler_builtins"))
		return "use a rustc that has the profile runtime, as rustup's do, or use "
		       "--method=samples, which needs none";
	if (strstr(log, "-lgcov"))
		return scratch_printf(
			job->scratch,
			"install gcc's profile runtime, libgcov (Debian: libgcc-%u-dev)", release);
	if (has_line_with(log, "undefined", "__llvm_profile_") ||
	    has_line_with(log, "undefined", "__gcov_"))
		return "the profile runtime was not linked; link with the compiler that compiles, "
		       "and not with ld, -nostdlib or another compiler";
	if (job->request->adds_lto)
		return "the baseline builds, so the added flags are the cause; try without --lto";
	return "the baseline builds, so the added flags are the cause; the log shows which "
	       "command minds them";
}

static bool has_script_with_crlf(const char *path)
{
	struct file_head head;
	struct str line, rest;
	uint64_t hash;

	error_free(file_hash_with_head(path, &hash, &head));
	str_split((struct str){ head.bytes, head.len }, '\n', &line, &rest);
	return str_starts_with(line, "#!") && str_contains(line, "\r");
}

const char *advise_on_program_name(struct job *job, const char *word, const char *folder)
{
	const char *path = scratch_resolve(job->scratch, folder, word);

	if (has_script_with_crlf(path))
		return "the script's lines end in CRLF; save it with LF alone";
	if (path_exists(path) && !strchr(word, '/'))
		return scratch_printf(job->scratch,
		                      "write ./%s, since a bare name is looked for on PATH", word);
	if (path_exists(path) && access(path, X_OK) != 0)
		return "make the file executable, or put its interpreter before it";
	if (strpbrk(word, "$~"))
		return NEEDS_SHELL;
	return NULL;
}

static const char *advise_on_own_command(struct job *job, bool is_missing)
{
	const struct text_list *command = &job->request->build_command;
	const char *advice =
		is_missing ? advise_on_program_name(job, command->items[0], job->source) : NULL;

	FOR_EACH(word, command)
		if (!advice && strpbrk(*word, "$*") && !list_has(command, "-c"))
			advice = NEEDS_SHELL;
	return advice;
}

const char *advise_on_build(struct job *job, const char *log, unsigned release)
{
	bool is_missing = strstr(log, "\ncannot run ");
	const char *advice = job->request->build_command.len && !release
	                             ? advise_on_own_command(job, is_missing)
	                             : NULL;

	if (strstr(log, WRITES_ORIGINALS))
		return "give --source the folder that holds all that the build writes in, and "
		       "name the project in it with --build, such as --build='make -C app'";
	if (advice || is_missing)
		return advice ? advice : "install that program, or put it on PATH";
	if (release)
		return advise_on_flags(job, log, release);
	return "this is the project's ordinary release build, so see that it builds by hand; pass "
	       "its options with --configure-arg and --build-arg, or name another way with "
	       "--build-system or --build";
}
