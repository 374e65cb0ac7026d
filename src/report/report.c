#include "report/report.h"

#include "base/numbers.h"
#include "format/names/names.h"
#include "report/parts.h"

struct pgokit_error *report_add_profile(struct report *report, struct report_profile profile)
{
	struct pgokit_error *err;

	if (profile.counters && (err = report_add_counters(report, profile.counters)))
		return err;
	if (profile.samples && (err = report_add_samples(report, profile.samples)))
		return err;
	return profile.memory ? report_add_memory(report, profile.memory) : NULL;
}

static int compare_targets(const void *left, const void *right)
{
	const struct report_target *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : str_compare(a->name, b->name);
}

bool report_add_call(struct report *report, struct report_call call, struct report_target *targets)
{
	mem_sort(targets, call.target_count, sizeof(*targets), compare_targets);
	call.targets = targets;
	return VECTOR_PUSH(&report->calls, call);
}

// Functions are indexed by the MD5 of their names, because that is how profiles refer to them.
struct report_function *report_find_function(const struct report *report, struct str name)
{
	size_t index;

	if (!table_get_index(&report->function_index, name_hash(name), &index))
		return NULL;
	return &report->functions.items[index];
}

struct report_function *report_get_function(struct report *report, struct str name)
{
	return report_get_hashed_function(report, name, name_hash(name));
}

struct report_function *report_get_hashed_function(struct report *report, struct str name,
                                                   uint64_t hash)
{
	struct report_function function = { .name = name,
		                            .entries = REPORT_UNKNOWN,
		                            .applied = REPORT_UNKNOWN };
	size_t index = report->functions.len;

	if (!table_get_index(&report->function_index, hash, &index) &&
	    (!VECTOR_PUSH(&report->functions, function) ||
	     !table_add_index(&report->function_index, hash, index)))
		return NULL;
	return &report->functions.items[index];
}

struct report_source *report_get_source(struct report *report, struct str path)
{
	struct table_search search = table_search(str_hash(path));
	struct report_source *source;

	while ((source = table_next(&report->source_index, &search)))
		if (str_equal(source->path, path))
			return source;
	if (!report_keep(report, &path) ||
	    !(source = arena_zeroed(&report->arena, 1, sizeof(*source))) ||
	    !VECTOR_PUSH(&report->sources, source) ||
	    !table_add(&report->source_index, search.key, source))
		return NULL;
	source->path = path;
	return source;
}

bool report_keep(struct report *report, struct str *text)
{
	const char *copy = arena_copy(&report->arena, text->data, text->len, 1);

	if (copy)
		text->data = copy;
	return copy;
}

void report_source_free(struct report_source *source)
{
	free(source->heat.items);
	free(source->remarks.items);
}

void report_free(struct report *report)
{
	FOR_EACH(source, &report->sources)
		report_source_free(*source);
	free(report->functions.items);
	free(report->frames.items);
	free(report->calls.items);
	free(report->data.items);
	free(report->allocations.items);
	free(report->stacks.items);
	free(report->problems.items);
	free(report->losses.items);
	free(report->gaps.items);
	free(report->notes.items);
	free(report->sources.items);
	table_free(&report->function_index);
	table_free(&report->source_index);
	arena_free(&report->arena);
	*report = (struct report){ 0 };
}
