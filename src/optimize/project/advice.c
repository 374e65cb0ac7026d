#include "optimize/project/advice.h"

#include "optimize/wrapper/wrapper.h"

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

const char *advise_on_build(struct job *job, const char *log, unsigned release)
{
	if (strstr(log, WRITES_ORIGINALS))
		return "give --source the folder that holds all that the build writes in, and name "
		       "the "
		       "project in it with --build, such as --build='make -C app'";
	if (has_line_with(log, "cannot run ", ": No such file"))
		return "install that program, or put it on PATH";
	if (release)
		return advise_on_flags(job, log, release);
	return "this is the project's ordinary release build, so see that it builds by hand; pass "
	       "its options with --configure-arg and --build-arg, or name another way with "
	       "--build-system or --build";
}
