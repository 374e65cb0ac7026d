// Decides which calls to inline, without changing the module yet.
//
// Functions are visited top-down, callers first, as in LLVM's sample profile loader. Suppose that
// the profile has g inlined into f, and f inlined into main. If f is not inlined into main this
// time, its context there is added to f's own records, along with the context of g inside it.
// Because f is visited after main, those samples count when f's call to g is judged.
#include "apply/samples/contexts.h"
#include "apply/samples/names.h"
#include "ir/attributes.h"

enum {
	// How many instructions inlining may add to a function. A context-sensitive profile has a
	// context for every call, not just for those that a compiler once chose to inline. So
	// unless it was pre-inlined, it gets LLVM's tighter limit: a multiple of the function's
	// size, within bounds.
	MAX_GROWTH = 100000,
	CONTEXT_GROWTH_FACTOR = 11,
	CONTEXT_MIN_GROWTH = 100,
	CONTEXT_MAX_GROWTH = 10000,
	// If has_exact_contexts(), a call that costs less than this is inlined even when it is
	// cold.
	TINY_COST = 45,
};

// The state while the calls of one function are judged.
struct deciding {
	struct sample_matcher *matcher;
	struct sample_unit *caller;
	size_t growth_left; // how many more instructions inlining may add to the caller
};

static bool has_exact_contexts(const struct sample_matcher *matcher)
{
	return matcher->profile->flags & (SAMPLE_CONTEXTS | SAMPLE_PROBES | SAMPLE_PREINLINED);
}

static bool is_hot(const struct sample_matcher *matcher, const struct sample_function *context)
{
	// In a context-sensitive profile, a context's total includes everything that it calls, so
	// the number of calls is the better measure.
	if (matcher->profile->flags & SAMPLE_CONTEXTS)
		return context->head >= matcher->hot_count;
	// Like clang, take a profile with a symbol list to be accurate, and treat whatever is not
	// cold in it as hot.
	if (matcher->profile->symbols.len &&
	    context->total > summary_threshold(&matcher->matches->summary, SUMMARY_COLD_CUTOFF))
		return true;
	return context->total >= matcher->hot_count;
}

// Returns the reason why the call cannot be inlined however hot it is, or NULL if there is none.
static const char *find_obstacle(const struct deciding *deciding,
                                 const struct sample_decision *decision, size_t depth)
{
	const struct sample_site *site = decision->site;
	const struct sample_unit *callee = site->unit;

	if (!site->callee)
		return "indirect call";
	if (!callee)
		return "definition is unavailable";
	if (!site->always && !ir_subprogram(site->callee))
		return "callee has no debug information";
	if (decision->context && sample_is_stale(callee))
		return "callee has changed since it was profiled";
	// Callers are visited first, so a callee that already has calls to inline is part of a
	// cycle. Its body will also differ from the one whose cost was computed.
	if (callee == deciding->caller || callee->calls_to_inline || depth >= SAMPLE_MAX_DEPTH ||
	    (callee->times_on_path && !decision->context))
		return "recursive";
	if (ir_has_note(deciding->caller->match->function, "no-inline-line-tables"))
		return "caller keeps no lines of inlined code";
	if (!site->cost)
		return "unknown cost";
	return site->cost->refusal[0] ? site->cost->refusal : NULL;
}

static void judge(const struct deciding *deciding, struct sample_decision *decision, size_t depth)
{
	const struct sample_matcher *matcher = deciding->matcher;
	const struct sample_site *site = decision->site;
	int threshold = matcher->options->inline_threshold;

	decision->verdict = SAMPLE_REFUSED;
	if ((decision->reason = find_obstacle(deciding, decision, depth)))
		return;
	decision->cost = site->cost->cost;
	// The bonus is for removing the callee's only call. A call inside inlined code is a copy,
	// and the original remains, so the bonus does not apply.
	if (depth && site->cost->has_last_call_bonus &&
	    decision->cost < INT32_MAX - IR_LAST_CALL_BONUS)
		decision->cost += IR_LAST_CALL_BONUS;

	if (site->always)
		decision->verdict = SAMPLE_INLINE_ALWAYS;
	else if (decision->context->attributes & SAMPLE_SHOULD_INLINE)
		decision->verdict = SAMPLE_INLINE_PREDECIDED;
	else if (is_hot(matcher, decision->context) ||
	         (has_exact_contexts(matcher) && decision->cost < TINY_COST))
		decision->verdict =
			decision->cost < threshold ? SAMPLE_INLINE_HOT : SAMPLE_TOO_COSTLY;
	else
		decision->reason = "call site is not hot";

	if (sample_is_inlined(decision->verdict) && site->unit->size > deciding->growth_left) {
		decision->verdict = SAMPLE_REFUSED;
		decision->reason = "caller has grown too much";
	}
}

static int compare_hottest_first(const void *left, const void *right)
{
	const struct sample_decision *a = left, *b = right;
	uint64_t a_total = a->context ? a->context->total : 0;
	uint64_t b_total = b->context ? b->context->total : 0;

	return a_total != b_total ? COMPARE(b_total, a_total) : COMPARE(a->site, b->site);
}

// Returns the context for a call, or NULL. For an indirect call, that is its hottest target's.
static struct sample_function *find_context(struct sample_matcher *matcher,
                                            struct sample_function *records,
                                            const struct sample_site *site)
{
	struct sample_function *caller = sample_context_of(matcher, records, site->location, false);

	if (!caller || !caller->inlinees.len)
		return NULL;
	struct sample_location at = sample_location_of(matcher, site->location);
	if (site->callee)
		return sample_find_inlinee(caller, at, site->key);
	struct sample_inlinees targets = sample_find_inlinees(caller, at);
	struct sample_function *hottest = NULL;
	FOR_EACH(target, &targets)
		if (!hottest || target->function->total > hottest->total)
			hottest = target->function;
	return hottest;
}

// Marks as in place the contexts of the code that was already inlined into `body` in the input.
static void keep_inlined_code(struct sample_matcher *matcher, const struct sample_unit *body,
                              struct sample_function *records)
{
	FOR_EACH(location, &body->inlined_code)
		sample_context_of(matcher, records, *location, true);
}

// Judges the calls in `body`, hottest first, and recurses into each callee that is to be inlined.
// `body` is the caller itself, or a function that the decision `parent` inlines into it. `records`
// are the samples of that copy of the body, and may be NULL.
static bool expand(struct deciding *deciding, struct sample_unit *body,
                   struct sample_function *records, size_t parent, size_t depth)
{
	struct sample_matcher *matcher = deciding->matcher;
	AUTO_VECTOR(struct sample_decision) candidates = { 0 };

	keep_inlined_code(matcher, body, records);
	FOR_EACH(site, &body->sites) {
		struct sample_decision decision = { .site = site,
			                            .parent = parent,
			                            .context =
			                                    find_context(matcher, records, site) };

		if ((decision.context || (site->always && depth)) &&
		    !VECTOR_PUSH(&candidates, decision))
			return false;
	}
	mem_sort(candidates.items, candidates.len, sizeof(*candidates.items),
	         compare_hottest_first);

	body->times_on_path++;
	FOR_EACH(decision, &candidates) {
		judge(deciding, decision, depth);
		if (!VECTOR_PUSH(&matcher->decisions, *decision))
			return false;
		if (!sample_is_inlined(decision->verdict))
			continue;
		deciding->growth_left -= decision->site->unit->size;
		deciding->caller->calls_to_inline++;
		if (decision->context)
			decision->context->attributes |= SAMPLE_IN_PLACE;
		if (!expand(deciding, decision->site->unit, decision->context,
		            matcher->decisions.len - 1, depth + 1))
			return false;
	}
	body->times_on_path--;
	return true;
}

static bool decide_unit(struct sample_matcher *matcher, struct sample_unit *unit)
{
	struct sample_function *records = sample_unit_records(matcher, unit);
	struct deciding deciding = { matcher, unit, MAX_GROWTH };

	if (unit->owner != unit)
		return true;
	if ((matcher->profile->flags & (SAMPLE_CONTEXTS | SAMPLE_PREINLINED)) == SAMPLE_CONTEXTS)
		deciding.growth_left =
			min_u64(max_u64(unit->size * CONTEXT_GROWTH_FACTOR, CONTEXT_MIN_GROWTH),
		                CONTEXT_MAX_GROWTH);
	unit->first_decision = matcher->decisions.len;
	if (records && !sample_is_stale(unit)) {
		if (matcher->options->no_inline)
			keep_inlined_code(matcher, unit, records);
		else if (!expand(&deciding, unit, records, SAMPLE_NO_DECISION, 0))
			return false;
	}
	unit->decision_count = matcher->decisions.len - unit->first_decision;
	return sample_settle(matcher, unit);
}

// Fills `order` with the indexes of the units in reverse postorder of the call graph, which puts
// callers before their callees except in cycles.
static bool order_units(const struct sample_matcher *matcher, size_t *order)
{
	size_t len = matcher->matches->len, first = len;
	AUTO_FREE size_t *stack = mem_array(len, sizeof(*stack));
	AUTO_FREE size_t *visits = mem_array(len, sizeof(*visits));

	if (!stack || !visits)
		return false;
	for (size_t root = len; root--;) {
		size_t depth = 0;

		if (!visits[root])
			stack[depth++] = root;
		while (depth) {
			size_t top = stack[depth - 1], followed = visits[top]++;
			const struct sample_unit *unit = &matcher->units[top];

			if (followed == unit->callees.len) {
				order[--first] = stack[--depth];
				continue;
			}
			size_t next = (size_t)(unit->callees.items[followed] - matcher->units);
			if (!visits[next])
				stack[depth++] = next;
		}
	}
	return true;
}

bool sample_decide_inlining(struct sample_matcher *matcher)
{
	AUTO_FREE size_t *order = mem_array(matcher->matches->len, sizeof(*order));

	if (!order || !order_units(matcher, order))
		return false;
	for (size_t i = 0; i < matcher->matches->len; i++)
		if (!decide_unit(matcher, &matcher->units[order[i]]))
			return false;
	return true;
}
