#include "explain/refusals.h"

#include <inttypes.h>

#include "instr/target/target.h"

struct wording {
	const char *detail, *fix;
};

// A compiler that has no wording of its own shares clang's.
static const struct wording wordings[REFUSAL_COUNT][COMPILER_COUNT] = {
	[REFUSAL_WANTS_SAMPLES] = {
		[COMPILER_CLANG] = { "compiled with -fprofile-sample-use, but this is an "
		                     "instrumentation profile",
		                     "give it to clang with -fprofile-use" },
		[COMPILER_RUSTC] = { "compiled with -Zprofile-sample-use, but this is an "
		                     "instrumentation profile",
		                     "give it to rustc with -Cprofile-use" },
	},
	[REFUSAL_WANTS_COUNTERS] = {
		[COMPILER_CLANG] = { "compiled with -fprofile-use, but this is a sample profile",
		                     "give it to clang with -fprofile-sample-use" },
		[COMPILER_RUSTC] = { "compiled with -Cprofile-use, but this is a sample profile",
		                     "give it to rustc with " RUSTC_SAMPLE_USE },
	},
	[REFUSAL_NO_PROBES] = {
		[COMPILER_CLANG] = { "without pseudo-probes, which are what this profile counts",
		                     "compile with -fpseudo-probe-for-profiling" },
		[COMPILER_RUSTC] = { "without pseudo-probes, which are what this profile counts",
		                     "sample a build made by rustc, which gives a profile by line" },
	},
	[REFUSAL_FRONT_END_PROFILE] = {
		[COMPILER_CLANG] = { "IR, but only clang's front end can apply this profile",
		                     "give it to clang with -fprofile-instr-use, or profile a build "
		                     "made with -fprofile-generate" },
		[COMPILER_RUSTC] = { "compiled by rustc, which cannot optimise with the counters of "
		                     "-Cinstrument-coverage",
		                     "profile a build made with -Cprofile-generate" },
		[COMPILER_PGOKIT_CC] = { "compiled through 'pgokit cc', but only clang's front end can "
		                         "apply this profile",
		                         "give it to clang with -fprofile-instr-use, or profile a "
		                         "build made with -fprofile-generate" },
	},
	[REFUSAL_IR_PROFILE] = {
		[COMPILER_CLANG] = { "instrumented by -fprofile-instr-generate, but this profile "
		                     "comes from -fprofile-generate",
		                     "use the profile that this build writes" },
		[COMPILER_RUSTC] = { "instrumented by -Cinstrument-coverage, but this profile comes "
		                     "from -Cprofile-generate",
		                     "use the profile that this build writes" },
	},
	[REFUSAL_COVERAGE_PROFILE] = {
		[COMPILER_CLANG] = { "in need of counts, but this profile says only what ran",
		                     "profile a build made with plain -fprofile-generate" },
		[COMPILER_RUSTC] = { "in need of counts, but this profile says only what ran",
		                     "profile a build made with plain -Cprofile-generate" },
	},
	[REFUSAL_TOO_STALE] = {
		[COMPILER_CLANG] = { "so changed that clang fails with an error: most of the hot "
		                     "functions have other checksums",
		                     "profile the program again" },
	},
	[REFUSAL_TOO_NEW] = {
		[COMPILER_CLANG] = { "compiled by a clang that cannot read this profile",
		                     "convert it with --repair, or with pgokit merge --for-llvm" },
		[COMPILER_RUSTC] = { "compiled by a rustc that cannot read this profile",
		                     "convert it with --repair, or with pgokit merge --for-llvm" },
	},
};

const char *describe_refusal(const struct findings *findings, const struct code_unit *unit,
                             struct buffer *out)
{
	enum code_refusal refusal = findings_unit_refusal(findings, unit);
	const struct wording *wording = &wordings[refusal][unit->use.compiler];

	if (!wording->detail)
		wording = &wordings[refusal][COMPILER_CLANG];
	buffer_text(out, wording->detail);
	if (refusal == REFUSAL_TOO_NEW)
		buffer_printf(out, ": it has version %" PRIu32 ", and %s %u reads up to %" PRIu32,
		              findings->profile.indexed_version,
		              unit->use.compiler == COMPILER_RUSTC ? "LLVM" : "clang",
		              unit->release, instr_release_version(unit->release));
	return wording->fix;
}
