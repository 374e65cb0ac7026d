// Source coverage: an object or an archive, and after "PROFILE:" its profile, through every writer.
#include "coverage/choose/exclude.h"
#include "coverage/choose/files.h"
#include "coverage/html/report.h"
#include "coverage/load/load.h"
#include "coverage/views/summary.h"
#include "coverage/write/export.h"
#include "coverage/write/show.h"
#include "support/harness.h"

enum {
	OBJECT_FILE,
	PROFILE_FILE,
	SOURCE_FILE,
};

enum {
	// Some formats have a row for each line, and a few bytes can span millions.
	MAX_LISTED_LINE = 4096
};

#define MARKER "PROFILE:"
#define LINE "some code, in a line that is long enough for most columns\n"

static const char source[] = LINE LINE LINE LINE "\r\n" LINE "// LCOV_EXCL_LINE\n" LINE "\r" LINE
						 "// LCOV_EXCL_BR_LINE\n" LINE "}";

static bool has_few_lines(const struct coverage *coverage)
{
	FOR_EACH(function, &coverage->functions)
		for (uint32_t i = 0; i < function->parts[function->part_count].first_region; i++)
			if (function->regions[i].range.end.line > MAX_LISTED_LINE)
				return false;
	return true;
}

static void check_file(struct view *view, const struct coverage *coverage,
                       const struct source_file *file)
{
	must_succeed(view_file(view, coverage, file), "view a file");
	for (size_t i = 1; i < view->segments.len; i++)
		must_hold(position_key(view->segments.items[i - 1].at) <=
		                  position_key(view->segments.items[i].at),
		          "segments are in order");
	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		must_hold(file->tallies.of[metric].covered <= file->tallies.of[metric].total,
		          "no more is covered than there is");
}

static void write_everything(const struct coverage *coverage)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct show_options showing = { .shows_line_counts = true,
		                        .shows_region_counts = true,
		                        .shows_expansions = true,
		                        .shows_instantiations = true,
		                        .shows_decisions = true,
		                        .branches = BRANCHES_AS_PERCENT,
		                        .has_colors = true,
		                        .tab_size = 2 };
	const struct export_options exporting = { 0 };

	memset(showing.table.shows, true, sizeof(showing.table.shows));
	must_succeed(write_report(coverage, &showing.table, &out), "write a report");
	must_succeed(write_function_report(coverage, &showing.table, &out), "list functions");
	must_succeed(export_json(coverage, &exporting, &out), "write JSON");
	must_succeed(show_as_text(coverage, &showing, &ignored_warnings, &out), "show files");
	must_succeed(show_as_html(coverage, &showing, &ignored_warnings, &out), "write a page");
	showing.is_by_function = true;
	must_succeed(show_as_text(coverage, &showing, &ignored_warnings, &out), "show functions");
	if (!has_few_lines(coverage))
		return;
	succeeded(export_lcov(coverage, &exporting, &out));
	succeeded(export_cobertura(coverage, &exporting, &out));
}

// With `goes_beyond`, instantiations are merged and marked lines are excluded.
static bool cover(const struct load_options *options, bool goes_beyond)
{
	AUTO(coverage_free) struct coverage coverage = COVERAGE_INIT;
	AUTO(view_free) struct view view = { 0 };
	const char *source_path = as_numbered_file(SOURCE_FILE, str_from(source));
	bool is_by_name;

	coverage.merges_instantiations = goes_beyond;
	if (!succeeded(coverage_load(options, &ignored_warnings, &coverage)))
		return false;
	// The input must not choose which of the machine's files are read.
	FOR_EACH(file, &coverage.files)
		(*file)->local_path = source_path;
	must_succeed(choose_files(&(struct file_choice){ 0 }, true, &ignored_warnings, &coverage,
	                          &is_by_name),
	             "choose files");
	must_succeed(coverage_exclude(&coverage,
	                              (struct exclusion_options){ .follows_markers = goes_beyond },
	                              &ignored_warnings),
	             "exclude lines");
	must_succeed(coverage_summarize(&coverage), "summarize");
	FOR_EACH(file, &coverage.chosen)
		check_file(&view, &coverage, *file);
	write_everything(&coverage);
	return true;
}

static size_t find_marker(struct str input)
{
	size_t at = 0;

	while (at < input.len && !str_starts_with(str_skip(input, at), MARKER))
		at++;
	return at;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct str input = { (const char *)data, size };
	const size_t object_size = find_marker(input);

	// A thin archive names other files.
	if (str_starts_with(input, "!<thin>"))
		return NOT_MINE;
	const char *object = as_numbered_file(OBJECT_FILE, (struct str){ input.data, object_size });
	const char *profile = as_numbered_file(
		PROFILE_FILE, str_skip(input, min_u64(object_size + strlen(MARKER), size)));
	const struct load_options options = {
		.programs = { .items = &object, .len = 1 },
		.profiles = { .items = &profile, .len = object_size < size },
		.threads = 1,
	};
	if (cover(&options, false))
		must_hold(cover(&options, true), "what loads once loads again");
	return 0;
}
