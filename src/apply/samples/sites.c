// Lists the calls of each function, and asks LLVM for the cost of those that might be inlined.
#include "apply/samples/contexts.h"
#include "apply/samples/names.h"
#include "ir/attributes.h"
#include "ir/instructions.h"
#include "ir/values.h"

static bool add_site(struct sample_matcher *matcher, struct sample_unit *unit, LLVMValueRef call,
                     LLVMMetadataRef location)
{
	struct sample_site site = { .call = call, .location = location, .callee = ir_callee(call) };

	if (!site.callee && !ir_is_indirect_call(call))
		return true;
	if (site.callee) {
		site.unit = table_get(&matcher->units_by_function, (uintptr_t)site.callee);
		site.key = site.unit ? site.unit->key : sample_key(matcher, ir_name(site.callee));
	}
	if (site.unit) {
		site.always = ir_has_attribute(site.callee, "alwaysinline") ||
		              ir_call_has(call, "alwaysinline");
		if (site.always && !VECTOR_PUSH(&unit->callees, site.unit))
			return false;
	}
	return VECTOR_PUSH(&unit->sites, site);
}

static bool scan_body(struct sample_matcher *matcher, struct sample_unit *unit)
{
	LLVMValueRef function = unit->match->function;
	LLVMMetadataRef last_inlined_at = NULL;

	for (LLVMValueRef at = NULL; (at = ir_next_in_function(function, at));) {
		LLVMMetadataRef location = ir_location(at);

		unit->size++;
		if (!location)
			continue;
		unit->has_locations = true;
		LLVMMetadataRef inlined_at = ir_inlined_at(location);
		if (inlined_at && inlined_at != last_inlined_at &&
		    !VECTOR_PUSH(&unit->inlined_code, location))
			return false;
		last_inlined_at = inlined_at;
		if (ir_is_real_call(at) && !add_site(matcher, unit, at, location))
			return false;
	}
	return true;
}

// Scans the functions that have records, and the `alwaysinline` functions that they call, directly
// or through other such functions.
static bool scan_bodies(struct sample_matcher *matcher)
{
	AUTO_VECTOR(struct sample_unit *) pending = { 0 };

	for (size_t i = 0; i < matcher->matches->len; i++)
		if (matcher->units[i].owner->is_mentioned &&
		    !VECTOR_PUSH(&pending, &matcher->units[i]))
			return false;
	while (pending.len) {
		struct sample_unit *unit = pending.items[--pending.len];

		if (unit->size)
			continue;
		if (!scan_body(matcher, unit))
			return false;
		FOR_EACH(callee, &unit->callees)
			if (!VECTOR_PUSH(&pending, *callee))
				return false;
	}
	return true;
}

static uint64_t call_key(struct sample_location location, uint64_t callee)
{
	return mix_u64(sample_location_key(location)) ^ callee;
}

// Walks the contexts in `function`. For each whose callee the module defines, adds an edge to the
// call graph that orders the decisions, and adds its location and callee to `calls`.
static bool note_contexts(struct sample_matcher *matcher, struct sample_unit *caller,
                          const struct sample_function *function, struct table *calls)
{
	FOR_EACH(inlinee, &function->inlinees) {
		uint64_t hash = inlinee->function->name->hash;
		uint64_t key = call_key(inlinee->location, hash);
		struct sample_unit *callee = sample_unit_by_key(matcher, hash);

		if (callee && !VECTOR_PUSH(&caller->callees, callee))
			return false;
		if (callee && !table_get(calls, key) && !table_add(calls, key, callee))
			return false;
		if (!note_contexts(matcher, callee ? callee : caller, inlinee->function, calls))
			return false;
	}
	return true;
}

// Gets the inline cost of each call that is `alwaysinline` or is in `calls`.
static struct pgokit_error *find_costs(struct sample_matcher *matcher, const struct table *calls)
{
	AUTO_VECTOR(struct sample_site *) asked = { 0 };

	for (size_t i = 0; i < matcher->matches->len; i++) {
		FOR_EACH(site, &matcher->units[i].sites) {
			if (!site->unit)
				continue;
			uint64_t key =
				call_key(sample_location_of(matcher, site->location), site->key);
			if (!site->always && !table_get(calls, key))
				continue;
			if (!VECTOR_PUSH(&asked, site) ||
			    !VECTOR_PUSH(&matcher->costs,
			                 (struct ir_inline_cost){ .call = site->call }))
				return error_no_memory();
		}
	}
	for (size_t i = 0; i < asked.len; i++)
		asked.items[i]->cost = &matcher->costs.items[i];
	return ir_inline_costs(matcher->ir, matcher->costs.items, matcher->costs.len);
}

struct pgokit_error *sample_list_sites(struct sample_matcher *matcher)
{
	AUTO(table_free) struct table calls = { 0 };

	if (!scan_bodies(matcher))
		return error_no_memory();
	FOR_EACH(function, &matcher->copy.functions)
		if (!note_contexts(matcher, sample_unit_by_key(matcher, (*function)->name->hash),
		                   *function, &calls))
			return error_no_memory();
	return matcher->options->no_inline || !calls.len ? NULL : find_costs(matcher, &calls);
}
