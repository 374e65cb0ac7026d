#include <inttypes.h>
#include <sys/stat.h>

#include "base/io/input.h"
#include "explain/losses.h"
#include "explain/problems.h"
#include "explain/write/write.h"
#include "report/demangle.h"

#define NO_LINE_COUNTS                                                                             \
	" without line counts. Those cannot be had for a front-end profile, a binary, "            \
	"instrumented IR, clang 18 or older, or options that change clang's early passes."

static struct report_place place_of(const struct code_function *function)
{
	return function ? (struct report_place){ function->file, function->line }
	                : (struct report_place){ str_from(""), 0 };
}

static bool keep(struct report *report, const struct buffer *text, struct str *out)
{
	*out = buffer_contents(text);
	return !text->failed && report_keep(report, out);
}

static bool add_remark(struct report *report, struct str file, struct report_remark remark)
{
	struct report_source *source = report_get_source(report, file);

	return source && VECTOR_PUSH(&source->remarks, remark);
}

static bool add_remark_on(struct report *report, const struct code_function *function,
                          enum report_remark_kind kind, const struct buffer *text)
{
	struct report_remark remark = { .line = function ? function->line : 0, .kind = kind };

	return !remark.line ||
	       (keep(report, text, &remark.text) && add_remark(report, function->file, remark));
}

static bool add_heat(struct report *report, struct str file, struct report_heat heat)
{
	struct report_source *source = report_get_source(report, file);

	return source && VECTOR_PUSH(&source->heat, heat);
}

static bool add_loss(struct report *report, const struct loss *loss)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct report_loss item = { .function = loss->name,
		                    .place = place_of(loss->function),
		                    .count = loss->count,
		                    .cause = str_from(cause_names[loss->cause].phrase),
		                    .detail = loss->detail,
		                    .fix = str_from(loss->fix) };

	buffer_printf(&text, "%.*s: %.*s", STR_ARGS(item.cause), STR_ARGS(item.detail));
	return VECTOR_PUSH(&report->losses, item) &&
	       add_remark_on(report, loss->function, REPORT_MISSED, &text);
}

static bool add_mark(struct report *report, const struct code_mark *mark)
{
	struct report_remark remark = { mark->line, mark->is_missed ? REPORT_MISSED : REPORT_PASSED,
		                        mark->remark };

	return mark->remark.len ? add_remark(report, mark->file, remark)
	                        : add_heat(report, mark->file,
	                                   (struct report_heat){ mark->line, mark->count,
	                                                         mark->function_line });
}

static uint64_t key_of_function(struct str file, uint32_t first_line)
{
	return mix_u64(str_hash(file)) + first_line;
}

// Finds the mark with the largest count among each function's own lines.
static bool find_hottest_lines(const struct code *code, struct table *out)
{
	AUTO_VECTOR(const struct code_mark *) hottest = { 0 };
	AUTO(table_free) struct table positions = { 0 };

	FOR_EACH(mark, &code->marks) {
		uint64_t key = key_of_function(mark->file, mark->function_line);
		size_t index = hottest.len;
		if (!mark->count)
			continue;
		if (!table_get_index(&positions, key, &index) &&
		    (!VECTOR_PUSH(&hottest, mark) || !table_add_index(&positions, key, index)))
			return false;
		const struct code_mark *best = hottest.items[index];
		if (mark->count > best->count ||
		    (mark->count == best->count && mark->line < best->line))
			hottest.items[index] = mark;
	}
	FOR_EACH(mark, &hottest)
		if (!table_add(out, key_of_function((*mark)->file, (*mark)->function_line), *mark))
			return false;
	return true;
}

static bool add_subject(const struct findings *findings, const struct subject *subject,
                        const struct table *hottest_lines, struct report *report)
{
	struct report_function *function = report_find_function(report, name_str(subject->name));

	if (!function)
		return true;
	function->place = place_of(subject->function);
	const struct code_mark *hottest = table_get(
		hottest_lines, key_of_function(function->place.file, function->place.line));
	function->hottest_line = hottest ? hottest->line : 0;
	// The page shows the total that the profile states, which includes inlinees. So the applied
	// count is that total, scaled by the share of the samples that apply.
	if (findings->profile.samples && subject->top_total)
		function->applied = (uint64_t)((unsigned __int128)function->total *
		                               subject->top_applied / subject->top_total);
	else if (findings->profile.counters)
		function->applied = subject->applied;
	// The source of a function that ran is worth showing even without counts.
	return !function->place.line || !subject->applied ||
	       report_get_source(report, function->place.file);
}

// Clang inlines small functions before it adds counters, so those have counted lines but no record.
// Each is listed with the count of its hottest line.
static bool add_inlined_early(const struct findings *findings, const struct table *hottest_lines,
                              struct report *report)
{
	AUTO(table_free) struct table listed = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };
	struct str name;

	FOR_EACH(function, &report->functions) {
		uint64_t key = key_of_function(function->place.file, function->place.line);
		if (!table_include(&listed, key))
			return false;
	}
	FOR_EACH(mark, &findings->code->marks) {
		uint64_t key = key_of_function(mark->file, mark->function_line);
		if (table_get(hottest_lines, key) != mark || table_has(&listed, key))
			continue;
		// Debug information may have only a short name, which several functions share.
		text.len = 0;
		buffer_printf(&text, "%.*s:%" PRIu32 ";%.*s", STR_ARGS(mark->file),
		              mark->function_line, STR_ARGS(mark->function));
		struct report_function *function =
			keep(report, &text, &name) ? report_get_function(report, name) : NULL;
		if (!function)
			return false;
		function->place = (struct report_place){ mark->file, mark->function_line };
		function->total = function->max = mark->count;
		function->hottest_line = mark->line;
		function->is_only_inlined = true;
	}
	return true;
}

static bool add_stale_functions(const struct findings *findings, struct report *report)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	FOR_EACH(subject, &findings->recoveries) {
		text.len = 0;
		buffer_text(&text, "stale, but recovered: ");
		describe_recovery(*subject, &text);
		if (!add_remark_on(report, (*subject)->stale.function, REPORT_NOTE, &text))
			return false;
	}
	text.len = 0;
	buffer_text(&text, "mismatched data: the profile has this name only with another hash");
	FOR_EACH(function, &findings->mismatches)
		if (!(*function)->is_placeholder &&
		    !add_remark_on(report, *function, REPORT_NOTE, &text))
			return false;
	return true;
}

// Counts for lines come from solving the control flow of IR, which not every survey has.
static bool note_missing_counts(const struct findings *findings, struct report *report)
{
	bool has_some = false, lacks_some = false;

	FOR_EACH(unit, &findings->code->units) {
		has_some |= unit->has_line_counts;
		lacks_some |= !unit->has_line_counts && !unit->is_foreign && !unit->refusal;
	}
	return !lacks_some || !findings->total ||
	       VECTOR_PUSH(&report->notes,
	                   str_from(has_some ? "Some source files are shown" NO_LINE_COUNTS
	                                     : "The source is shown" NO_LINE_COUNTS));
}

static bool add_warning(struct report *report, struct str name, const char *remark)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct str note;

	demangle(name, &text);
	buffer_text(&text, remark);
	return keep(report, &text, &note) && VECTOR_PUSH(&report->notes, note);
}

static bool add_notes(const struct findings *findings, struct report *report)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct str unplaced;

	FOR_EACH(note, &findings->notes)
		if (!VECTOR_PUSH(&report->notes, *note))
			return false;
	FOR_EACH(item, &findings->implausible)
		if (!add_warning(report, name_str(item->subject->name),
		                 " has an implausibly large count, and is left out of the share."))
			return false;
	buffer_printf(&text,
	              "Optimisation has left %" PRIu64
	              " samples without a place in the source, which is to be expected.",
	              findings->unplaced);
	return !findings->unplaced ||
	       (keep(report, &text, &unplaced) && VECTOR_PUSH(&report->notes, unplaced));
}

// A source file that cannot be read is not an error; the page says that it is missing.
static struct pgokit_error *read_source(struct report *report, struct report_source *source)
{
	AUTO(input_free) struct input file = { 0 };
	AUTO_FREE char *path = strndup(source->path.data, source->path.len);
	struct stat status;
	struct str text;

	if (!path)
		return error_no_memory();
	if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	struct pgokit_error *err = input_read_file(&file, path, &text);
	if (err) {
		error_free(err);
		return NULL;
	}
	source->text = text;
	return report_keep(report, &source->text) ? NULL : error_no_memory();
}

static bool add_lists(const struct findings *findings, struct report *report)
{
	AUTO(table_free) struct table hottest_lines = { 0 };

	if (!find_hottest_lines(findings->code, &hottest_lines))
		return false;
	FOR_EACH(problem, &findings->problems)
		if (!VECTOR_PUSH(
			    &report->problems,
			    (struct report_problem){ str_from(problem_names[problem->kind].phrase),
		                                     problem->detail, str_from(problem->fix) }))
			return false;
	FOR_EACH(loss, &findings->losses)
		if (!add_loss(report, loss))
			return false;
	FOR_EACH(gap, &findings->gaps)
		if (!VECTOR_PUSH(&report->gaps,
		                 (struct report_gap){ gap->file, gap->functions, gap->unprofiled }))
			return false;
	FOR_EACH(mark, &findings->code->marks)
		if (!add_mark(report, mark))
			return false;
	FOR_EACH(subject, &findings->subjects)
		if (!add_subject(findings, subject, &hottest_lines, report))
			return false;
	return (!findings->profile.counters ||
	        add_inlined_early(findings, &hottest_lines, report)) &&
	       add_stale_functions(findings, report) && add_notes(findings, report) &&
	       note_missing_counts(findings, report);
}

struct pgokit_error *findings_fill_report(const struct findings *findings, struct report *report)
{
	struct pgokit_error *err = add_lists(findings, report) ? NULL : error_no_memory();

	report->is_judged = findings->profile.counters || findings->profile.samples;
	report->applied = findings->applied;
	report->judged = findings->total;
	report->recovered = findings->recovered;
	report->program_functions = findings->functions;
	report->functions_run = findings->functions_run;
	for (size_t i = 0; !err && i < report->sources.len; i++)
		err = read_source(report, report->sources.items[i]);
	return err;
}
