#include "cli/perf/print_flags.h"

#include "base/io/output.h"
#include "perf/build_flags.h"
#include "perf/trace/thread_state.h"

static bool wants_clang, wants_rustc;

struct option print_flags_options[] = {
	{ "print-cflags", .flag = &wants_clang,
	  .help = "Print the flags for the sampled and the optimised build" },
	{ "print-rustflags", .flag = &wants_rustc,
	  .help = "Print them for rustc; stable Rust also needs RUSTC_BOOTSTRAP=1" },
	{ 0 },
};

bool print_flags_is_asked(void)
{
	return wants_clang || wants_rustc;
}

struct pgokit_error *print_flags(int word_count)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct pgokit_error *err;

	if (word_count > 1)
		return error_new(ERROR_USAGE, "--print-%s takes no other arguments",
		                 wants_clang ? "cflags" : "rustflags");
	if (wants_clang)
		build_flags_for_clang(THREAD_STATE_IS_KNOWN, &out);
	else if ((err = build_flags_for_rustc(&out)))
		return err;
	buffer_char(&out, '\n');
	return output_write("-", &out);
}
