#include <inttypes.h>

#include "base/io/output.h"
#include "base/io/output_stream.h"
#include "binary/debug_file.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/perf/commands.h"
#include "perf/data/data_file.h"
#include "perf/data/left_out.h"
#include "perf/machine/block_table.h"
#include "perf/machine/object_input.h"

#define BUILD_ADVICE                                                                               \
	"build it with clang 19 or later and -fbasic-block-address-map -mllvm "                    \
	"-pgo-analysis-map=func-entry-count,bb-freq,br-prob"

static struct {
	const char *output, *samples, *llc;
	int format;
	bool is_long;
} given = { .output = "-" };

static struct option options[] = {
	{ "format", .choice = &given.format,
	  .choices = (const struct option_choice[]){ { "csv", BLOCKS_CSV },
	                                             { "json", BLOCKS_JSON },
	                                             { 0 } },
	  .help = "JSON has all that --long has (csv)" },
	{ "long", .flag = &given.is_long,
	  .help = "Add a header, address, size and successor probabilities" },
	{ "samples", .argument = "PERF_DATA", .text = &given.samples,
	  .help = "Add the frequencies measured in a recording" },
	{ "llc", .argument = "PROGRAM", .text = &given.llc,
	  .help = "What compiles IR (the newest on PATH)" },
	{ "output", "o", "FILE", .text = &given.output, .help = "Where to write (stdout)" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "blocks [OPTION...] FILE",
	.summary = "Prints function, block ID, and frequency relative to the entry block, for each "
		   "machine\n"
		   "block of an object, executable, shared library or IR file.",
	.examples = "  pgokit blocks module.ll\n"
		    "  pgokit blocks --long --samples=perf.data app",
	.groups = (const struct option_group[]){ { "Options", options }, { 0 } },
};

static struct pgokit_error *check_map(const struct block_map *map, const char *path, bool was_ir)
{
	size_t missing = 0;

	FOR_EACH(function, &map->functions)
		missing += !function->has_frequencies;
	if (!map->functions.len && was_ir)
		return error_new(
			ERROR_INVALID,
			"%s: it defines no function, or its target has no block address map", path);
	if (!map->functions.len)
		return error_new(ERROR_INVALID, "%s: no block address map; " BUILD_ADVICE, path);
	if (missing == map->functions.len && !given.samples)
		return error_new(ERROR_INVALID,
		                 "%s: the block address map has no frequencies; " BUILD_ADVICE,
		                 path);
	if (missing)
		warning(&printed_warnings,
		        "%s: %zu of %zu functions have no frequencies from the "
		        "compiler%s; " BUILD_ADVICE,
		        path, missing, map->functions.len,
		        given.samples ? "" : ", and are left out");
	return NULL;
}

static struct pgokit_error *read_names(struct binary *binary, struct binary **debug_file,
                                       struct binary_symbols *out)
{
	struct pgokit_error *err;

	if (binary_find_section(binary, ".symtab").exists)
		return binary_read_symbols(binary, out, NULL);
	if ((err = binary_open_debug_file(binary, NULL, debug_file)))
		return err;
	if (!*debug_file)
		warning(&printed_warnings, "%s: it is stripped, so addresses stand in for names",
		        binary->path);
	return binary_read_symbols(*debug_file ? *debug_file : binary, out, NULL);
}

static struct pgokit_error *measure(const struct binary *binary, struct program *program,
                                    struct code_counts *out)
{
	AUTO(collector_free) struct collector collector = { 0 };
	struct pgokit_error *err;

	if (binary->is_object)
		return error_new(
			ERROR_USAGE,
			"%s: --samples needs the linked program or library that was recorded",
			binary->path);
	if ((err = program_open(program, binary->path, NULL)) ||
	    (err = mapped_files_want(&collector.files, binary)) ||
	    (err = perf_data_read(given.samples, &collector)) ||
	    (err = collector_finish(&collector, &printed_warnings)) ||
	    (err = left_out_check(&collector.files, &printed_warnings)))
		return err;
	if (collector.lost)
		warning(&printed_warnings, "%s: %" PRIu64 " samples were lost", given.samples,
		        collector.lost);
	return counts_compute(program, &collector.files.binaries.items->recorded,
	                      trace_yield_of(&collector.files), out);
}

struct pgokit_error *blocks_command(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(binary_close) struct binary *binary = NULL, *debug_file = NULL;
	AUTO(block_map_free) struct block_map map = { 0 };
	AUTO_FREE struct binary_symbols functions = { 0 };
	AUTO(program_free) struct program program = { 0 };
	AUTO(counts_free) struct code_counts counts = { 0 };
	struct pgokit_error *err;
	bool was_ir;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (line.operands.len != 1)
		return error_new(ERROR_USAGE, "name one file; see 'pgokit blocks --help'");
	if ((err = output_check_spares(given.output, line.operands.items[0])) ||
	    (given.samples && (err = output_check_spares(given.output, given.samples))) ||
	    (err = object_input_open(line.operands.items[0], given.llc, &was_ir, &binary)) ||
	    (err = block_map_read(binary, &map)) || (err = check_map(&map, binary->path, was_ir)) ||
	    (err = read_names(binary, &debug_file, &functions)) ||
	    (given.samples && (err = measure(binary, &program, &counts))))
		return err;
	if (given.llc && !was_ir)
		warning(&printed_warnings,
		        "--llc has no effect on a file that is already compiled");
	struct block_table table = { &map, &functions, given.samples ? &counts : NULL,
		                     given.format == BLOCKS_JSON ? BLOCKS_JSON
		                     : given.is_long             ? BLOCKS_LONG_CSV
		                                                 : BLOCKS_CSV };
	AUTO(output_stream_free) struct output_stream out = OUTPUT_STREAM(given.output);
	block_table_write(&table, &out.buffer);
	return output_stream_finish(&out);
}
