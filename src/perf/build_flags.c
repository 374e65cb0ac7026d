#include "perf/build_flags.h"

#include "perf/program.h"
#include "process/process.h"

// By itself, clang enables cost-benefit inlining only for instrumentation profiles. -Xclang avoids
// the warning of an unused argument that -mllvm gives when linking.
#define INLINING_FLAGS "-Xclang -mllvm -Xclang -inline-enable-cost-benefit-analysis"

// Cargo strips the debug information from a release build, unless a later flag overrides that.
#define RUST_DEBUG_FLAGS "-Cdebuginfo=1 -Cstrip=none"

void build_flags_for_clang(bool is_decoded, struct buffer *out)
{
	buffer_printf(out, "%s " INLINING_FLAGS, clang_sampling_flags(is_decoded));
}

static struct pgokit_error *list_rustc_options(const char *rustc, const char *question,
                                               struct buffer *out)
{
	const char *words[] = { rustc, question, NULL };
	AUTO(buffer_free) struct buffer errors = { 0 };
	const struct process_options options = {
		.environment = (const char *[]){ "RUSTC_BOOTSTRAP=1", NULL },
		.output.capture = out,
		.errors.capture = &errors,
	};
	int status;
	struct pgokit_error *err =
		process_run(&(struct text_list){ .items = words, .len = 2 }, &options, &status);

	if (err)
		return error_prefix(err,
		                    "the flags depend on the release of rustc, which must be on "
		                    "PATH or named by RUSTC: ");
	if (!status)
		return buffer_error(out);
	struct str message = str_trim(buffer_contents(&errors));
	return error_new(ERROR_SYSTEM, "`%s %s` exited with status %d%s%.*s", rustc, question,
	                 status, message.len ? ": " : "", STR_ARGS(message));
}

struct pgokit_error *build_flags_for_rustc(struct buffer *out)
{
	// Later releases have the second name, and a stable option would move from -Z to -C.
	static const char *const names[] = { "debug-info-for-profiling",
		                             "debuginfo-for-profiling" };
	static const char *const questions[] = { "-Zhelp", "-Chelp" };
	const char *rustc = getenv("RUSTC");
	struct pgokit_error *err;

	rustc = rustc && *rustc ? rustc : "rustc";
	for (size_t i = 0; i < ARRAY_LEN(questions); i++) {
		AUTO(buffer_free) struct buffer help = { 0 };
		if ((err = list_rustc_options(rustc, questions[i], &help)))
			return err;
		for (size_t j = 0; j < ARRAY_LEN(names); j++)
			if (str_contains(buffer_contents(&help), names[j])) {
				buffer_printf(out, RUST_DEBUG_FLAGS " %.2s%s", questions[i],
				              names[j]);
				return NULL;
			}
	}
	return error_new(ERROR_UNSUPPORTED,
	                 "%s has no option like -Z%s, which sample profiles need", rustc, names[0]);
}
