// `show --json`, laid out as LLVM does it.
#include "format/json.h"
#include "sample/inspect/show.h"
#include "sample/order.h"

static void begin_site(struct json_writer *json, struct sample_location location)
{
	json_begin(json, NULL, '{');
	json_number(json, "line", location.line);
	if (location.discriminator)
		json_number(json, "discriminator", location.discriminator);
}

static void print_line(struct json_writer *json, struct arena *scratch,
                       const struct sample_line *line)
{
	struct sample_targets targets = sample_sorted_targets(line, scratch, &json->out->failed);

	begin_site(json, line->location);
	json_number(json, "samples", line->count);
	if (targets.len) {
		json_begin(json, "calls", '[');
		FOR_EACH(target, &targets) {
			json_begin(json, NULL, '{');
			json_string(json, "function", name_str(target->name));
			json_number(json, "samples", target->count);
			json_end(json, '}');
		}
		json_end(json, ']');
	}
	json_end(json, '}');
}

static void print_function(struct json_writer *json, struct arena *scratch,
                           const struct sample_function *function, bool is_top)
{
	struct sample_inlinees inlinees =
		sample_sorted_inlinees(function, scratch, &json->out->failed);

	json_begin(json, NULL, '{');
	json_string(json, "name", name_str(function->name));
	json_number(json, "total", function->total);
	if (is_top)
		json_number(json, "head", function->head);
	if (function->lines.len) {
		json_begin(json, "body", '[');
		FOR_EACH(line, &function->lines)
			print_line(json, scratch, line);
		json_end(json, ']');
	}
	if (inlinees.len) {
		json_begin(json, "callsites", '[');
		FOR_EACH(inlinee, &inlinees) {
			begin_site(json, inlinee->location);
			json_begin(json, "samples", '[');
			print_function(json, scratch, inlinee->function, false);
			json_end(json, ']');
			json_end(json, '}');
		}
		json_end(json, ']');
	}
	json_end(json, '}');
}

void sample_show_json(const struct sample_profile *profile, struct buffer *out)
{
	AUTO(arena_free) struct arena scratch = { 0 };
	struct json_writer json = { .out = out, .multiline_levels = JSON_ALL_LEVELS };

	json_begin(&json, NULL, '[');
	FOR_EACH(function, &profile->functions) {
		print_function(&json, &scratch, *function, true);
		buffer_checkpoint(out);
	}
	json_end(&json, ']');
	buffer_char(out, '\n');
}
