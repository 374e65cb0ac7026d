#include "sample/layout.h"
#include "sample/order.h"
#include "sample/writers.h"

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

void sample_encode_name(const struct sample_plan *plan, const struct name *name, struct buffer *out)
{
	buffer_leb(out, sample_name_position(&plan->names, name));
}

void sample_encode_location(struct sample_location location, struct buffer *out)
{
	buffer_leb(out, location.line);
	buffer_leb(out, location.discriminator);
}

static void encode_targets(const struct sample_plan *plan, struct sample_targets targets,
                           struct buffer *out)
{
	buffer_leb(out, targets.len);
	FOR_EACH(target, &targets) {
		sample_encode_name(plan, target->name, out);
		buffer_leb(out, target->count);
	}
}

void sample_encode_body(struct sample_plan *plan, const struct sample_function *function,
                        struct buffer *out)
{
	struct sample_inlinees inlinees =
		sample_sorted_inlinees(function, &plan->scratch, &out->failed);

	buffer_leb(out, function->total);
	buffer_leb(out, function->lines.len);
	FOR_EACH(line, &function->lines) {
		sample_encode_location(line->location, out);
		buffer_leb(out, line->count);
		encode_targets(plan, sample_sorted_targets(line, &plan->scratch, &out->failed),
		               out);
	}
	buffer_leb(out, inlinees.len);
	FOR_EACH(inlinee, &inlinees) {
		sample_encode_location(inlinee->location, out);
		sample_encode_name(plan, inlinee->function->name, out);
		sample_encode_body(plan, inlinee->function, out);
	}
	if (!plan->vtables)
		return;
	buffer_leb(out, function->vtables.len);
	FOR_EACH(site, &function->vtables) {
		sample_encode_location(site->location, out);
		encode_targets(plan, sample_sorted_types(site, &plan->scratch, &out->failed), out);
	}
}

void sample_write_binary(struct sample_plan *plan, struct buffer *out)
{
	buffer_leb(out, SAMPLE_MAGIC | SAMPLE_MAGIC_BINARY);
	buffer_leb(out, SAMPLE_VERSION);
	sample_encode_summary(&plan->summary, out);
	buffer_leb(out, plan->names.list.len);
	sample_encode_strings(&plan->names.list, out);
	FOR_EACH(function, &plan->functions) {
		buffer_leb(out, (*function)->head);
		sample_encode_name(plan, (*function)->name, out);
		sample_encode_body(plan, *function, out);
		arena_reset(&plan->scratch);
	}
}
