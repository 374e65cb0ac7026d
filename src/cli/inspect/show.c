#include "instr/inspect/show.h"

#include "base/io/output_stream.h"
#include "cli/commands.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"
#include "cli/inspect/inspected_input.h"
#include "cli/inspect/show_html.h"
#include "memprof/yaml.h"
#include "profile/lookup.h"
#include "profile/sections.h"
#include "sample/inspect/show.h"
#include "sample/summary.h"

enum show_format {
	SHOW_TEXT,
	SHOW_JSON,
	SHOW_YAML
};

struct cutoff_list {
	uint32_t *items;
	size_t len, capacity;
};

static struct instr_show_options shown;

static struct {
	const char *output, *html;
	int format;
	struct text_list cutoffs;
	uint64_t hot_cutoff;
	bool symbols, sections;
} given = { .output = "-", .hot_cutoff = SUMMARY_HOT_CUTOFF };

static const struct option_choice formats[] = {
	{ "text", SHOW_TEXT },
	{ "json", SHOW_JSON },
	{ "yaml", SHOW_YAML },
	{ 0 },
};

static struct option general_options[] = {
	{ "output", "o", "FILE", .text = &given.output, .help = "By default, standard output" },
	{ "show-format", .choice = &given.format, .choices = formats,
	  .help = "JSON for samples, YAML for --debug-info" },
	{ "json", .choice = &given.format, .constant = SHOW_JSON,
	  .help = "The same as --show-format=json" },
	{ 0 },
};

static struct option page_options[] = {
	{ "html", .argument = "FILE", .text = &given.html,
	  .help = "Write a page to browse the whole profile in, and print nothing" },
	{ 0 },
};

static struct option function_options[] = {
	{ "all-functions", .flag = &shown.all_functions, .help = "Details of every function" },
	{ "function", .argument = "NAME", .text = &shown.function,
	  .help = "Details of the functions that match" },
	{ "topn", .argument = "N", .number = &shown.top_count, .help = "The N hottest functions" },
	{ "hot-func-list", .flag = &shown.hot_functions, .help = "The functions that are hot" },
	{ "profile-summary-cutoff-hot", .argument = "N", .number = &given.hot_cutoff,
	  .max = SUMMARY_COLD_CUTOFF, .help = "Hot counts make up N per million (990000)" },
	{ "detailed-summary", .flag = &shown.detailed_summary,
	  .help = "The least count within each percentile" },
	{ 0 },
};

static struct option instr_options[] = {
	{ "counts", .flag = &shown.counts, .help = "Block counts of the shown functions" },
	{ "ic-targets", .flag = &shown.values[VALUE_CALL_TARGET],
	  .help = "Their indirect call targets" },
	{ "memop-sizes", .flag = &shown.values[VALUE_MEMOP_SIZE],
	  .help = "Their sizes of memcpy and its like" },
	{ "show-vtables", .flag = &shown.values[VALUE_VTABLE], .help = "Their vtables" },
	{ "text", .flag = &shown.text, .help = "Them in the text format" },
	{ "showcs", .flag = &shown.context_sensitive,
	  .help = "The context-sensitive records, not the others" },
	{ "covered", .flag = &shown.covered, .help = "Only the names of the functions that ran" },
	{ "value-cutoff", .argument = "N", .number = &shown.value_cutoff,
	  .help = "Pass over functions whose counts are below N" },
	{ "list-below-cutoff", .flag = &shown.list_below_cutoff, .help = "List those instead" },
	{ "detailed-summary-cutoffs", .argument = "N,...", .list = &given.cutoffs,
	  .help = "The percentiles to show, per million" },
	{ "binary-ids", .flag = &shown.binary_ids,
	  .help = "The build IDs of the profiled programs" },
	{ "profile-version", .flag = &shown.version, .help = "The version of the file" },
	{ "temporal-profile-traces", .flag = &shown.traces, .help = "The order of first calls" },
	{ 0 },
};

static struct option sample_options[] = {
	{ "show-prof-sym-list", .flag = &given.symbols, .help = "The symbol list" },
	{ "show-sec-info-only", .flag = &given.sections,
	  .help = "Only the sections of an extbinary file" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "show [OPTION...] FILE",
	.summary = "Prints what a profile holds, as llvm-profdata does.",
	.examples = "  pgokit show --topn=10 app.profdata\n"
		    "  pgokit show --function=main --counts --ic-targets default.profraw\n"
		    "  pgokit show --json app.afdo\n"
		    "  pgokit show --html=report.html app.profdata",
	.groups =
		(const struct option_group[]){
			{ "Options", general_options },
			{ NULL, page_options },
			{ NULL, kind_options },
			{ "Instrumentation and sample profiles", function_options },
			{ "Instrumentation profiles", instr_options },
			{ "Sample profiles", sample_options },
			{ NULL, sample_read_options },
			{ "Raw files that need their program", program_options },
			{ NULL, library_options },
			{ 0 },
		},
};

static struct pgokit_error *refuse_format(enum show_format refused, const char *subject)
{
	if (given.format != (int)refused)
		return NULL;
	return error_new(ERROR_USAGE, "%s output is not supported for %s",
	                 refused == SHOW_JSON ? "JSON" : "YAML", subject);
}

static int compare_cutoffs(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void warn_of_each(const char *const *names, const char *where)
{
	for (; *names; names++) {
		option_warn_unused(function_options, *names, where);
		option_warn_unused(instr_options, *names, where);
	}
}

#define WARN_UNUSED(where, ...) warn_of_each((const char *const[]){ __VA_ARGS__, NULL }, where)

// As in llvm-profdata, --text and --covered replace the normal listing, so its options have no
// effect.
static void warn_of_unused_counter_options(const struct instr_profile *profile)
{
	const char *view = shown.text ? "with --text" : shown.covered ? "with --covered" : NULL;
	bool selects = shown.all_functions || (shown.function && *shown.function);

	options_warn_unused(sample_options, "on instrumentation profiles");
	options_warn_unused(sample_read_options, "on instrumentation profiles");
	if (!(profile->origin.flags & INSTR_IR))
		WARN_UNUSED("on front-end profiles", "showcs");
	if (view || shown.list_below_cutoff || !selects)
		WARN_UNUSED(view                      ? view
		            : shown.list_below_cutoff ? "with --list-below-cutoff"
		                                      : "without --all-functions or --function",
		            "counts", "ic-targets", "memop-sizes", "show-vtables");
	if (shown.text && !selects)
		warning(&printed_warnings,
		        "--text prints no function without --all-functions or --function");
	if (shown.text && selects)
		WARN_UNUSED(view, "value-cutoff");
	if (shown.covered && !shown.text)
		WARN_UNUSED(view, "value-cutoff", "function");
	if (view) {
		WARN_UNUSED(view, "topn", "hot-func-list", "profile-summary-cutoff-hot",
		            "detailed-summary", "detailed-summary-cutoffs", "binary-ids",
		            "profile-version", "temporal-profile-traces");
	} else if (!shown.hot_functions) {
		WARN_UNUSED("without --hot-func-list", "profile-summary-cutoff-hot");
		if (!shown.detailed_summary)
			WARN_UNUSED("without --detailed-summary or --hot-func-list",
			            "detailed-summary-cutoffs");
	}
}

// Checks the options against the profile, and completes `shown`.
static struct pgokit_error *prepare_counter_options(const struct instr_profile *profile,
                                                    struct cutoff_list *cutoffs)
{
	struct pgokit_error *err;
	uint64_t cutoff;

	if ((err = refuse_format(SHOW_JSON, "instr profiles")) ||
	    (err = refuse_format(SHOW_YAML, "instr profiles")))
		return err;
	warn_of_unused_counter_options(profile);
	FOR_EACH(list, &given.cutoffs) {
		for (struct str rest = str_from(*list), item; rest.len;) {
			str_split(rest, ',', &item, &rest);
			if (!str_to_u64(str_trim(item), 0, &cutoff) || cutoff >= SUMMARY_SCALE)
				return error_new(ERROR_USAGE,
				                 "--detailed-summary-cutoffs expects numbers below "
				                 "%d, found '%.*s'",
				                 SUMMARY_SCALE, STR_ARGS(item));
			if (!VECTOR_PUSH(cutoffs, (uint32_t)cutoff))
				return error_no_memory();
		}
	}
	mem_sort(cutoffs->items, cutoffs->len, sizeof(uint32_t), compare_cutoffs);
	shown.cutoffs = cutoffs->items;
	shown.cutoff_count = cutoffs->len;
	shown.hot_cutoff = (uint32_t)given.hot_cutoff;
	return NULL;
}

static void show_sample_functions(struct sample_profile *profile, struct buffer *out)
{
	bool is_all = shown.all_functions || !shown.function || !*shown.function;
	const struct name *wanted = is_all ? NULL : sample_name(profile, str_from(shown.function));
	bool found = is_all;

	out->failed |= !is_all && !wanted;
	FOR_EACH(function, &profile->functions) {
		if (is_all || (wanted && (*function)->name->hash == wanted->hash)) {
			sample_show_function(*function, out);
			buffer_checkpoint(out);
			found = true;
		}
	}
	if (!found)
		warning(&printed_warnings, "the profile has no top-level function named %s",
		        shown.function);
}

static struct pgokit_error *show_samples(struct sample_profile *samples,
                                         const struct sample_origin *origin, struct buffer *out)
{
	AUTO(summary_free) struct summary computed = { 0 };
	const struct summary *summary = origin->has_summary ? &origin->summary : &computed;
	struct pgokit_error *err;

	if ((err = refuse_format(SHOW_YAML, "sample profiles")))
		return err;
	options_warn_unused(instr_options, "on sample profiles");
	read_options_warn_unused_mark();
	if (given.sections) {
		options_warn_unused(function_options, "with --show-sec-info-only");
		if (given.symbols || given.format == SHOW_JSON)
			warning(&printed_warnings, "--%s has no effect with --show-sec-info-only",
			        given.symbols ? "show-prof-sym-list" : "json");
		if (origin->sections.len)
			sample_show_sections(origin, out);
		else
			warning(&printed_warnings,
			        "--show-sec-info-only: only extbinary files have sections");
		return NULL;
	}
	if (!shown.hot_functions && !shown.top_count)
		WARN_UNUSED("without --hot-func-list or --topn", "profile-summary-cutoff-hot");
	if (given.format != SHOW_JSON)
		show_sample_functions(samples, out);
	else if (shown.all_functions || !shown.function)
		sample_show_json(samples, out);
	else
		return error_new(
			ERROR_USAGE,
			"the JSON format is supported only when all functions are to be printed");
	if (given.symbols)
		sample_show_symbols(samples, out);
	if (!origin->has_summary && (err = sample_summarize(samples, &computed)))
		return err;
	if (shown.detailed_summary)
		sample_show_summary(summary, out);
	if (shown.hot_functions || shown.top_count)
		sample_show_hot_functions(samples,
		                          summary_threshold(summary, (uint32_t)given.hot_cutoff),
		                          shown.top_count, out);
	return NULL;
}

static void warn_of_all_options(const char *where)
{
	options_warn_unused(function_options, where);
	options_warn_unused(instr_options, where);
	options_warn_unused(sample_options, where);
	options_warn_unused(sample_read_options, where);
}

static struct pgokit_error *show_memprof(struct loaded_profile *loaded, struct buffer *out)
{
	struct profile_file *file = &loaded->file;
	struct pgokit_error *err;
	struct str bytes;

	if ((err = refuse_format(SHOW_JSON, "MemProf")))
		return err;
	warn_of_all_options("on MemProf data");
	if (file->format == PROFILE_MEMPROF_RAW)
		return (err = input_contents(&file->input, &bytes))
		               ? err
		               : memprof_program_list(loaded->context.program, bytes,
		                                      file->input.path, out);
	if (file->format == PROFILE_INSTR_INDEXED) {
		struct memprof_summary summary = file->memprof_header.summary;
		if (file->memprof_header.version < MEMPROF_NEWEST_VERSION &&
		    (err = memprof_summarize(&file->memprof, &summary)))
			return err;
		memprof_yaml_write_summary(&file->memprof, &summary, out);
	}
	memprof_yaml_write(&file->memprof, &printed_warnings, out);
	return NULL;
}

// Whether the options ask only for the functions of --function, and for totals.
static bool asks_for_few(void)
{
	return shown.function && *shown.function && !shown.all_functions && !shown.top_count &&
	       !shown.hot_functions && !shown.covered && !shown.value_cutoff &&
	       !shown.list_below_cutoff && !shown.traces && !given.cutoffs.len && !given.symbols &&
	       !given.sections && given.format == SHOW_TEXT;
}

static const struct summary *stored_summary(const struct profile_lookup *file)
{
	return shown.context_sensitive ? &file->context_summary : &file->counter_summary;
}

// Whether the stored summary is what adding up the records would give. That of a front-end profile
// leaves out every function whose hash has the context-sensitive bit, and LLVM lets a total wrap.
static bool has_exact_totals(const struct profile_lookup *file)
{
	const struct summary *summary = stored_summary(file);
	bool is_exact = (file->indexed.origin.flags & INSTR_IR) &&
	                saturating_multiply(summary->max_count, summary->blocks) < UINT64_MAX &&
	                summary->entries.len == SUMMARY_DEFAULT_CUTOFF_COUNT;

	for (size_t i = 0; is_exact && i < summary->entries.len; i++)
		is_exact = summary->entries.items[i].cutoff == summary_default_cutoffs[i];
	return is_exact;
}

static struct pgokit_error *show_few(const struct profile_lookup *file, struct buffer *out)
{
	AUTO(merged_profile_free) struct merged_profile found = { 0 };
	struct pgokit_error *err;

	merged_profile_init(&found);
	if (!file->is_sample) {
		if ((err = profile_lookup_search(file, shown.function, &found.instr)))
			return err;
		read_options_warn_unused(false, false);
		AUTO_FREE struct cutoff_list cutoffs = { 0 };
		shown.summary = stored_summary(file);
		err = prepare_counter_options(&found.instr, &cutoffs);
		return err ? err : instr_show(&found.instr, &shown, &printed_warnings, out);
	}
	struct function_key key = { str_from(shown.function), name_hash(str_from(shown.function)) };
	uint64_t hash;
	if (sample_parse_hash(key.name, &hash))
		key = (struct function_key){ .hash = hash };
	if ((err = profile_lookup_functions(file, &key, 1, &printed_warnings, &found)))
		return err;
	read_options_warn_unused(false, false);
	const struct sample_origin origin = { .has_summary = true,
		                              .summary = file->samples.summary };
	return show_samples(&found.samples, &origin, out);
}

static struct pgokit_error *show_file(const char *path, const struct read_options *options,
                                      struct buffer *out)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	AUTO(profile_lookup_close) struct profile_lookup lookup = { 0 };
	struct profile_file *file = &loaded.file;
	AUTO(instr_survey_free) struct instr_survey survey = { &file->instr, .options = &shown };
	AUTO_FREE struct cutoff_list cutoffs = { 0 };
	struct pgokit_error *err;

	if ((err = inspected_input_open(path, given.output, options, &loaded)))
		return err;
	if (asks_for_few() && profile_lookup_open(path, options, &lookup) &&
	    (lookup.is_sample || shown.text || has_exact_totals(&lookup)))
		return show_few(&lookup, out);
	file->shows_corrupt_counts = true;
	file->wants_only_sections = given.sections;
	if (file->format != PROFILE_MEMPROF_RAW &&
	    (err = options->kind == PROFILE_KIND_MEMPROF
	                   ? profile_read_memprof(&loaded, &printed_warnings)
	                   : profile_read_and_visit(&loaded, 0, instr_survey_visitor(&survey),
	                                            &printed_warnings)))
		return err;
	read_options_warn_unused(file->format == PROFILE_INSTR_RAW,
	                         file->format == PROFILE_MEMPROF_RAW);
	if (file->format == PROFILE_SAMPLE || options->kind == PROFILE_KIND_SAMPLE)
		return show_samples(&file->samples, &file->sample_origin, out);
	bool is_memprof =
		file->format == PROFILE_MEMPROF_RAW || file->format == PROFILE_MEMPROF_YAML;
	if (is_memprof || options->kind == PROFILE_KIND_MEMPROF)
		return show_memprof(&loaded, out);
	if (!memprof_is_empty(&file->memprof) && !file->instr.origin.has_records) {
		if (options->kind == PROFILE_KIND_ANY && !shown.version)
			return show_memprof(&loaded, out);
		warning(&printed_warnings, "%s has only MemProf data, which --memory shows", path);
	}
	if ((err = prepare_counter_options(&file->instr, &cutoffs)))
		return err;
	return instr_show_surveyed(&survey, profile_records(&loaded), &printed_warnings, out);
}

static struct pgokit_error *refuse_operands(size_t count)
{
	return error_new(ERROR_USAGE, "expected one profile, found %zu; see 'pgokit show --help'",
	                 count);
}

static struct pgokit_error *show_page(const struct text_list *paths,
                                      const struct read_options *options)
{
	const struct option *unused[] = { general_options, function_options, instr_options,
		                          sample_options };

	if (paths->len != 1)
		return refuse_operands(paths->len);
	for (size_t i = 0; i < ARRAY_LEN(unused); i++)
		options_warn_unused(unused[i], "with --html");
	return show_html(paths->items[0], options, given.html);
}

struct pgokit_error *run_show(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	struct read_options options;
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered ||
	    (err = read_options_get(&options)))
		return err;
	options_warn_unused(library_options, "on show");
	if (given.html)
		return show_page(&line.operands, &options);
	if (shown.all_functions && shown.function)
		warning(&printed_warnings, "--function has no effect with --all-functions");
	AUTO(output_stream_free) struct output_stream out = OUTPUT_STREAM(given.output);
	if (!line.operands.len && options.correlation.kind == CORRELATION_DEBUG_INFO) {
		warn_of_all_options("without a profile");
		option_warn_unused(program_options, "profiled-binary", "without a profile");
		if (!(err = refuse_format(SHOW_JSON, "debug info correlation")))
			err = correlation_show(&options.correlation, given.format == SHOW_YAML,
			                       &printed_warnings, &out.buffer);
	} else if (line.operands.len != 1) {
		err = refuse_operands(line.operands.len);
	} else {
		err = show_file(line.operands.items[0], &options, &out.buffer);
	}
	return err ? err : output_stream_finish(&out);
}
