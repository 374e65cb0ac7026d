// `show --json`, laid out as LLVM does it.
#include "format/json.h"
#include "sample/inspect/show.h"
#include "sample/order.h"

struct json {
	struct buffer *out;
	struct arena scratch;
	size_t depth;
	bool is_first; // in its array or object
};

// `key` is NULL in an array.
static void start_value(struct json *json, const char *key)
{
	buffer_text(json->out, json->is_first ? "\n" : ",\n");
	buffer_fill(json->out, ' ', 2 * json->depth);
	if (key)
		buffer_printf(json->out, "\"%s\": ", key);
	json->is_first = false;
}

static void begin(struct json *json, const char *key, char bracket)
{
	if (json->depth)
		start_value(json, key);
	buffer_char(json->out, bracket);
	json->depth++;
	json->is_first = true;
}

static void end(struct json *json, char bracket)
{
	json->depth--;
	if (!json->is_first) {
		buffer_char(json->out, '\n');
		buffer_fill(json->out, ' ', 2 * json->depth);
	}
	buffer_char(json->out, bracket);
	json->is_first = false;
}

static void print_number(struct json *json, const char *key, uint64_t value)
{
	start_value(json, key);
	buffer_decimal(json->out, value);
}

static void print_name(struct json *json, const char *key, const struct name *name)
{
	start_value(json, key);
	json_write_string(json->out, name->text);
}

static void begin_site(struct json *json, struct sample_location location)
{
	begin(json, NULL, '{');
	print_number(json, "line", location.line);
	if (location.discriminator)
		print_number(json, "discriminator", location.discriminator);
}

static void print_line(struct json *json, const struct sample_line *line)
{
	struct sample_targets targets =
		sample_sorted_targets(line, &json->scratch, &json->out->failed);

	begin_site(json, line->location);
	print_number(json, "samples", line->count);
	if (targets.len) {
		begin(json, "calls", '[');
		FOR_EACH(target, &targets) {
			begin(json, NULL, '{');
			print_name(json, "function", target->name);
			print_number(json, "samples", target->count);
			end(json, '}');
		}
		end(json, ']');
	}
	end(json, '}');
}

static void print_function(struct json *json, const struct sample_function *function, bool is_top)
{
	struct sample_inlinees inlinees =
		sample_sorted_inlinees(function, &json->scratch, &json->out->failed);

	begin(json, NULL, '{');
	print_name(json, "name", function->name);
	print_number(json, "total", function->total);
	if (is_top)
		print_number(json, "head", function->head);
	if (function->lines.len) {
		begin(json, "body", '[');
		FOR_EACH(line, &function->lines)
			print_line(json, line);
		end(json, ']');
	}
	if (inlinees.len) {
		begin(json, "callsites", '[');
		FOR_EACH(inlinee, &inlinees) {
			begin_site(json, inlinee->location);
			begin(json, "samples", '[');
			print_function(json, inlinee->function, false);
			end(json, ']');
			end(json, '}');
		}
		end(json, ']');
	}
	end(json, '}');
}

void sample_show_json(const struct sample_profile *profile, struct buffer *out)
{
	struct json json = { .out = out };

	begin(&json, NULL, '[');
	FOR_EACH(function, &profile->functions)
		print_function(&json, *function, true);
	end(&json, ']');
	buffer_char(out, '\n');
	arena_free(&json.scratch);
}
