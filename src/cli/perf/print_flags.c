#include "cli/perf/print_flags.h"

#include "base/io/output.h"
#include "perf/program.h"
#include "perf/trace/thread_state.h"

// By itself, clang enables cost-benefit inlining only for instrumentation profiles. -Xclang avoids
// the warning of an unused argument that -mllvm gives when linking.
#define INLINING_FLAGS "-Xclang -mllvm -Xclang -inline-enable-cost-benefit-analysis"

static bool wants_clang;

struct option print_flags_options[] = {
	{ "print-cflags", .flag = &wants_clang,
	  .help = "Print the flags for the sampled and the optimised build" },
	{ 0 },
};

bool print_flags_is_asked(void)
{
	return wants_clang;
}

struct pgokit_error *print_flags(int word_count)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	if (word_count > 1)
		return error_new(ERROR_USAGE, "--print-cflags takes no other arguments");
	buffer_printf(&out, "%s " INLINING_FLAGS "\n", clang_sampling_flags(THREAD_STATE_IS_KNOWN));
	return output_write("-", &out);
}
