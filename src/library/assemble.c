// Turning a builder's drafts into a profile. They are added up by the code that merges files, so
// the result obeys the same rules.
#include "instr/merge/merge.h"
#include "library/builder.h"
#include "sample/add.h"

#define BUILDER_NAME "the builder"

static struct pgokit_error *list_record(const struct pgokit_draft *draft, struct instr_profile *out)
{
	struct instr_record record = draft->record;
	size_t filled[VALUE_KIND_COUNT] = { 0 };

	if (!record.shape.counters)
		return error_new(ERROR_USAGE, "%s: an instrumentation record needs a counter",
		                 draft->name->text);
	record.name = draft->name;
	record.hash = draft->hash;
	if (!(record.sites = arena_array(&out->arena, draft->sites.len, sizeof(*record.sites))))
		return error_no_memory();
	FOR_EACH(site, &draft->sites)
		*instr_record_site(&record, site->kind, filled[site->kind]++) = site->values;
	return VECTOR_PUSH(&out->records, record) ? NULL : error_no_memory();
}

static struct pgokit_error *assemble_counters(struct pgokit_builder *builder,
                                              struct merged_profile *out)
{
	AUTO(instr_merger_free) struct instr_merger merger = INSTR_MERGER_INIT;
	AUTO(instr_adder_free) struct instr_adder adder = { 0 };
	AUTO(instr_profile_free) struct instr_profile listed = { 0 };
	struct pgokit_error *err;

	FOR_EACH(draft, &builder->drafts)
		if ((err = list_record(*draft, &listed)))
			return err;
	struct instr_profile input = builder->base.instr; // This copy owns nothing.
	input.records = listed.records;
	input.origin.declares_level = true;
	input.origin.has_records = listed.records.len > 0;
	merger.traces =
		(struct trace_sample){ .capacity = input.traces.len, .max_length = UINT64_MAX };
	if ((err = instr_merger_add(&merger, &adder, &input, 1,
	                            (struct input_ref){ BUILDER_NAME, 0 })))
		return err;
	out->provenance = merger.provenance;
	return instr_merger_finish(&merger, &builder->warnings, &out->instr);
}

// The targets are copied too, because normalizing sorts and sums them in place.
static bool copy_lines(struct sample_profile *profile, const struct sample_line *lines, size_t len,
                       struct sample_lines *out)
{
	if (!SAMPLE_RESERVE(profile, out, len))
		return false;
	for (; out->len < len; out->len++) {
		struct sample_targets *targets = &out->items[out->len].targets;
		out->items[out->len] = lines[out->len];
		if (!(targets->items = arena_copy(&profile->arena, targets->items, targets->len,
		                                  sizeof(*targets->items))))
			return false;
	}
	return true;
}

// Returns NULL when memory runs out.
static struct sample_function *make_function(struct sample_profile *profile,
                                             const struct pgokit_draft *draft)
{
	struct sample_function *function = sample_new_function(profile, draft->name);

	if (!function ||
	    !copy_lines(profile, draft->lines.items, draft->lines.len, &function->lines) ||
	    !copy_lines(profile, draft->vtables.items, draft->vtables.len, &function->vtables) ||
	    !SAMPLE_RESERVE(profile, &function->inlinees, draft->inlinees.len))
		return NULL;
	function->checksum = draft->hash;
	function->head = draft->head;
	function->attributes = draft->attributes;
	function->callers = (struct sample_callers){ draft->callers.items, draft->callers.len };
	FOR_EACH(call, &draft->inlinees) {
		struct sample_function *callee = make_function(profile, call->draft);
		if (!callee)
			return NULL;
		function->inlinees.items[function->inlinees.len++] =
			(struct sample_inlinee){ call->location, callee };
	}
	function->total = draft->total;
	if (!draft->has_total) {
		FOR_EACH(line, &function->lines)
			sample_add_count(profile, &function->total, line->count, 1);
		FOR_EACH(call, &function->inlinees)
			sample_add_count(profile, &function->total, call->function->total, 1);
	}
	return sample_normalize(profile, function) ? function : NULL;
}

static struct pgokit_error *assemble_samples(struct pgokit_builder *builder,
                                             struct sample_profile *out)
{
	if (!sample_add_profile(out, &builder->base.samples, 1))
		return error_no_memory();
	FOR_EACH(draft, &builder->drafts) {
		if ((*draft)->depth)
			continue;
		const struct sample_function *function = make_function(out, *draft);
		if (!function || !sample_adopt(out, function))
			return error_no_memory();
	}
	return sample_profile_settle(out, &builder->warnings);
}

struct pgokit_error *builder_assemble(struct pgokit_builder *builder, struct merged_profile *out)
{
	merged_profile_init(out);
	out->instr.names = out->samples.names = &builder->base.names;
	out->is_sample = builder->base.is_sample;
	return out->is_sample ? assemble_samples(builder, &out->samples)
	                      : assemble_counters(builder, out);
}
