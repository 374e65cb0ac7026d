#include <inttypes.h>

#include "explain/losses.h"
#include "explain/write/write.h"
#include "format/json.h"
#include "report/demangle.h"

enum {
	SCHEMA_VERSION = 1
};

// Empty text is null.
static void write_value(struct buffer *out, struct str text)
{
	AUTO_FREE char *copy = text.len ? strndup(text.data, text.len) : NULL;

	if (copy)
		json_write_string(out, copy);
	else
		buffer_text(out, "null");
	out->failed |= text.len && !copy;
}

// `lead` is what comes before the key.
static void write_text(struct buffer *out, const char *lead, const char *key, struct str text)
{
	buffer_printf(out, "%s\"%s\": ", lead, key);
	write_value(out, text);
}

static void write_number(struct buffer *out, const char *lead, const char *key, uint64_t value)
{
	buffer_printf(out, "%s\"%s\": %" PRIu64, lead, key, value);
}

static void write_function(struct buffer *out, struct str name, const struct code_function *code)
{
	AUTO(buffer_free) struct buffer readable = { 0 };

	demangle(name, &readable);
	out->failed |= readable.failed;
	write_text(out, "{", "name", name);
	write_text(out, ", ", "demangled", buffer_contents(&readable));
	write_text(out, ", ", "file", code ? code->file : str_from(""));
	if (code && code->line)
		write_number(out, ", ", "line", code->line);
	else
		buffer_text(out, ", \"line\": null");
}

static void write_shares(struct buffer *out, uint64_t applied, uint64_t total)
{
	unsigned share = share_of(applied, total);

	buffer_printf(out, ",\n  \"percent\": %u.%u", share / 10, share % 10);
	write_number(out, ",\n  ", "total", total);
	write_number(out, ",\n  ", "applied", applied);
}

static void begin_list(struct buffer *out, const char *key)
{
	buffer_printf(out, ",\n  \"%s\": [", key);
}

static void begin_item(struct buffer *out, bool is_first)
{
	buffer_text(out, is_first ? "\n    " : ",\n    ");
}

static void write_losses(const struct findings *findings, struct buffer *out)
{
	begin_list(out, "losses");
	FOR_EACH(loss, &findings->losses) {
		begin_item(out, loss == findings->losses.items);
		write_function(out, loss->name, loss->function);
		write_number(out, ", ", "count", loss->count);
		write_text(out, ", ", "cause", str_from(cause_names[loss->cause].id));
		write_text(out, ", ", "detail", loss->detail);
		write_text(out, ", ", "fix", str_from(loss->fix));
		buffer_char(out, '}');
	}
	buffer_char(out, ']');
}

static void write_other_lists(const struct findings *findings, struct buffer *out)
{
	begin_list(out, "unprofiled");
	FOR_EACH(gap, &findings->gaps) {
		begin_item(out, gap == findings->gaps.items);
		write_text(out, "{", "file", gap->file);
		write_number(out, ", ", "functions", gap->functions);
		write_number(out, ", ", "unprofiled", gap->unprofiled);
		buffer_char(out, '}');
	}
	buffer_char(out, ']');
	begin_list(out, "implausible");
	FOR_EACH(item, &findings->implausible) {
		begin_item(out, item == findings->implausible.items);
		write_function(out, name_str(item->subject->name), item->subject->function);
		write_number(out, ", ", "count", item->count);
		buffer_char(out, '}');
	}
	buffer_char(out, ']');
	begin_list(out, "mismatched");
	FOR_EACH(function, &findings->mismatches) {
		begin_item(out, function == findings->mismatches.items);
		write_function(out, (*function)->name, *function);
		buffer_printf(out, ", \"placeholder\": %s}",
		              (*function)->is_placeholder ? "true" : "false");
	}
	buffer_char(out, ']');
	begin_list(out, "notes");
	FOR_EACH(note, &findings->notes) {
		begin_item(out, note == findings->notes.items);
		write_value(out, *note);
	}
	buffer_char(out, ']');
}

static void write_repair(const struct repair *repair, struct buffer *out)
{
	write_text(out, "{\n  ", "file", str_from(repair->path));
	write_shares(out, repair->applied, repair->total);
	write_number(out, ",\n  ", "dropped", repair->dropped);
	begin_list(out, "changes");
	FOR_EACH(change, &repair->changes) {
		begin_item(out, change == repair->changes.items);
		write_text(out, "{", "action", str_from(change_word(change->kind)));
		write_text(out, ", ", "name", change->name);
		write_text(out, ", ", change->kind == CHANGE_RENAMED ? "new_name" : "detail",
		           change->detail);
		buffer_char(out, '}');
	}
	buffer_text(out, "]}");
}

void findings_write_json(const struct findings *findings, const struct repair *repair,
                         struct buffer *out)
{
	write_number(out, "{\n  ", "version", SCHEMA_VERSION);
	write_text(out, ",\n  ", "kind",
	           str_from(findings->profile.samples ? "sample" : "instrumentation"));
	write_shares(out, findings->applied, findings->total);
	write_number(out, ",\n  ", "unplaced", findings->unplaced);
	write_losses(findings, out);
	write_other_lists(findings, out);
	buffer_text(out, ",\n  \"repair\": ");
	if (repair)
		write_repair(repair, out);
	else
		buffer_text(out, "null");
	buffer_text(out, "\n}\n");
}
