#include "format/json.h"
#include "explain/losses.h"
#include "explain/problems.h"
#include "explain/write/write.h"
#include "report/demangle.h"

enum {
	SCHEMA_VERSION = 1
};

static void write_text_or_null(struct json_writer *json, const char *key, struct str text)
{
	if (text.len)
		json_string(json, key, text);
	else
		json_null(json, key);
}

// Begins an object with the keys that identify a function. The caller adds more, and ends it.
static void begin_function(struct json_writer *json, struct str name,
                           const struct code_function *code)
{
	AUTO(buffer_free) struct buffer readable = { 0 };

	demangle(name, &readable);
	json->out->failed |= readable.failed;
	json_begin(json, NULL, '{');
	write_text_or_null(json, "name", name);
	write_text_or_null(json, "demangled", buffer_contents(&readable));
	write_text_or_null(json, "file", code ? code->file : str_from(""));
	if (code && code->line)
		json_number(json, "line", code->line);
	else
		json_null(json, "line");
}

static void write_shares(struct json_writer *json, uint64_t applied, uint64_t total)
{
	unsigned share = share_of(applied, total);

	buffer_printf(json_value(json, "percent"), "%u.%u", share / 10, share % 10);
	json_number(json, "total", total);
	json_number(json, "applied", applied);
}

static void write_losses(struct json_writer *json, const struct findings *findings)
{
	json_begin(json, "losses", '[');
	FOR_EACH(loss, &findings->losses) {
		begin_function(json, loss->name, loss->function);
		json_number(json, "count", loss->count);
		write_text_or_null(json, "cause", str_from(cause_names[loss->cause].id));
		write_text_or_null(json, "detail", loss->detail);
		write_text_or_null(json, "fix", str_from(loss->fix));
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void write_other_lists(struct json_writer *json, const struct findings *findings)
{
	json_begin(json, "unprofiled", '[');
	FOR_EACH(gap, &findings->gaps) {
		json_begin(json, NULL, '{');
		write_text_or_null(json, "file", gap->file);
		json_number(json, "functions", gap->functions);
		json_number(json, "unprofiled", gap->unprofiled);
		json_end(json, '}');
	}
	json_end(json, ']');

	json_begin(json, "implausible", '[');
	FOR_EACH(item, &findings->implausible) {
		begin_function(json, name_str(item->subject->name), item->subject->function);
		json_number(json, "count", item->count);
		json_end(json, '}');
	}
	json_end(json, ']');

	json_begin(json, "mismatched", '[');
	FOR_EACH(function, &findings->mismatches) {
		begin_function(json, (*function)->name, *function);
		json_bool(json, "placeholder", (*function)->is_placeholder);
		json_end(json, '}');
	}
	json_end(json, ']');

	json_begin(json, "notes", '[');
	FOR_EACH(note, &findings->notes)
		write_text_or_null(json, NULL, *note);
	json_end(json, ']');
}

static void write_problems(struct json_writer *json, const struct findings *findings)
{
	json_begin(json, "problems", '[');
	FOR_EACH(problem, &findings->problems) {
		json_begin(json, NULL, '{');
		json_string(json, "problem", str_from(problem_names[problem->kind].id));
		json_string(json, "detail", problem->detail);
		json_string(json, "fix", str_from(problem->fix));
		json_begin(json, "files", '[');
		FOR_EACH(file, &problem->files)
			json_string(json, NULL, *file);
		json_end(json, ']');
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void write_recoveries(struct json_writer *json, const struct findings *findings)
{
	json_number(json, "recovered", findings->recovered);
	json_begin(json, "recoveries", '[');
	FOR_EACH(subject, &findings->recoveries) {
		const struct stale_match *stale = &(*subject)->stale;
		begin_function(json, name_str((*subject)->name), stale->function);
		json_number(json, "count", stale->recovered);
		write_text_or_null(json, "new_name",
		                   (*subject)->pairing == PAIRING_EXACT ? str_from("")
		                                                        : stale->function->name);
		json_number(json, "calls", stale->calls);
		json_number(json, "matched_calls", stale->matched_calls);
		json_number(json, "moved_calls", stale->moved_calls);
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void write_reach(struct json_writer *json, const struct findings *findings)
{
	json_number(json, "functions", findings->functions);
	json_number(json, "functions_run", findings->functions_run);
	json_number(json, "uninstrumented", findings->code->uninstrumented.len);
	json_number(json, "foreign", findings->foreign);
	json_begin(json, "unsampled", '[');
	FOR_EACH(gap, &findings->unsampled)
		json_string(json, NULL, gap->file);
	json_end(json, ']');
}

static void write_repair(struct json_writer *json, const struct repair *repair)
{
	json_begin(json, "repair", '{');
	// This object is laid out like the outer one, with a line for each change.
	json->depth--;
	write_text_or_null(json, "file", str_from(repair->path));
	write_shares(json, repair->applied, repair->total);
	json_number(json, "dropped", repair->dropped);
	json_begin(json, "changes", '[');
	FOR_EACH(change, &repair->changes) {
		json_begin(json, NULL, '{');
		write_text_or_null(json, "action", str_from(change_word(change->kind)));
		write_text_or_null(json, "name", change->name);
		write_text_or_null(json, change->kind == CHANGE_RENAMED ? "new_name" : "detail",
		                   change->detail);
		json_end(json, '}');
	}
	json_end(json, ']');
	json->depth++;
	json_end(json, '}');
}

void findings_write_json(const struct findings *findings, const struct repair *repair,
                         struct buffer *out)
{
	struct json_writer json = { .out = out, .multiline_levels = 2, .has_hugging_ends = true };

	json_begin(&json, NULL, '{');
	json_number(&json, "version", SCHEMA_VERSION);
	json_string(&json, "kind",
	            str_from(findings->profile.samples ? "sample" : "instrumentation"));
	write_shares(&json, findings->applied, findings->total);
	json_number(&json, "unplaced", findings->unplaced);
	write_losses(&json, findings);
	write_other_lists(&json, findings);
	if (repair)
		write_repair(&json, repair);
	else
		json_null(&json, "repair");
	write_problems(&json, findings);
	write_recoveries(&json, findings);
	write_reach(&json, findings);
	json_end(&json, '}');
	buffer_char(out, '\n');
}
