#include "apply/samples/contexts.h"

#include "apply/samples/names.h"
#include "ir/probes.h"
#include "sample/add.h"

struct settling {
	struct sample_matcher *matcher;
	VECTOR(struct sample_unit *) pending; // the functions to settle, in order
	struct sample_function_list detached; // the contexts taken out of the current one
};

struct sample_location sample_location_of(struct sample_matcher *matcher, LLVMMetadataRef location)
{
	uint32_t discriminator = ir_location_scope(&matcher->scopes, location)->discriminator;
	bool flow_sensitive = matcher->profile->flags & SAMPLE_FS_DISCRIMINATORS;

	if (sample_has_probes(matcher))
		return (struct sample_location){
			ir_is_probe_discriminator(discriminator) ? ir_probe_id(discriminator) : 0, 0
		};
	return (struct sample_location){
		ir_line_offset(&matcher->scopes, location),
		matcher->options->ignore_discriminators
			? 0
			: ir_base_discriminator(discriminator, flow_sensitive),
	};
}

// Returns the key for the name that the debug information gives the scope's function.
static uint64_t debug_key(struct sample_matcher *matcher, const struct ir_scope *scope)
{
	const uint64_t *known = table_get(&matcher->debug_keys, (uintptr_t)scope->subprogram);

	if (known)
		return *known;
	uint64_t key = sample_key(matcher, scope->name);
	known = arena_copy(&matcher->arena, &key, 1, sizeof(key));
	matcher->failed |=
		!known || !table_add(&matcher->debug_keys, (uintptr_t)scope->subprogram, known);
	return key;
}

// Finds the context of the function of `scope`, inlined into `caller` at `call`. With only line
// tables, debug information has just the unmangled name of a C++ function. So if the module defines
// the function, its symbol name is tried first.
static struct sample_function *find_callee(struct sample_matcher *matcher,
                                           const struct sample_function *caller,
                                           LLVMMetadataRef call, const struct ir_scope *scope)
{
	struct sample_location at = sample_location_of(matcher, call);
	const struct sample_unit *unit =
		table_get(&matcher->units_by_subprogram, (uintptr_t)scope->subprogram);
	struct sample_function *found = unit ? sample_find_inlinee(caller, at, unit->key) : NULL;

	return found ? found : sample_find_inlinee(caller, at, debug_key(matcher, scope));
}

struct sample_function *sample_context_of(struct sample_matcher *matcher,
                                          struct sample_function *root, LLVMMetadataRef location,
                                          bool keep)
{
	LLVMMetadataRef stack[SAMPLE_MAX_DEPTH + 1];
	struct sample_function *context = root;
	size_t depth = 0;

	for (; location; location = ir_inlined_at(location)) {
		if (depth == ARRAY_LEN(stack))
			return NULL;
		stack[depth++] = location;
	}
	for (; context && depth > 1; depth--) {
		context = find_callee(matcher, context, stack[depth - 1],
		                      ir_location_scope(&matcher->scopes, stack[depth - 2]));
		if (context && keep)
			context->attributes |= SAMPLE_IN_PLACE;
	}
	return context;
}

void sample_unplace(struct sample_function *context)
{
	context->attributes &= ~SAMPLE_IN_PLACE;
	FOR_EACH(inlinee, &context->inlinees)
		sample_unplace(inlinee->function);
}

// Records a context's calls as a call target on the caller's line. The line ran at least as often
// as it made calls, so its count is raised to that.
static bool record_call(struct sample_profile *copy, struct sample_function *caller,
                        const struct sample_inlinee *inlinee)
{
	struct sample_line *line = sample_get_line(copy, &caller->lines, inlinee->location);
	struct sample_target *target =
		line ? sample_get_target(copy, line, inlinee->function->name) : NULL;
	uint64_t calls = 0;

	if (!target)
		return false;
	target->count = saturating_add(target->count, inlinee->function->head);
	FOR_EACH(other, &line->targets)
		calls = saturating_add(calls, other->count);
	line->count = max_u64(line->count, calls);
	return true;
}

// Lists the hot functions in a context that other modules define, for ThinLTO to import.
static bool note_imports(struct sample_matcher *matcher, struct sample_unit *unit,
                         const struct sample_function *context)
{
	if (context->total < matcher->hot_count || sample_unit_by_key(matcher, context->name->hash))
		return true;
	FOR_EACH(inlinee, &context->inlinees)
		if (!note_imports(matcher, unit, inlinee->function))
			return false;
	return VECTOR_PUSH(&unit->imports, context->name->hash);
}

// Moves the contexts that are not in place, at any depth, from `function` to `settling->detached`.
static bool detach(struct settling *settling, struct sample_unit *unit,
                   struct sample_function *function)
{
	uint32_t kept = 0;

	FOR_EACH(inlinee, &function->inlinees) {
		struct sample_function *context = inlinee->function;

		if (context->attributes & SAMPLE_IN_PLACE) {
			function->inlinees.items[kept++] = *inlinee;
			if (!detach(settling, unit, context))
				return false;
			continue;
		}
		// A context with neither head samples nor lines exists only as a frame of deeper
		// contexts. It does not say how often the call ran, so no call is recorded.
		if ((context->head || context->lines.len) &&
		    !record_call(&settling->matcher->copy, function, inlinee))
			return false;
		if (!note_imports(settling->matcher, unit, context) ||
		    !VECTOR_PUSH(&settling->detached, context))
			return false;
	}
	function->inlinees.len = kept;
	return true;
}

// Adds a detached context to its callee's top-level records, unless the profile has already counted
// it there.
static bool merge_into_callee(struct settling *settling, const struct sample_function *context)
{
	struct sample_matcher *matcher = settling->matcher;
	struct sample_unit *callee = sample_unit_by_key(matcher, context->name->hash);

	if (context->attributes & SAMPLE_COPIED_INTO_BASE)
		return true;
	if (!callee) {
		// Another module defines the callee, but this one may define functions that it
		// calls.
		FOR_EACH(inlinee, &context->inlinees)
			if (!merge_into_callee(settling, inlinee->function))
				return false;
		return true;
	}

	struct sample_function *own =
		sample_get_function(&matcher->copy, context->name, SAMPLE_NO_CALLERS);
	if (!own || !sample_add_function(&matcher->copy, own, context, 1))
		return false;
	if (!callee->is_settled || callee->has_late_contexts || !context->inlinees.len)
		return true;
	callee->has_late_contexts = true;
	return VECTOR_PUSH(&settling->pending, callee);
}

bool sample_settle(struct sample_matcher *matcher, struct sample_unit *unit)
{
	struct settling settling = { .matcher = matcher };
	bool ok = VECTOR_PUSH(&settling.pending, unit);

	unit->is_settled = true;
	// With recursion, a function that is already settled, even this one, can receive more
	// contexts. It is then queued to be settled again.
	for (size_t next = 0; ok && next < settling.pending.len; next++) {
		unit = settling.pending.items[next];
		unit->has_late_contexts = false;
		settling.detached.len = 0;

		struct sample_function *own = sample_unit_records(matcher, unit);
		ok = !own || detach(&settling, unit, own);
		FOR_EACH(context, &settling.detached)
			ok = ok && merge_into_callee(&settling, *context);
	}
	free((void *)settling.pending.items);
	free((void *)settling.detached.items);
	return ok;
}
