#include "instr/inspect/overlap.h"

#include "base/io/output_stream.h"
#include "cli/commands.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"
#include "cli/inspect/inspected_input.h"
#include "sample/inspect/overlap.h"

#define ONLY_COUNTS "overlap compares only instrumentation and sample profiles"

static struct {
	const char *output, *function;
	uint64_t value_cutoff, similarity_cutoff, hot_cutoff;
	bool context_sensitive;
} given = { .output = "-", .value_cutoff = UINT64_MAX, .hot_cutoff = SUMMARY_HOT_CUTOFF };

static struct option general_options[] = {
	{ "output", "o", "FILE", .text = &given.output, .help = "By default, standard output" },
	{ "function", .argument = "TEXT", .text = &given.function,
	  .help = "Details of the functions whose names contain it" },
	{ "value-cutoff", .argument = "N", .number = &given.value_cutoff,
	  .help = "Details of those with a count of N or more in TEST" },
	{ 0 },
};

static struct option instr_options[] = {
	{ "cs", .flag = &given.context_sensitive, .help = "Compare the context-sensitive records" },
	{ 0 },
};

static struct option sample_options[] = {
	{ "similarity-cutoff", .argument = "N", .number = &given.similarity_cutoff,
	  .help = "Details of those less similar than N per million" },
	{ "profile-summary-cutoff-hot", .argument = "N", .number = &given.hot_cutoff,
	  .max = SUMMARY_COLD_CUTOFF, .help = "Hot counts make up N per million (990000)" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "overlap [OPTION...] BASE TEST",
	.summary = "Measures how alike two profiles are.",
	.examples = "  pgokit overlap training.profdata production.profdata\n"
		    "  pgokit overlap --similarity-cutoff=800000 last-week.afdo today.afdo",
	.groups =
		(const struct option_group[]){
			{ "Options", general_options },
			{ NULL, kind_options },
			{ "Instrumentation profiles", instr_options },
			{ "Sample profiles", sample_options },
			{ NULL, sample_read_options },
			{ NULL, library_options },
			{ 0 },
		},
};

static struct pgokit_error *compare_counters(struct profile_file *base, struct profile_file *test,
                                             const struct function_pairs *pairs, struct buffer *out)
{
	uint64_t base_flags = base->instr.origin.flags, test_flags = test->instr.origin.flags;

	options_warn_unused(sample_options, "on instrumentation profiles");
	options_warn_unused(sample_read_options, "on instrumentation profiles");
	if (!((base_flags | test_flags) & INSTR_IR))
		options_warn_unused(instr_options, "on front-end profiles");
	else if ((base_flags ^ test_flags) & INSTR_IR)
		warning(&printed_warnings,
		        "only %s is an IR-level profile, so the counters of the two do not "
		        "correspond",
		        (base_flags & INSTR_IR ? base : test)->input.path);
	return instr_overlap(pairs, out);
}

static struct pgokit_error *get_samples(struct profile_file *file, struct sample_overlap_input *out)
{
	struct pgokit_error *err = sample_origin_summarize(&file->sample_origin, &file->samples);

	*out = (struct sample_overlap_input){ &file->samples, file->input.path,
		                              summary_threshold(&file->sample_origin.summary,
		                                                (uint32_t)given.hot_cutoff) };
	return err;
}

static struct pgokit_error *compare_samples(struct profile_file *base, struct profile_file *test,
                                            struct buffer *out)
{
	const struct sample_overlap_options options = { given.function, given.value_cutoff,
		                                        given.similarity_cutoff };
	struct sample_overlap_input first, second;
	struct pgokit_error *err;

	options_warn_unused(instr_options, "on sample profiles");
	read_options_warn_unused_mark();
	if ((err = get_samples(base, &first)) || (err = get_samples(test, &second)))
		return err;
	return sample_overlap(&first, &second, &options, out);
}

static struct pgokit_error *read_side(struct loaded_profile *profile, enum side side,
                                      struct function_pairs *pairs)
{
	const struct profile_file *file = &profile->file;
	const struct record_visitor visitor =
		function_pairs_visitor(pairs, side, &file->instr.origin);
	const char *path = file->input.path;
	struct pgokit_error *err;

	bool is_memprof =
		file->format == PROFILE_MEMPROF_RAW || file->format == PROFILE_MEMPROF_YAML;
	if (!is_memprof && (err = profile_read_and_visit(profile, 0, visitor, &printed_warnings)))
		return err;
	bool has_memprof = !memprof_is_empty(&file->memprof);
	if (is_memprof || (has_memprof && !file->instr.origin.has_records))
		return error_new(ERROR_UNSUPPORTED, "%s has only MemProf data, and " ONLY_COUNTS,
		                 path);
	if (has_memprof)
		warning(&printed_warnings, "%s: its MemProf data is not compared", path);
	return NULL;
}

static struct pgokit_error *compare(struct profile_file *base, struct profile_file *test,
                                    const struct function_pairs *pairs, enum profile_kind kind,
                                    struct buffer *out)
{
	bool base_is_sample = base->format == PROFILE_SAMPLE;
	bool test_is_sample = test->format == PROFILE_SAMPLE;

	if (base_is_sample != test_is_sample && base->format != PROFILE_EMPTY &&
	    test->format != PROFILE_EMPTY)
		return error_new(
			ERROR_USAGE,
			"cannot compare profiles of different kinds: %s is %s, and %s is %s",
			base->input.path, profile_format_phrase(base->format), test->input.path,
			profile_format_phrase(test->format));
	return base_is_sample || test_is_sample || kind == PROFILE_KIND_SAMPLE
	               ? compare_samples(base, test, out)
	               : compare_counters(base, test, pairs, out);
}

static struct pgokit_error *compare_files(const char *base_path, const char *test_path,
                                          const struct read_options *options)
{
	const struct instr_overlap_options counter_options = {
		.base_path = base_path,
		.test_path = test_path,
		.context_sensitive = given.context_sensitive,
		.function = given.function,
		.value_cutoff = given.value_cutoff,
	};
	AUTO(profile_close) struct loaded_profile base = { 0 };
	AUTO(profile_close) struct loaded_profile test = { 0 };
	AUTO(function_pairs_free) struct function_pairs pairs = { .options = &counter_options };
	AUTO(output_stream_free) struct output_stream out = OUTPUT_STREAM(given.output);
	struct pgokit_error *err;

	if ((err = inspected_input_open(base_path, given.output, options, &base)) ||
	    (err = read_side(&base, SIDE_BASE, &pairs)) ||
	    (err = inspected_input_open(test_path, given.output, options, &test)))
		return err;
	profile_share_layouts(&test, &base);
	if ((err = read_side(&test, SIDE_TEST, &pairs)) ||
	    (err = compare(&base.file, &test.file, &pairs, options->kind, &out.buffer)))
		return err;
	return output_stream_finish(&out);
}

struct pgokit_error *run_overlap(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	struct read_options options;
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	options_warn_unused(library_options, "on overlap");
	if (line.operands.len != 2)
		return error_new(ERROR_USAGE,
		                 "expected two profiles, found %zu; see 'pgokit overlap --help'",
		                 line.operands.len);
	if ((err = read_options_get(&options)))
		return err;
	if (options.kind == PROFILE_KIND_MEMPROF)
		return error_new(ERROR_USAGE, "--memory: " ONLY_COUNTS);
	return compare_files(line.operands.items[0], line.operands.items[1], &options);
}
