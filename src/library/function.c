// Reading one record of an open profile.
#include "library/constants.h"
#include "library/profile.h"

static const char *text_of(const struct name *name)
{
	return sample_name_is_hash(name) ? NULL : name->text;
}

static void give_location(struct sample_location location, uint32_t *offset,
                          uint32_t *discriminator)
{
	*offset = location.line;
	*discriminator = location.discriminator;
}

enum pgokit_kind pgokit_function_get_kind(const struct pgokit_function *function)
{
	return function->counters  ? PGOKIT_KIND_INSTRUMENTATION
	       : function->samples ? PGOKIT_KIND_SAMPLE
	                           : PGOKIT_KIND_MEMPROF;
}

const char *pgokit_function_get_name(const struct pgokit_function *function)
{
	if (function->counters)
		return function->counters->name->text;
	return function->samples ? text_of(function->samples->name) : NULL;
}

uint64_t pgokit_function_get_guid(const struct pgokit_function *function)
{
	return function->guid;
}

uint64_t pgokit_function_get_hash(const struct pgokit_function *function)
{
	if (function->counters)
		return function->counters->hash;
	return function->samples ? function->samples->checksum : 0;
}

uint64_t pgokit_function_get_total(const struct pgokit_function *function)
{
	return function->total;
}

const uint64_t *pgokit_function_get_counters(const struct pgokit_function *function, size_t *length)
{
	*length = function->counters ? function->counters->shape.counters : 0;
	return *length ? function->counters->counters : NULL;
}

const uint8_t *pgokit_function_get_bitmap(const struct pgokit_function *function, size_t *length)
{
	*length = function->counters ? function->counters->shape.bitmap_bytes : 0;
	return *length ? function->counters->bitmap : NULL;
}

static const struct value_site *counted_site(const struct pgokit_function *function,
                                             enum pgokit_value_kind public_kind, size_t index)
{
	const struct instr_record *record = function->counters;
	enum value_kind kind;

	return record && value_kind_from_public(public_kind, &kind) &&
	                       index < record->shape.sites[kind]
	               ? instr_record_site(record, kind, index)
	               : NULL;
}

static const struct sample_line *sampled_site(const struct pgokit_function *function,
                                              enum pgokit_value_kind kind, size_t index)
{
	const struct sample_function *samples = function->samples;

	if (!samples || (kind != PGOKIT_VALUE_CALL_TARGET && kind != PGOKIT_VALUE_VTABLE))
		return NULL;
	const struct sample_lines *sites =
		kind == PGOKIT_VALUE_VTABLE ? &samples->vtables : &samples->lines;
	return index < sites->len ? &sites->items[index] : NULL;
}

int pgokit_function_get_line(const struct pgokit_function *function, size_t index, uint32_t *offset,
                             uint32_t *discriminator, uint64_t *samples)
{
	const struct sample_line *line = sampled_site(function, PGOKIT_VALUE_CALL_TARGET, index);

	if (!line)
		return 0;
	give_location(line->location, offset, discriminator);
	*samples = line->count;
	return 1;
}

int pgokit_function_get_site(const struct pgokit_function *function, enum pgokit_value_kind kind,
                             size_t index, uint32_t *offset, uint32_t *discriminator,
                             size_t *value_count)
{
	const struct value_site *site = counted_site(function, kind, index);
	const struct sample_line *line = sampled_site(function, kind, index);

	if (!site && !line)
		return 0;
	give_location(line ? line->location : (struct sample_location){ 0 }, offset, discriminator);
	*value_count = line ? line->targets.len : site->len;
	return 1;
}

static const struct name *find_symbol(const struct pgokit_profile *profile, uint64_t guid)
{
	return profile->is_excerpt ? name_pool_find_hash(&profile->merged.names, guid)
	                           : table_get(&profile->symbols, guid);
}

int pgokit_function_get_value(const struct pgokit_function *function, enum pgokit_value_kind kind,
                              size_t site, size_t index, struct pgokit_value *out)
{
	const struct value_site *counted = counted_site(function, kind, site);
	const struct sample_line *line = sampled_site(function, kind, site);

	if (line && index < line->targets.len) {
		const struct sample_target *target = &line->targets.items[index];
		*out = (struct pgokit_value){ text_of(target->name), target->name->hash,
			                      target->count };
		return 1;
	}
	if (!counted || index >= counted->len)
		return 0;
	const struct site_value *value = &counted->items[index];
	const struct name *name = kind == PGOKIT_VALUE_MEMOP_SIZE
	                                  ? NULL
	                                  : find_symbol(function->profile, value->value);
	*out = (struct pgokit_value){ name ? name->text : NULL, value->value, value->count };
	return 1;
}

uint64_t pgokit_function_get_head_samples(const struct pgokit_function *function)
{
	return function->samples ? function->samples->head : 0;
}

uint32_t pgokit_function_get_attributes(const struct pgokit_function *function)
{
	return function->samples ? function->samples->attributes : 0;
}

const struct pgokit_function *pgokit_function_get_inlinee(const struct pgokit_function *function,
                                                          size_t index, uint32_t *offset,
                                                          uint32_t *discriminator)
{
	if (!function->samples || index >= function->samples->inlinees.len)
		return NULL;
	give_location(function->samples->inlinees.items[index].location, offset, discriminator);
	return &function->inlinees[index];
}

int pgokit_function_get_caller(const struct pgokit_function *function, size_t index,
                               struct pgokit_caller *out)
{
	if (!function->samples || index >= function->samples->callers.len)
		return 0;
	const struct sample_frame *frame = &function->samples->callers.items[index];
	*out = (struct pgokit_caller){ .name = text_of(frame->name), .guid = frame->name->hash };
	give_location(frame->location, &out->offset, &out->discriminator);
	return 1;
}
