// Copies the part of a profile that concerns the module. Names and locations are normalised to the
// form that they have in the module, and stale records are left out.
#include "apply/samples/names.h"
#include "sample/summary.h"

static const struct name *plain_name(struct sample_matcher *matcher, const struct name *name)
{
	struct str plain = sample_plain_name(name_str(name));

	return plain.len == name->len ? name : sample_name(&matcher->copy, plain);
}

static struct sample_location plain_location(const struct sample_matcher *matcher,
                                             struct sample_location location)
{
	if (matcher->options->ignore_discriminators || sample_has_probes(matcher))
		location.discriminator = 0;
	else if (matcher->profile->flags & SAMPLE_FS_DISCRIMINATORS)
		// Only the base discriminator exists in IR. The code generator adds the other bits.
		location.discriminator &= 0xff;
	return location;
}

static bool copy_lines(struct sample_matcher *matcher, struct sample_function *into,
                       const struct sample_function *from)
{
	struct sample_profile *copy = &matcher->copy;

	FOR_EACH(line, &from->lines) {
		struct sample_line *sum = sample_get_line(copy, &into->lines,
		                                          plain_location(matcher, line->location));

		if (!sum)
			return false;
		sample_add_count(copy, &sum->count, line->count, 1);
		FOR_EACH(target, &line->targets) {
			const struct name *name = plain_name(matcher, target->name);
			struct sample_target *calls =
				name ? sample_get_target(copy, sum, name) : NULL;

			if (!calls)
				return false;
			sample_add_count(copy, &calls->count, target->count, 1);
		}
	}
	return true;
}

// Where a record belongs in the copy.
struct position {
	struct sample_function *caller; // NULL for the top level
	struct sample_location location;
	size_t depth;
};

// Finds or creates the records for `name` at a position in the copy. A context that is nested too
// deeply goes to the top level instead. Sets `*out` to NULL for a top-level function that the
// module does not define. Returns false when memory runs out.
static bool get_records(struct sample_matcher *matcher, struct position at, const struct name *name,
                        struct sample_function **out)
{
	struct sample_unit *unit = sample_unit_by_key(matcher, name->hash);

	*out = NULL;
	if (at.caller && at.depth <= SAMPLE_MAX_DEPTH)
		*out = sample_get_inlinee(&matcher->copy, at.caller,
		                          plain_location(matcher, at.location), name);
	else if (unit)
		*out = sample_get_function(&matcher->copy, name, SAMPLE_NO_CALLERS);
	else
		return true;
	if (unit)
		unit->is_mentioned = true;
	return *out != NULL;
}

static bool is_stale(const struct sample_matcher *matcher, const struct name *name,
                     uint64_t checksum)
{
	const uint64_t *expected = table_get(&matcher->checksums, name->hash);

	return expected && checksum && checksum != *expected;
}

// Adds `from` and its contexts to the copy. `is_nested` says whether `from` is nested in another
// function in the original profile.
static bool copy_function(struct sample_matcher *matcher, struct position at,
                          const struct sample_function *from, bool is_nested)
{
	const struct name *name = plain_name(matcher, from->name);
	struct sample_function *into = NULL;

	if (!name)
		return false;
	struct sample_unit *unit = sample_unit_by_key(matcher, name->hash);
	if (is_stale(matcher, name, from->checksum)) {
		for (size_t i = 0; unit && i < from->lines.len; i++)
			unit->match->stale =
				saturating_add(unit->match->stale, from->lines.items[i].count);
	} else if (at.caller || !(from->attributes & SAMPLE_COPIED_INTO_BASE) || !is_nested) {
		if (!get_records(matcher, at, name, &into))
			return false;
		// Another module defines this function. Its contexts are skipped too, because that
		// module will inline the same calls again.
		if (!into && !is_nested)
			return true;
	}
	if (into) {
		bool has_head = !is_nested && !(matcher->profile->flags & SAMPLE_CONTEXTS);

		if (unit)
			unit->has_fresh_records = true;
		if (at.caller)
			into->attributes |= from->attributes & ~SAMPLE_IN_PLACE;
		into->total = saturating_add(into->total, from->total);
		into->head = saturating_add(
			into->head,
			has_head ? from->head : sample_entry_estimate(matcher->profile, from));
		if (!copy_lines(matcher, into, from))
			return false;
	}
	// The contexts inside a stale function can still be valid. `into` is then NULL, so they are
	// copied to the top level.
	FOR_EACH(inlinee, &from->inlinees)
		if (!copy_function(matcher,
		                   (struct position){ into, inlinee->location, at.depth + 1 },
		                   inlinee->function, true))
			return false;
	return true;
}

// Copies one top-level entry of the profile. A context-sensitive profile gives the entry a chain of
// callers, such as [main:3 @ f:1 @ g]. The copy nests g in f and f in main, starting from the first
// caller that the module defines.
static bool copy_context(struct sample_matcher *matcher, const struct sample_function *function)
{
	struct position at = { 0 };

	FOR_EACH(frame, &function->callers) {
		const struct name *name = plain_name(matcher, frame->name);
		struct sample_function *caller;

		if (!name || !get_records(matcher, at, name, &caller))
			return false;
		if (caller)
			caller->total = saturating_add(caller->total, function->total);
		at.depth = at.caller && at.depth <= SAMPLE_MAX_DEPTH ? at.depth + 1 : 1;
		at.caller = caller;
		at.location = frame->location;
	}
	return copy_function(matcher, at, function, false);
}

// In a context-sensitive profile, a line's call targets also count the calls that have contexts.
// This subtracts those, because sample_settle() adds them back for calls that are not inlined.
static void count_calls_once(struct sample_function *function)
{
	FOR_EACH(inlinee, &function->inlinees) {
		struct sample_line *line = sample_find_line(&function->lines, inlinee->location);

		for (size_t i = 0; line && i < line->targets.len; i++) {
			struct sample_target *target = &line->targets.items[i];

			if (target->name->hash == inlinee->function->name->hash)
				target->count -= min_u64(target->count, inlinee->function->head);
		}
		count_calls_once(inlinee->function);
	}
}

bool sample_copy_profile(struct sample_matcher *matcher)
{
	FOR_EACH(function, &matcher->profile->functions)
		if (!copy_context(matcher, *function))
			return false;
	if (matcher->profile->flags & SAMPLE_CONTEXTS)
		FOR_EACH(function, &matcher->copy.functions)
			count_calls_once(*function);
	return true;
}
