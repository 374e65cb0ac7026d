// The parts of a report that come from heap and data access profiles.
#include "base/numbers.h"
#include "memprof/model.h"
#include "report/parts.h"

static bool add_data(struct report *report, const struct memprof_profile *profile)
{
	FOR_EACH(access, &profile->accesses) {
		struct report_datum datum = { .name = access->symbol,
			                      .hash = access->hash,
			                      .accesses = access->count };

		if (access->locations.len)
			datum.place = (struct report_place){ access->locations.items->file,
				                             access->locations.items->line };
		if (!VECTOR_PUSH(&report->data, datum))
			return false;
	}
	FOR_EACH(symbol, &profile->cold_symbols)
		if (!VECTOR_PUSH(&report->data, (struct report_datum){ .name = *symbol }))
			return false;
	FOR_EACH(hash, &profile->cold_hashes)
		if (!VECTOR_PUSH(&report->data, (struct report_datum){ .hash = *hash }))
			return false;
	return true;
}

static void add_run(struct report_allocation *sum, const struct memprof_info *run)
{
	sum->count = saturating_add(sum->count, run->values[MEMPROF_ALLOC_COUNT]);
	sum->bytes = saturating_add(sum->bytes, run->values[MEMPROF_TOTAL_SIZE]);
	sum->lifetime_ms = saturating_add(sum->lifetime_ms, run->values[MEMPROF_TOTAL_LIFETIME]);
	sum->accesses = saturating_add(sum->accesses, run->values[MEMPROF_TOTAL_ACCESS_COUNT]);
	sum->is_cold &= memprof_info_is_cold(run);
}

static bool add_allocations(struct report *report, const struct memprof_profile *profile)
{
	// An inlined allocation is listed under several functions. Only the records of the first
	// such function are added, so that it is counted once.
	AUTO_FREE struct {
		const struct memprof_function *owner;
		size_t index;
	} *contexts = mem_array(profile->stacks.nodes.len + 1, sizeof(*contexts));
	bool has_accesses = profile->schema & 1U << MEMPROF_TOTAL_ACCESS_COUNT;

	if (!contexts)
		return false;
	FOR_EACH(function, &profile->functions) {
		FOR_EACH(run, &function->allocations) {
			__auto_type context = &contexts[run->stack];

			if (!context->owner) {
				struct report_allocation empty = {
					.stack = run->stack,
					.accesses = has_accesses ? 0 : REPORT_UNKNOWN,
					.is_cold = true,
				};
				context->owner = function;
				context->index = report->allocations.len;
				if (!VECTOR_PUSH(&report->allocations, empty))
					return false;
			}
			if (context->owner == function)
				add_run(&report->allocations.items[context->index], &run->info);
		}
	}
	return true;
}

// A heap profile identifies functions only by GUID, but an instrumentation profile in the same file
// may have their names.
static bool add_stacks(struct report *report, const struct memprof_profile *profile)
{
	FOR_EACH(node, &profile->stacks.nodes) {
		struct report_stack stack = { .hash = node->frame.function,
			                      .offset = node->frame.line_offset,
			                      .column = node->frame.column,
			                      .callers = node->callers,
			                      .is_inline = node->frame.is_inline };
		size_t index;

		if (table_get_index(&report->function_index, stack.hash, &index))
			stack.name = report->functions.items[index].name;
		if (!VECTOR_PUSH(&report->stacks, stack))
			return false;
	}
	return true;
}

struct pgokit_error *report_add_memory(struct report *report, const struct memprof_profile *profile)
{
	return add_data(report, profile) && add_stacks(report, profile) &&
	                       add_allocations(report, profile)
	               ? NULL
	               : error_no_memory();
}
