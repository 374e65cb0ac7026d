#include "cli/merge_options.h"

static struct sample_output_options output;
static bool write_vtables;

struct option merge_sample_options[] = {
	{ "compress-all-sections", .flag = &output.write.compress,
	  .help = "Compress extbinary output with zlib" },
	{ "use-md5", .flag = &output.write.use_md5, .help = "Write hashes in place of names" },
	{ "gen-partial-profile", .flag = &output.is_partial,
	  .help = "Functions without samples need not be cold" },
	{ "split-layout", .flag = &output.write.split_layout,
	  .help = "Set functions without inlined calls apart" },
	{ "prof-sym-list", .argument = "FILE", .text = &output.symbols_path,
	  .help = "Add the program's symbols, one on each line" },
	{ "drop-profile-symbol-list", .flag = &output.drop_symbols,
	  .help = "Leave out the symbol lists of the inputs" },
	{ "extbinary-write-vtable-type-prof", .flag = &write_vtables,
	  .help = "Write vtable counts (if there are any)" },
	{ 0 },
};

struct sample_output_options merge_sample_options_get(void)
{
	if (option_is_given(merge_sample_options, "extbinary-write-vtable-type-prof"))
		output.write.vtables = write_vtables ? SAMPLE_VTABLES_ALWAYS : SAMPLE_VTABLES_NEVER;
	return output;
}
