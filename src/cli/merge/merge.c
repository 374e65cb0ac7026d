#include <inttypes.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/io/output_stream.h"
#include "cli/commands.h"
#include "cli/common/heap.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"
#include "cli/common/target_release.h"
#include "cli/merge/consume.h"
#include "cli/merge/merge_options.h"
#include "profile/input_list.h"

enum {
	OUTPUT_GCC = -1
};

static struct {
	const char *output, *renames, *keep, *drop, *consumed;
	struct text_list lists, weighted;
	int format, failure_mode;
	uint64_t threads;
	bool dump_inputs, watch, assume_finished;
} given = { .output = "-" };

static const struct option_choice failure_modes[] = {
	{ "any", FAIL_IF_ANY },
	{ "all", FAIL_IF_ALL },
	{ "warn", FAIL_NEVER },
	{ 0 },
};

static struct option input_options[] = {
	{ "input-files", "f", "LIST", .list = &given.lists,
	  .help = "A file of [WEIGHT,]PATH lines; - for stdin" },
	{ "weighted-input", .argument = "W,FILE", .list = &given.weighted,
	  .help = "Count this input W times" },
	{ "consume", .argument = "DIR", .text = &given.consumed,
	  .help = "Add its files to the output, and delete them" },
	{ "watch", .flag = &given.watch, .help = "Keep consuming until interrupted" },
	{ "assume-finished", .flag = &given.assume_finished,
	  .help = "Consume files whose writers cannot be seen" },
	{ "failure-mode", .choice = &given.failure_mode, .choices = failure_modes,
	  .help = "Fail if any input is bad, if all are, or never" },
	{ "remapping-file", "r", "FILE", .text = &given.renames,
	  .help = "Rename symbols by lines of 'OLD NEW'" },
	{ "num-threads", "j", "N", .number = &given.threads, .max = UINT32_MAX,
	  .help = "By default, one for each processor, up to 16" },
	{ "dump-input-file-list", .flag = &given.dump_inputs,
	  .help = "Print the inputs and their weights, and stop" },
	{ 0 },
};

static struct option output_options[] = {
	{ "output", "o", "FILE", .text = &given.output,
	  .help = "Written once it is complete; - for stdout" },
	{ "text", .choice = &given.format, .constant = OUTPUT_TEXT, .help = "Write text" },
	{ "extbinary", .choice = &given.format, .constant = OUTPUT_DEFAULT,
	  .help = "Write indexed, or extbinary samples (default)" },
	{ "binary", .choice = &given.format, .constant = OUTPUT_BINARY,
	  .help = "Write indexed, or plain binary samples" },
	{ "gcc", .choice = &given.format, .constant = OUTPUT_GCC },
	{ "function", .argument = "REGEX", .text = &given.keep,
	  .help = "Keep only the functions that match" },
	{ "no-function", .argument = "REGEX", .text = &given.drop,
	  .help = "Leave out the functions that match" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "merge [OPTION...] -o OUTPUT FILE|DIRECTORY...",
	.summary = "Adds up profiles from any LLVM release. Unless --for-llvm says otherwise, the "
		   "output\n"
		   "suits the toolchains that made the inputs.",
	.examples = "  pgokit merge -o app.profdata profiles/\n"
		    "  pgokit merge --sparse --failure-mode=all --salvage -f runs.txt -o "
		    "tests.profdata\n"
		    "  pgokit merge --consume raw/ --watch -o total.profdata\n"
		    "  pgokit merge --for-llvm=14 new.profdata -o old.profdata\n"
		    "  pgokit merge --text --weighted-input=3,a.profraw b.profraw",
	.groups =
		(const struct option_group[]){
			{ "Inputs", input_options },
			{ NULL, kind_options },
			{ "Output", output_options },
			{ NULL, target_release_options },
			{ "Instrumentation profiles", merge_instr_options },
			{ NULL, merge_indexed_options },
			{ NULL, merge_supplement_options },
			{ "Raw files that need their program", program_options },
			{ NULL, correlation_options },
			{ "MemProf profiles", merge_memprof_options },
			{ "Sample profiles", merge_sample_options },
			{ NULL, sample_read_options },
			{ NULL, library_options },
			{ 0 },
		},
};

static struct pgokit_error *gather_inputs(const struct text_list *operands, struct input_list *out)
{
	struct pgokit_error *err;

	FOR_EACH(path, operands)
		if ((err = input_list_add(out, *path, 1)))
			return err;
	FOR_EACH(text, &given.weighted)
		if ((err = input_list_add_weighted(out, *text)))
			return err;
	FOR_EACH(path, &given.lists)
		if ((err = input_list_add_listed(out, *path)))
			return err;
	return out->files.len ? NULL
	                      : error_new(ERROR_USAGE,
	                                  "no input files specified; see 'pgokit merge --help'");
}

static struct pgokit_error *dump_inputs(const struct input_list *inputs)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	FOR_EACH(input, &inputs->files)
		buffer_printf(&out, "%" PRIu64 ",%s\n", input->weight, input->path);
	return output_write("-", &out);
}

static void warn_of_unused_options(const struct merged_profile *merged)
{
	if (merged->is_sample) {
		const struct option *const tables[] = { merge_instr_options, merge_indexed_options,
			                                program_options, correlation_options };
		for (size_t i = 0; i < ARRAY_LEN(tables); i++)
			options_warn_unused(tables[i], "on sample profiles");
	} else {
		options_warn_unused(merge_sample_options, "on instrumentation profiles");
		options_warn_unused(sample_read_options, "on instrumentation profiles");
		read_options_warn_unused(merged->had_raw_counters, merged->had_raw_memprof);
		if (given.format == OUTPUT_TEXT)
			options_warn_unused(merge_indexed_options, "on text");
		if (!memprof_is_empty(&merged->memprof) && !merged->instr.records.len)
			options_warn_unused(merge_instr_options, "on MemProf data");
	}
	if (memprof_is_empty(&merged->memprof))
		options_warn_unused(merge_memprof_options, "without MemProf data");
}

static void show_progress(size_t done, size_t total)
{
	print_progress("Merging", done, total);
}

struct merge_request {
	struct output_options output;
	const struct renames *renames;
	bool has_warned_of_options;
};

static struct pgokit_error *merge(void *context, const struct merge_input *inputs, size_t count,
                                  struct pgokit_error **input_errors, struct buffer *out)
{
	AUTO(merged_profile_free) struct merged_profile merged = { 0 };
	struct merge_request *request = context;
	const struct output_options *output = &request->output;
	struct merge_options options = {
		.threads = (unsigned)given.threads,
		.failure_mode = (enum failure_mode)given.failure_mode,
		.input_errors = input_errors,
		.renames = request->renames,
		.progress = show_progress,
	};
	const struct instr_output_options instr = merge_instr_options_get(&options);
	const struct sample_output_options samples = merge_sample_options_get();
	struct pgokit_error *err;

	if ((err = read_options_get(&options.read)) ||
	    (err = merge_trusts_build_ids(&options.read.trust_build_ids)) ||
	    (err = profile_merge(inputs, count, &options, &printed_warnings, &merged)) ||
	    (err = merge_supplement(&merged, output->release)))
		return err;
	if (!request->has_warned_of_options)
		warn_of_unused_options(&merged);
	request->has_warned_of_options = true;
	if (!merged.is_sample && output->format != OUTPUT_TEXT && strcmp(given.output, "-") == 0 &&
	    isatty(STDOUT_FILENO))
		return error_new(
			ERROR_USAGE,
			"cannot write an indexed profile to a terminal; give -o FILE or --text");
	return merged.is_sample
	               ? merged_write_samples(&merged, output, &samples, &printed_warnings, out)
	               : merged_write_instr(&merged, output, &instr, &printed_warnings, out);
}

static struct pgokit_error *merge_by_consuming(const struct text_list *operands,
                                               struct merge_request *request)
{
	if (!given.consumed)
		return error_new(ERROR_USAGE, "%s needs --consume",
		                 given.watch ? "--watch" : "--assume-finished");
	if (strcmp(given.output, "-") == 0)
		return error_new(ERROR_USAGE, "--consume needs -o FILE, the total to add to");
	if (operands->len || given.lists.len || given.weighted.len || given.dump_inputs)
		return error_new(ERROR_USAGE, "--consume takes no other inputs, and lists none");
	if (given.keep || given.drop || given.renames ||
	    option_is_given(merge_supplement_options, "supplement-instr-with-sample"))
		return error_new(ERROR_USAGE,
		                 "--consume would filter, remap or supplement the total again "
		                 "each time; do that in a merge of its own");
	if (option_is_given(input_options, "failure-mode"))
		warning(&printed_warnings, "--failure-mode has no effect with --consume, which "
		                           "leaves bad files alone");
	const struct consume_options options = { .folder = given.consumed,
		                                 .total = given.output,
		                                 .assume_finished = given.assume_finished,
		                                 .merge = merge,
		                                 .context = request,
		                                 .warnings = &printed_warnings };
	heap_prepare_for_long_job(NULL);
	return run_consumer(&options, given.watch);
}

struct pgokit_error *run_merge(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(input_list_free) struct input_list inputs = { .warnings = &printed_warnings };
	AUTO(renames_free) struct renames renames = RENAMES_INIT;
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	options_warn_unused(library_options, "on merge");
	if (given.format == OUTPUT_GCC)
		return error_new(ERROR_UNSUPPORTED,
		                 "--gcc: GCC's format can be read but not written");
	struct merge_request request = { .output = { (enum output_format)given.format, 0,
		                                     given.keep, given.drop },
		                         .renames = given.renames ? &renames : NULL };
	if ((err = target_release_get(&request.output.release)))
		return err;
	if (given.consumed || given.watch || given.assume_finished)
		return merge_by_consuming(&line.operands, &request);
	inputs.output = given.output;
	if ((err = gather_inputs(&line.operands, &inputs)))
		return err;
	if (given.dump_inputs)
		return dump_inputs(&inputs);
	heap_prepare_for_long_job(inputs.files.items[0].path);
	AUTO(output_stream_free) struct output_stream out = OUTPUT_STREAM(given.output);
	out.avoids_other_disks = true;
	if ((given.renames && (err = renames_read(given.renames, &renames))) ||
	    (err = merge(&request, inputs.files.items, inputs.files.len, NULL, &out.buffer)))
		return err;
	return output_stream_finish(&out);
}
