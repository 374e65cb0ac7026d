// The parts of a report that come from a sample profile.
#include "report/parts.h"
#include "sample/add.h"
#include "sample/summary.h"

static bool add_function(struct report *report, const struct sample_function *from)
{
	struct report_function *function =
		report_get_hashed_function(report, name_str(from->name), from->name->hash);

	if (!function)
		return false;
	function->entries = min_u64(from->head, REPORT_UNKNOWN - 1);
	function->total = from->total;
	function->max = sample_max_count(from);
	report->total = saturating_add(report->total, from->total);
	return true;
}

// A function and those that it is inlined into, innermost first.
struct nesting {
	const struct sample_function *function;
	const struct nesting *outer;
};

static bool is_within_itself(const struct nesting *copy)
{
	for (const struct nesting *outer = copy->outer; outer; outer = outer->outer)
		if (outer->function->name->hash == copy->function->name->hash)
			return true;
	return false;
}

// Credits each inlinee to its own function, which is added if it has no top-level record. A copy
// within another of the same function is already part of that one's total.
static bool add_inlined_copies(struct report *report, const struct nesting *caller)
{
	FOR_EACH(inlinee, &caller->function->inlinees) {
		const struct nesting copy = { inlinee->function, caller };
		const struct name *name = copy.function->name;
		size_t known = report->functions.len;
		struct report_function *function =
			report_get_hashed_function(report, name_str(name), name->hash);

		if (!function)
			return false;
		function->is_only_inlined |= report->functions.len != known;
		if (!is_within_itself(&copy)) {
			function->inlined = saturating_add(function->inlined, copy.function->total);
			function->max = max_u64(function->max, sample_max_count(copy.function));
		}
		if (function->is_only_inlined)
			function->total = function->inlined;
		if (!add_inlined_copies(report, &copy))
			return false;
	}
	return true;
}

// The hot threshold is that of the summed contexts, so each function's counts must be summed too.
static bool add_functions(struct report *report, const struct sample_profile *profile)
{
	AUTO(sample_profile_free) struct sample_profile by_name = { .names = profile->names };

	if (profile->flags & SAMPLE_CONTEXTS) {
		if (!sample_sum_contexts(profile, &by_name))
			return false;
		profile = &by_name;
	}
	FOR_EACH(function, &profile->functions)
		if (!add_function(report, *function))
			return false;
	FOR_EACH(function, &profile->functions)
		if (!add_inlined_copies(report, &(struct nesting){ *function, NULL }))
			return false;
	return true;
}

static bool add_frames(struct report *report, const struct sample_function *function,
                       struct sample_location location, uint32_t depth)
{
	struct report_frame frame = { .name = name_str(function->name),
		                      .depth = depth,
		                      .offset = location.line,
		                      .discriminator = location.discriminator,
		                      .total = function->total,
		                      .self = function->total };

	FOR_EACH(inlinee, &function->inlinees)
		frame.self -= min_u64(frame.self, inlinee->function->total);
	if (!VECTOR_PUSH(&report->frames, frame))
		return false;
	FOR_EACH(inlinee, &function->inlinees)
		if (!add_frames(report, inlinee->function, inlinee->location, depth + 1))
			return false;
	return true;
}

// Adds a context to `tree` as if it were inlined into its chain of callers. Callers that have no
// record of their own are created.
static bool nest_context(struct sample_profile *tree, const struct sample_function *function)
{
	const struct sample_frame *callers = function->callers.items;
	size_t len = function->callers.len;
	size_t at = len - min_u64(len, SAMPLE_MAX_DEPTH);
	struct sample_function *node = sample_get_function(
		tree, len ? callers[at].name : function->name, SAMPLE_NO_CALLERS);

	for (; node && at < len; at++) {
		node->total = saturating_add(node->total, function->total);
		node = sample_get_inlinee(tree, node, callers[at].location,
		                          at + 1 < len ? callers[at + 1].name : function->name);
	}
	return node && sample_add_function(tree, node, function, 1);
}

static bool add_tree(struct report *report, const struct sample_profile *profile)
{
	AUTO(sample_profile_free) struct sample_profile tree = { .names = profile->names };

	if (profile->flags & SAMPLE_CONTEXTS) {
		FOR_EACH(function, &profile->functions)
			if (!nest_context(&tree, *function))
				return false;
		profile = &tree;
	}
	FOR_EACH(function, &profile->functions)
		if ((*function)->inlinees.len &&
		    !add_frames(report, *function, (struct sample_location){ 0 }, 0))
			return false;
	return true;
}

static bool count_call(struct sample_profile *calls, const struct name *caller,
                       struct sample_location location, struct sample_target callee)
{
	struct sample_function *function = sample_get_function(calls, caller, SAMPLE_NO_CALLERS);
	struct sample_line *line =
		function ? sample_get_line(calls, &function->lines, location) : NULL;
	struct sample_target *target = line ? sample_get_target(calls, line, callee.name) : NULL;

	if (target)
		target->count = saturating_add(target->count, callee.count);
	return target;
}

// Sums the targets of each call site in the source, over all inlined copies of the caller. An
// inlined callee counts as a target too.
static bool count_calls(struct sample_profile *calls, const struct sample_profile *profile,
                        const struct sample_function *function)
{
	FOR_EACH(line, &function->lines)
		FOR_EACH(target, &line->targets)
			if (!count_call(calls, function->name, line->location, *target))
				return false;
	FOR_EACH(inlinee, &function->inlinees) {
		const struct sample_function *callee = inlinee->function;
		struct sample_target target = { callee->name,
			                        sample_entry_estimate(profile, callee) };

		if (!count_call(calls, function->name, inlinee->location, target) ||
		    (!(callee->attributes & SAMPLE_COPIED_INTO_BASE) &&
		     !count_calls(calls, profile, callee)))
			return false;
	}
	return true;
}

static bool add_call(struct report *report, const struct name *caller,
                     const struct sample_line *line)
{
	struct report_call call = { .function = name_str(caller),
		                    .offset = line->location.line,
		                    .discriminator = line->location.discriminator };
	struct report_target *targets =
		arena_array(&report->arena, line->targets.len, sizeof(*targets));

	if (!targets)
		return false;
	FOR_EACH(target, &line->targets)
		targets[call.target_count++] =
			(struct report_target){ name_str(target->name), target->count };
	return report_add_call(report, call, targets);
}

static bool add_calls(struct report *report, const struct sample_profile *profile)
{
	AUTO(sample_profile_free) struct sample_profile calls = { .names = profile->names };

	FOR_EACH(function, &profile->functions)
		if (!count_calls(&calls, profile, *function))
			return false;
	// Samples cannot distinguish a direct call from an indirect call with one target, so only
	// the sites with several targets are listed.
	FOR_EACH(function, &calls.functions)
		FOR_EACH(line, &(*function)->lines)
			if (line->targets.len > 1 && !add_call(report, (*function)->name, line))
				return false;
	return true;
}

struct pgokit_error *report_add_samples(struct report *report, const struct sample_profile *profile)
{
	AUTO(summary_free) struct summary summary = { 0 };
	struct pgokit_error *err = sample_summarize(profile, &summary);

	if (err)
		return err;
	report->kind = profile->flags & SAMPLE_PROBES ? REPORT_PROBES : REPORT_SAMPLES;
	report->hot_threshold = summary_threshold(&summary, SUMMARY_HOT_CUTOFF);
	return add_functions(report, profile) && add_tree(report, profile) &&
	                       add_calls(report, profile)
	               ? NULL
	               : error_no_memory();
}
