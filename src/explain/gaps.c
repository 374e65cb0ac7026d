// Lists the source files that have functions without a profile.
#include "explain/findings.h"

// Whether the profile has records for functions that never ran. Sample profiles, and counters
// merged with --sparse, omit them. A missing function then means nothing, and only a file with no
// profiled function at all is reported.
static bool lists_idle_functions(const struct instr_profile *counters)
{
	for (size_t i = 0; counters && i < counters->records.len; i++)
		if (!instr_record_max(&counters->records.items[i]))
			return true;
	return false;
}

static int compare_gaps(const void *left, const void *right)
{
	const struct gap *a = left, *b = right;

	return a->unprofiled != b->unprofiled ? COMPARE(b->unprofiled, a->unprofiled)
	                                      : str_compare(a->file, b->file);
}

static bool count_functions(struct findings *findings, const struct table *symbols)
{
	AUTO(table_free) struct table by_file = { 0 };
	const struct code *code = findings->code;

	FOR_EACH(function, &code->functions) {
		const struct code_unit *unit = &code->units.items[function->unit];
		struct str file = unit->is_binary ? function->file : unit->path;
		size_t index = findings->gaps.len;
		if (function->is_shared || function->is_exempt ||
		    findings_refusal(findings, function))
			continue;
		if (!table_get_index(&by_file, str_hash(file), &index) &&
		    (!table_add_index(&by_file, str_hash(file), index) ||
		     !VECTOR_PUSH(&findings->gaps, (struct gap){ .file = file })))
			return false;
		findings->gaps.items[index].functions++;
		findings->gaps.items[index].unprofiled +=
			!findings->is_profiled[function - code->functions.items] &&
			!table_get(symbols, name_hash(function->name));
	}
	return true;
}

bool list_gaps(struct findings *findings)
{
	AUTO(table_free) struct table symbols = { 0 };
	bool is_complete = lists_idle_functions(findings->profile.counters);
	size_t kept = 0;

	if (findings->is_other_program)
		return true;
	if (findings->profile.samples)
		FOR_EACH(name, &findings->profile.samples->symbols)
			if (!table_add(&symbols, (*name)->hash, *name))
				return false;
	if (!count_functions(findings, &symbols))
		return false;
	FOR_EACH(gap, &findings->gaps)
		if (is_complete ? gap->unprofiled != 0 : gap->unprofiled == gap->functions)
			findings->gaps.items[kept++] = *gap;
	findings->gaps.len = kept;
	mem_sort(findings->gaps.items, kept, sizeof(struct gap), compare_gaps);
	return true;
}
