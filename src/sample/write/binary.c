#include "sample/binary_format.h"
#include "sample/order.h"
#include "sample/write/writers.h"

void sample_encode_summary(const struct summary *summary, struct buffer *out)
{
	buffer_leb(out, summary->total);
	buffer_leb(out, summary->max_count);
	buffer_leb(out, summary->max_function_count);
	buffer_leb(out, summary->blocks);
	buffer_leb(out, summary->functions);
	buffer_leb(out, summary->entries.len);
	FOR_EACH(entry, &summary->entries) {
		buffer_leb(out, entry->cutoff);
		buffer_leb(out, entry->min_count);
		buffer_leb(out, entry->blocks);
	}
}

void sample_encode_strings(const struct name_list *names, struct buffer *out)
{
	FOR_EACH(name, names)
		buffer_bytes(out, (*name)->text, (size_t)(*name)->len + 1);
}

void sample_encode_name(const struct sample_fitted *fitted, const struct name *name,
                        struct buffer *out)
{
	buffer_leb(out, sample_name_position(&fitted->names, name));
}

void sample_encode_location(struct sample_location location, struct buffer *out)
{
	buffer_leb(out, location.line);
	buffer_leb(out, location.discriminator);
}

static void encode_targets(const struct sample_fitted *fitted, struct sample_targets targets,
                           struct buffer *out)
{
	buffer_leb(out, targets.len);
	FOR_EACH(target, &targets) {
		sample_encode_name(fitted, target->name, out);
		buffer_leb(out, target->count);
	}
}

void sample_encode_body(struct sample_fitted *fitted, const struct sample_function *function,
                        struct buffer *out)
{
	struct sample_inlinees inlinees =
		sample_sorted_inlinees(function, &fitted->scratch, &out->failed);

	buffer_leb(out, function->total);
	buffer_leb(out, function->lines.len);
	FOR_EACH(line, &function->lines) {
		sample_encode_location(line->location, out);
		buffer_leb(out, line->count);
		encode_targets(fitted, sample_sorted_targets(line, &fitted->scratch, &out->failed),
		               out);
	}
	buffer_leb(out, inlinees.len);
	FOR_EACH(inlinee, &inlinees) {
		sample_encode_location(inlinee->location, out);
		sample_encode_name(fitted, inlinee->function->name, out);
		sample_encode_body(fitted, inlinee->function, out);
	}
	if (!fitted->vtables)
		return;
	buffer_leb(out, function->vtables.len);
	FOR_EACH(site, &function->vtables) {
		sample_encode_location(site->location, out);
		encode_targets(fitted, sample_sorted_types(site, &fitted->scratch, &out->failed),
		               out);
	}
}

void sample_write_binary(struct sample_fitted *fitted, struct buffer *out)
{
	buffer_leb(out, SAMPLE_MAGIC | SAMPLE_MAGIC_BINARY);
	buffer_leb(out, SAMPLE_VERSION);
	sample_encode_summary(&fitted->summary, out);
	buffer_leb(out, fitted->names.list.len);
	sample_encode_strings(&fitted->names.list, out);
	FOR_EACH(function, &fitted->functions) {
		buffer_leb(out, (*function)->head);
		sample_encode_name(fitted, (*function)->name, out);
		sample_encode_body(fitted, *function, out);
		arena_reset(&fitted->scratch);
	}
}
