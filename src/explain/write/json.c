#include "format/json.h"
#include "explain/losses.h"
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
	json_end(&json, '}');
	buffer_char(out, '\n');
}
