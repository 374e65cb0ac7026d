// Checking and listing what the caller adds to a record. A call that fails changes no count.
#include <inttypes.h>

#include "library/builder.h"
#include "library/constants.h"
#include "library/opts.h"

static struct pgokit_error *refuse(const struct pgokit_draft *draft, const char *reason)
{
	return error_new(ERROR_USAGE, "%s: %s", draft->name->text, reason);
}

static struct pgokit_error *need_counters(const struct pgokit_draft *draft)
{
	return draft->builder->base.is_sample
	               ? refuse(draft, "a sample record has no counters or bitmap")
	               : NULL;
}

static struct pgokit_error *need_samples(const struct pgokit_draft *draft)
{
	return draft->builder->base.is_sample ? NULL : refuse(draft, "this is no sample record");
}

static struct pgokit_error *check_at_most(const struct pgokit_draft *draft, const char *what,
                                          uint64_t found, uint64_t limit)
{
	if (found <= limit)
		return NULL;
	return error_new(ERROR_USAGE, "%s: %s is %" PRIu64 ", and the limit is %" PRIu64,
	                 draft->name->text, what, found, limit);
}

static struct pgokit_error *check_offset(const struct pgokit_draft *draft, uint32_t offset)
{
	struct pgokit_error *err = need_samples(draft);

	return err ? err : check_at_most(draft, "an offset", offset, SAMPLE_MAX_LINE);
}

static struct pgokit_error *intern(struct pgokit_builder *builder, const char *text, uint64_t guid,
                                   const struct name **out)
{
	struct merged_profile *base = &builder->base;

	if (text ? !*text : !base->is_sample)
		return error_new(ERROR_USAGE, text ? "a name must not be empty"
		                                   : "an instrumentation record needs a name");
	if (!base->is_sample)
		*out = name_pool_intern(&base->names, str_from(text));
	else
		*out = text ? sample_name(&base->samples, str_from(text))
		            : sample_name_from_hash(&base->samples, guid);
	return *out ? NULL : error_no_memory();
}

static struct pgokit_error *start(struct pgokit_builder *builder, const char *name, uint64_t guid,
                                  uint64_t hash, unsigned depth, struct pgokit_draft **out)
{
	struct pgokit_draft started = { .builder = builder, .hash = hash, .depth = depth };
	const struct merged_profile *base = &builder->base;
	struct pgokit_error *err;

	if ((err = intern(builder, name, guid, &started.name)) ||
	    (err = check_at_most(&started, "the depth of inlining", depth, SAMPLE_MAX_DEPTH)))
		return err;
	if (hash && base->is_sample && !(base->samples.flags & SAMPLE_PROBES))
		return refuse(&started,
		              "a sample record has a hash only with PGOKIT_PROFILE_PSEUDO_PROBES");
	struct pgokit_draft *draft = arena_copy(&builder->arena, &started, 1, sizeof(started));
	if (!draft || !VECTOR_PUSH(&builder->drafts, draft))
		return error_no_memory();
	*out = draft;
	return NULL;
}

struct pgokit_error *pgokit_builder_add_function(struct pgokit_builder *builder, const char *name,
                                                 uint64_t guid, uint64_t hash,
                                                 struct pgokit_draft **out)
{
	return start(builder, name, guid, hash, 0, out);
}

struct pgokit_error *pgokit_draft_set_counters(struct pgokit_draft *draft, const uint64_t *counters,
                                               size_t length)
{
	struct pgokit_error *err;

	if ((err = need_counters(draft)) ||
	    (err = check_at_most(draft, "the number of counters", length, UINT32_MAX)))
		return err;
	uint64_t *copy = arena_copy(&draft->builder->arena, counters, length, sizeof(*counters));
	if (!copy)
		return error_no_memory();
	draft->record.counters = copy;
	draft->record.shape.counters = (uint32_t)length;
	return NULL;
}

struct pgokit_error *pgokit_draft_set_bitmap(struct pgokit_draft *draft, const uint8_t *bitmap,
                                             size_t length)
{
	struct pgokit_error *err;

	if ((err = need_counters(draft)) ||
	    (err = check_at_most(draft, "the length of the bitmap", length, UINT32_MAX)))
		return err;
	if (length && !draft->builder->takes_bitmaps)
		return refuse(draft, "the layout of a bitmap depends on the release, so the "
		                     "builder needs llvm_release");
	uint8_t *copy = arena_copy(&draft->builder->arena, bitmap, length, 1);
	if (!copy)
		return error_no_memory();
	draft->record.bitmap = copy;
	draft->record.shape.bitmap_bytes = (uint32_t)length;
	return NULL;
}

// A file has the name of a call target only through that function's record, but lists the names of
// vtables on their own.
static struct pgokit_error *convert_value(struct pgokit_draft *draft, enum value_kind kind,
                                          const struct pgokit_value *value, struct site_value *out)
{
	const struct name *name;
	struct pgokit_error *err;

	*out = (struct site_value){ value->value, value->count };
	if (!value->name)
		return NULL;
	if (kind == VALUE_MEMOP_SIZE)
		return refuse(draft, "a size has no name");
	if ((err = intern(draft->builder, value->name, 0, &name)))
		return err;
	out->value = name->hash;
	return kind != VALUE_VTABLE || VECTOR_PUSH(&draft->builder->base.instr.vtable_names, name)
	               ? NULL
	               : error_no_memory();
}

static struct pgokit_error *add_counted_site(struct pgokit_draft *draft, enum value_kind kind,
                                             const struct pgokit_value *values, size_t length)
{
	struct draft_site site = {
		kind,
		{ arena_array(&draft->builder->arena, length, sizeof(struct site_value)), length }
	};
	struct pgokit_error *err;

	if (!site.values.items)
		return error_no_memory();
	for (size_t i = 0; i < length; i++)
		if ((err = convert_value(draft, kind, &values[i], &site.values.items[i])))
			return err;
	if (!VECTOR_PUSH(&draft->sites, site))
		return error_no_memory();
	draft->record.shape.sites[kind]++;
	return NULL;
}

static struct pgokit_error *add_sampled_site(struct pgokit_draft *draft, enum value_kind kind,
                                             struct sample_location location,
                                             const struct pgokit_value *values, size_t length)
{
	struct sample_target *targets =
		arena_array(&draft->builder->arena, length, sizeof(*targets));
	struct sample_line line = { location, 0, { targets, (uint32_t)length, (uint32_t)length } };
	struct pgokit_error *err;

	if (kind == VALUE_MEMOP_SIZE)
		return refuse(draft, "a sample record has no sizes");
	if ((err = check_offset(draft, location.line)))
		return err;
	if (!targets)
		return error_no_memory();
	for (size_t i = 0; i < length; i++) {
		targets[i].count = values[i].count;
		if ((err = intern(draft->builder, values[i].name, values[i].value,
		                  &targets[i].name)))
			return err;
	}
	// A site without values would otherwise become a line that says "0 samples".
	if (!length)
		return NULL;
	return (kind == VALUE_VTABLE ? VECTOR_PUSH(&draft->vtables, line)
	                             : VECTOR_PUSH(&draft->lines, line))
	               ? NULL
	               : error_no_memory();
}

struct pgokit_error *pgokit_draft_add_site(struct pgokit_draft *draft, enum pgokit_value_kind kind,
                                           uint32_t offset, uint32_t discriminator,
                                           const struct pgokit_value *values, size_t length)
{
	bool is_sample = draft->builder->base.is_sample;
	struct pgokit_error *err;
	enum value_kind own_kind;

	if (!value_kind_from_public(kind, &own_kind))
		return unknown_option();
	if ((err = check_at_most(draft, "the number of a site's values", length,
	                         is_sample ? UINT32_MAX : INSTR_MAX_LISTED_VALUES)))
		return err;
	if (is_sample)
		return add_sampled_site(draft, own_kind,
		                        (struct sample_location){ offset, discriminator }, values,
		                        length);
	if (offset || discriminator)
		return refuse(draft, "the sites of an instrumentation record have no offsets");
	return add_counted_site(draft, own_kind, values, length);
}

struct pgokit_error *pgokit_draft_add_line(struct pgokit_draft *draft, uint32_t offset,
                                           uint32_t discriminator, uint64_t samples)
{
	struct sample_line line = { .location = { offset, discriminator }, .count = samples };
	struct pgokit_error *err = check_offset(draft, offset);

	return err || VECTOR_PUSH(&draft->lines, line) ? err : error_no_memory();
}

struct pgokit_error *pgokit_draft_add_inlinee(struct pgokit_draft *draft, uint32_t offset,
                                              uint32_t discriminator, const char *name,
                                              uint64_t guid, uint64_t hash,
                                              struct pgokit_draft **out)
{
	struct pgokit_draft *inlinee = NULL;
	struct pgokit_error *err;

	if ((err = check_offset(draft, offset)) ||
	    (err = start(draft->builder, name, guid, hash, draft->depth + 1, &inlinee)))
		return err;
	if (!VECTOR_PUSH(&draft->inlinees,
	                 (struct draft_inlinee){ { offset, discriminator }, inlinee }))
		return error_no_memory();
	*out = inlinee;
	return NULL;
}

struct pgokit_error *pgokit_draft_add_caller(struct pgokit_draft *draft,
                                             const struct pgokit_caller *caller)
{
	struct sample_frame frame = { .location = { caller->offset, caller->discriminator } };
	struct pgokit_error *err;

	if ((err = check_offset(draft, caller->offset)))
		return err;
	if (draft->depth || !(draft->builder->base.samples.flags & SAMPLE_CONTEXTS))
		return refuse(draft, "only a record that is not inlined has callers, and only with "
		                     "PGOKIT_PROFILE_CALLING_CONTEXTS");
	if ((err = intern(draft->builder, caller->name, caller->guid, &frame.name)))
		return err;
	return VECTOR_PUSH(&draft->callers, frame) ? NULL : error_no_memory();
}

struct pgokit_error *pgokit_draft_set_total(struct pgokit_draft *draft, uint64_t total)
{
	struct pgokit_error *err = need_samples(draft);

	if (err)
		return err;
	draft->total = total;
	draft->has_total = true;
	return NULL;
}

struct pgokit_error *pgokit_draft_set_head_samples(struct pgokit_draft *draft, uint64_t samples)
{
	struct pgokit_error *err = need_samples(draft);

	if (err)
		return err;
	if (draft->depth && samples)
		return refuse(draft, "no format holds the head samples of an inlinee");
	draft->head = samples;
	return NULL;
}

struct pgokit_error *pgokit_draft_set_attributes(struct pgokit_draft *draft, uint32_t attributes)
{
	struct pgokit_error *err = need_samples(draft);

	if (err)
		return err;
	if (attributes &
	    ~(uint32_t)(SAMPLE_WAS_INLINED | SAMPLE_SHOULD_INLINE | SAMPLE_COPIED_INTO_BASE))
		return unknown_option();
	draft->attributes = attributes;
	return NULL;
}

void draft_free(struct pgokit_draft *draft)
{
	free(draft->sites.items);
	free(draft->lines.items);
	free(draft->vtables.items);
	free(draft->inlinees.items);
	free(draft->callers.items);
}
