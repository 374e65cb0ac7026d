#include "format/yaml_reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/memory.h"

void yaml_fail(struct yaml_reader *in, size_t line, const char *format, ...)
{
	char *text;
	va_list args;

	if (in->err)
		return;
	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);
	AUTO_FREE char *detail = len < 0 ? NULL : text;
	in->err = detail ? error_new(ERROR_INVALID, "%s:%zu: %s", in->path, line, detail)
	                 : error_no_memory();
}

void yaml_check_memory(struct yaml_reader *in, bool ok)
{
	if (!ok && !in->err)
		in->err = error_no_memory();
}

size_t yaml_reader_line(const struct yaml_reader *in)
{
	return in->event.start_mark.line + 1;
}

static void fail_to_parse(struct yaml_reader *in)
{
	const yaml_parser_t *parser = &in->parser;
	size_t line = parser->problem_mark.line + 1;

	if (parser->error == YAML_MEMORY_ERROR)
		yaml_check_memory(in, false);
	else if (parser->error == YAML_READER_ERROR)
		in->err = error_new(ERROR_INVALID, "%s: not UTF-8 text: %s at offset %zu", in->path,
		                    parser->problem, parser->problem_offset);
	else if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
		yaml_fail(in, line, "found a tab; YAML is indented with spaces only");
	else
		yaml_fail(in, line, "invalid YAML at column %zu: %s",
		          parser->problem_mark.column + 1, parser->problem);
}

static struct str scalar_text(const yaml_event_t *event)
{
	return (struct str){ (const char *)event->data.scalar.value, event->data.scalar.length };
}

// YAML treats these Unicode spaces as ordinary characters, so one that was pasted in would silently
// become part of a name.
static void refuse_unicode_spaces(struct yaml_reader *in)
{
	static const char *const blanks[][2] = {
		{ "\u00a0", "a no-break space" },   { "\u202f", "a no-break space" },
		{ "\u200b", "a zero-width space" }, { "\u3000", "an ideographic space" },
		{ "\ufeff", "a byte order mark" },
	};
	struct str text = scalar_text(&in->event);
	size_t at = 0;

	while (at < text.len && (uint8_t)text.data[at] < 0x80)
		at++;
	for (size_t i = 0; at < text.len && i < ARRAY_LEN(blanks); i++)
		if (memmem(text.data, text.len, blanks[i][0], strlen(blanks[i][0])))
			yaml_fail(in, yaml_reader_line(in),
			          "found %s; use a plain space, or quote a name that has one",
			          blanks[i][1]);
}

static void advance(struct yaml_reader *in)
{
	if (in->err)
		return;
	yaml_event_delete(&in->previous);
	in->previous = in->event;
	if (!yaml_parser_parse(&in->parser, &in->event))
		fail_to_parse(in);
	else if (in->event.type == YAML_ALIAS_EVENT)
		yaml_fail(in, yaml_reader_line(in), "YAML aliases are not supported");
	else if (in->event.type == YAML_SCALAR_EVENT &&
	         in->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
		refuse_unicode_spaces(in);
}

// Consumes the current event if it is of this type.
static bool accept(struct yaml_reader *in, yaml_event_type_t type)
{
	if (in->err || in->event.type != type)
		return false;
	advance(in);
	return true;
}

static bool accept_absent_value(struct yaml_reader *in)
{
	return in->event.type == YAML_SCALAR_EVENT && !in->event.data.scalar.length &&
	       accept(in, YAML_SCALAR_EVENT);
}

static void fail_on_type(struct yaml_reader *in, const char *expected)
{
	size_t line = yaml_reader_line(in);

	if (in->event.type == YAML_SCALAR_EVENT)
		yaml_fail(in, line, "expected %s, found '%.*s'", expected,
		          STR_ARGS(scalar_text(&in->event)));
	else
		yaml_fail(in, line, "expected %s, found %s", expected,
		          yaml_at_list(in) ? "a list" : "a mapping");
}

void yaml_reader_open(struct yaml_reader *in, struct str text, const char *path)
{
	*in = (struct yaml_reader){ .path = path };
	yaml_check_memory(in, yaml_parser_initialize(&in->parser));
	if (in->err)
		return;
	yaml_parser_set_input_string(&in->parser, (const unsigned char *)text.data, text.len);
	advance(in);
}

struct pgokit_error *yaml_reader_close(struct yaml_reader *in)
{
	yaml_event_delete(&in->event);
	yaml_event_delete(&in->previous);
	yaml_parser_delete(&in->parser);
	return TAKE(in->err);
}

bool yaml_next_document(struct yaml_reader *in)
{
	accept(in, YAML_STREAM_START_EVENT);
	accept(in, YAML_DOCUMENT_END_EVENT);
	return accept(in, YAML_DOCUMENT_START_EVENT) && !in->err;
}

static void fail_on_key(struct yaml_reader *in, size_t line, struct str key,
                        const struct yaml_mapping *mapping)
{
	AUTO(buffer_free) struct buffer known = { 0 };

	for (size_t i = 0; i < mapping->key_count; i++)
		buffer_printf(&known, "%s%s", i ? ", " : "", mapping->keys[i]);
	yaml_fail(in, line, "unknown key '%.*s'; expected one of %.*s", STR_ARGS(key),
	          STR_ARGS(buffer_contents(&known)));
}

static void check_required_keys(struct yaml_reader *in, const struct yaml_mapping *mapping)
{
	uint32_t missing = mapping->required & ~mapping->seen;

	if (missing)
		yaml_fail(in, mapping->line, "missing required key '%s'",
		          mapping->keys[__builtin_ctz(missing)]);
}

bool yaml_next_key(struct yaml_reader *in, struct yaml_mapping *mapping)
{
	bool ended = false;

	if (!mapping->is_open) {
		mapping->is_open = true;
		mapping->line = yaml_reader_line(in);
		ended = accept_absent_value(in);
		if (!ended && !accept(in, YAML_MAPPING_START_EVENT))
			fail_on_type(in, "a mapping");
	}
	if (ended || in->err || accept(in, YAML_MAPPING_END_EVENT)) {
		check_required_keys(in, mapping);
		return false;
	}

	size_t line = yaml_reader_line(in), key = 0;
	struct str text = yaml_read_text(in);
	while (key < mapping->key_count && !str_equal(text, str_from(mapping->keys[key])))
		key++;
	if (key == mapping->key_count)
		fail_on_key(in, line, text, mapping);
	else if (mapping->seen >> key & 1)
		yaml_fail(in, line, "the key '%s' appears twice", mapping->keys[key]);
	mapping->seen |= UINT32_C(1) << key;
	mapping->key = key;
	return !in->err;
}

bool yaml_next_item(struct yaml_reader *in, bool *is_open)
{
	if (!*is_open) {
		*is_open = true;
		if (accept_absent_value(in))
			return false;
		if (!accept(in, YAML_SEQUENCE_START_EVENT))
			fail_on_type(in, "a list");
	}
	return !accept(in, YAML_SEQUENCE_END_EVENT) && !in->err;
}

bool yaml_at_list(const struct yaml_reader *in)
{
	return in->event.type == YAML_SEQUENCE_START_EVENT;
}

struct str yaml_read_text(struct yaml_reader *in)
{
	if (accept(in, YAML_SCALAR_EVENT))
		return scalar_text(&in->previous);
	fail_on_type(in, "a single value");
	return str_from("");
}

uint64_t yaml_read_number(struct yaml_reader *in, uint64_t max)
{
	size_t line = yaml_reader_line(in);
	struct str text = yaml_read_text(in);
	uint64_t value;

	if (str_to_u64(text, 0, &value) && value <= max)
		return value;
	yaml_fail(in, line, "expected a number from 0 to %" PRIu64 ", found '%.*s'", max,
	          STR_ARGS(text));
	return 0;
}

bool yaml_read_bool(struct yaml_reader *in)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off",
		                             "on",    "n",    "y",  "0",   "1" };
	size_t line = yaml_reader_line(in);
	struct str text = yaml_read_text(in);

	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		if (text.len == strlen(words[i]) && strncasecmp(text.data, words[i], text.len) == 0)
			return i % 2;
	yaml_fail(in, line, "expected true or false, found '%.*s'", STR_ARGS(text));
	return false;
}
