#include "library/opts.h"

struct pgokit_function {
	enum pgokit_kind kind;
	size_t position;
	const char *name;
	uint64_t guid, hash, total;
	const uint64_t *counters;
	size_t counter_count;
	struct sample_lines lines;
};

struct pgokit_profile {
	struct merged_profile merged;
	VECTOR(struct pgokit_function) functions; // by GUID
	struct table first_by_guid;
};

static struct pgokit_function describe_counters(const struct instr_record *record)
{
	return (struct pgokit_function){ .kind = PGOKIT_KIND_INSTRUMENTATION,
		                         .name = record->name->text,
		                         .guid = record->name->hash,
		                         .hash = record->hash,
		                         .total = instr_record_is_pseudo(record)
		                                          ? 0
		                                          : instr_record_sum(record),
		                         .counters = record->counters,
		                         .counter_count = record->shape.counters };
}

static struct pgokit_function describe_samples(const struct sample_function *function)
{
	const struct name *name = function->name;

	return (struct pgokit_function){ .kind = PGOKIT_KIND_SAMPLE,
		                         .name = sample_name_is_hash(name) ? NULL : name->text,
		                         .guid = name->hash,
		                         .hash = function->checksum,
		                         .total = function->total,
		                         .lines = function->lines };
}

static struct pgokit_function describe_heap(const struct memprof_function *function)
{
	uint64_t total = 0;

	FOR_EACH(allocation, &function->allocations)
		total = saturating_add(total, allocation->info.values[MEMPROF_ALLOC_COUNT]);
	return (struct pgokit_function){ .kind = PGOKIT_KIND_MEMPROF,
		                         .guid = function->guid,
		                         .total = total };
}

static bool add_function(struct pgokit_profile *profile, struct pgokit_function function)
{
	function.position = profile->functions.len;
	return VECTOR_PUSH(&profile->functions, function);
}

static int compare_functions(const void *left, const void *right)
{
	const struct pgokit_function *a = left, *b = right;

	return a->guid != b->guid ? COMPARE(a->guid, b->guid) : COMPARE(a->position, b->position);
}

static bool index_functions(struct pgokit_profile *profile)
{
	const struct merged_profile *merged = &profile->merged;
	bool ok = true;

	FOR_EACH(record, &merged->instr.records)
		ok = ok && add_function(profile, describe_counters(record));
	FOR_EACH(function, &merged->samples.functions)
		ok = ok && add_function(profile, describe_samples(*function));
	FOR_EACH(function, &merged->memprof.functions)
		ok = ok && add_function(profile, describe_heap(function));
	mem_sort(profile->functions.items, profile->functions.len, sizeof(struct pgokit_function),
	         compare_functions);
	FOR_EACH(function, &profile->functions)
		if (function == profile->functions.items || function[-1].guid != function->guid)
			ok = ok && table_add(&profile->first_by_guid, function->guid, function);
	return ok;
}

static struct pgokit_error *open_input(struct merge_input input,
                                       const struct pgokit_read_opts *opts,
                                       struct pgokit_profile **out)
{
	struct pgokit_profile *profile;
	struct pgokit_error *err, *input_error = NULL;
	struct reading reading;

	if ((err = reading_from_opts(opts, &reading)))
		return err;
	if (!(profile = mem_array(1, sizeof(*profile))))
		return error_no_memory();
	reading.merge.input_errors = &input_error;
	err = profile_merge(&input, 1, &reading.merge, &reading.warnings, &profile->merged);
	if (input_error) {
		error_free(err);
		err = input_error;
	}
	if (!err && !index_functions(profile))
		err = error_no_memory();
	if (err)
		pgokit_profile_free(profile);
	else
		*out = profile;
	return err;
}

struct pgokit_error *pgokit_profile_open_file(const char *path, const struct pgokit_read_opts *opts,
                                              struct pgokit_profile **out)
{
	return open_input((struct merge_input){ .path = path, .weight = 1 }, opts, out);
}

struct pgokit_error *pgokit_profile_open_buffer(const char *name, const void *data, size_t size,
                                                const struct pgokit_read_opts *opts,
                                                struct pgokit_profile **out)
{
	return open_input((struct merge_input){ name, 1, { size ? data : "", size } }, opts, out);
}

void pgokit_profile_free(struct pgokit_profile *profile)
{
	if (!profile)
		return;
	merged_profile_free(&profile->merged);
	free(profile->functions.items);
	table_free(&profile->first_by_guid);
	free(profile);
}

const struct pgokit_function *pgokit_profile_next(const struct pgokit_profile *profile,
                                                  const struct pgokit_function *previous)
{
	size_t next = previous ? (size_t)(previous - profile->functions.items) + 1 : 0;

	return next < profile->functions.len ? &profile->functions.items[next] : NULL;
}

const struct pgokit_function *pgokit_profile_find(const struct pgokit_profile *profile,
                                                  const char *name,
                                                  const struct pgokit_function *previous)
{
	uint64_t guid = name_hash(str_from(name));
	const struct pgokit_function *found = previous ? pgokit_profile_next(profile, previous)
	                                               : table_get(&profile->first_by_guid, guid);

	return found && found->guid == guid ? found : NULL;
}

enum pgokit_kind pgokit_function_get_kind(const struct pgokit_function *function)
{
	return function->kind;
}

const char *pgokit_function_get_name(const struct pgokit_function *function)
{
	return function->name;
}

uint64_t pgokit_function_get_guid(const struct pgokit_function *function)
{
	return function->guid;
}

uint64_t pgokit_function_get_hash(const struct pgokit_function *function)
{
	return function->hash;
}

uint64_t pgokit_function_get_total(const struct pgokit_function *function)
{
	return function->total;
}

const uint64_t *pgokit_function_get_counters(const struct pgokit_function *function, size_t *length)
{
	*length = function->counter_count;
	return function->counters;
}

int pgokit_function_get_line(const struct pgokit_function *function, size_t index, uint32_t *offset,
                             uint32_t *discriminator, uint64_t *samples)
{
	if (index >= function->lines.len)
		return 0;
	const struct sample_line *line = &function->lines.items[index];
	*offset = line->location.line;
	*discriminator = line->location.discriminator;
	*samples = line->count;
	return 1;
}
