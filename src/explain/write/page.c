#include <inttypes.h>
#include <sys/stat.h>

#include "base/io/input.h"
#include "explain/losses.h"
#include "explain/write/write.h"
#include "report/demangle.h"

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
	struct report_remark remark = { .line = item.place.line, .kind = REPORT_MISSED };

	buffer_printf(&text, "%.*s: %.*s", STR_ARGS(item.cause), STR_ARGS(item.detail));
	return VECTOR_PUSH(&report->losses, item) &&
	       (!remark.line ||
	        (keep(report, &text, &remark.text) && add_remark(report, item.place.file, remark)));
}

static bool add_mark(struct report *report, const struct code_mark *mark)
{
	struct report_remark remark = { mark->line, mark->is_missed ? REPORT_MISSED : REPORT_PASSED,
		                        mark->remark };

	return mark->remark.len ? add_remark(report, mark->file, remark)
	                        : add_heat(report, mark->file,
	                                   (struct report_heat){ mark->line, mark->count });
}

static bool add_subject(const struct findings *findings, const struct subject *subject,
                        struct report *report)
{
	struct report_function *function = report_find_function(report, name_str(subject->name));

	if (!function)
		return true;
	function->place = place_of(subject->function);
	// The page shows the total that the profile states, which includes inlinees. So the applied
	// count is that total, scaled by the share of the samples that apply.
	if (findings->profile.samples && subject->top_total)
		function->applied = (uint64_t)((unsigned __int128)function->total *
		                               subject->top_applied / subject->top_total);
	else if (findings->profile.counters)
		function->applied = subject->applied;
	// A survey that yields only hashes, such as that of a binary, gives no counts for lines.
	// The function's largest count is then shown on its first line.
	if (findings->code->marks.len || !function->place.line || !subject->applied)
		return true;
	return add_heat(report, function->place.file,
	                (struct report_heat){ function->place.line, function->max });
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
	struct pgokit_error *err = input_open(&file, path);
	if (err || (err = input_contents(&file, &text))) {
		error_free(err);
		return NULL;
	}
	source->text = text;
	return report_keep(report, &source->text) ? NULL : error_no_memory();
}

static bool add_lists(const struct findings *findings, struct report *report)
{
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
		if (!add_subject(findings, subject, report))
			return false;
	return add_notes(findings, report);
}

struct pgokit_error *findings_fill_report(const struct findings *findings, struct report *report)
{
	struct pgokit_error *err = add_lists(findings, report) ? NULL : error_no_memory();

	report->is_judged = true;
	report->applied = findings->applied;
	report->judged = findings->total;
	for (size_t i = 0; !err && i < report->sources.len; i++)
		err = read_source(report, report->sources.items[i]);
	return err;
}
