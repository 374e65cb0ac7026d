// Proposes functions for the unpaired names of a sample profile.
//
// The profile says who called whom, and where. A candidate must be called by the name's callers, or
// call its callees. Unless it is one of several functions of the same name, it must also have the
// same control flow: the same checksum, or code on the sampled lines.
#include "base/search.h"
#include "explain/pairing/steps.h"

enum {
	// Optimisation misplaces a few samples, so one location in this many need not fit.
	NOISE_RATIO = 10,
	// Any function has code on a few lines. So one whose name has changed, and that has no
	// callees to show, needs this many sampled lines, or this many discriminators on them.
	LEAST_LINES = 6,
	LEAST_DISCRIMINATORS = 2,
	// Bits 32 to 47 of a checksum count four for each edge of the control flow.
	EDGE_SHIFT = 34,
	EDGE_MASK = 0x3fff,
	LEAST_EDGES = 4,
};

// A sampled call from a paired function to an unpaired name.
struct call {
	struct subject *callee;
	const struct subject *caller;
	struct sample_location at;
};

struct search {
	const struct findings *findings;
	VECTOR(struct call) calls; // sorted by callee
	struct table free_callers; // the free functions that call a name
	struct table seen;         // the candidates of the current subject
	struct proposals *proposals;
};

static void search_free(struct search *search)
{
	free(search->calls.items);
	table_free(&search->free_callers);
	table_free(&search->seen);
}

// The profile's symbol list has the functions that existed, but were not sampled.
static bool is_free(const struct findings *findings, const struct code_function *function)
{
	return function && !subject_is_paired(findings_subject_of(findings, function)) &&
	       !code_unit_of(findings->code, function)->is_foreign &&
	       !table_has(&findings->listed_symbols, name_hash(function->name));
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return a->callee != b->callee ? COMPARE(a->callee, b->callee)
	                              : COMPARE(a->caller, b->caller);
}

static bool list_calls(struct search *search)
{
	FOR_EACH(caller, &search->findings->subjects) {
		for (size_t i = 0; subject_is_paired(caller) && i < caller->sampled.len; i++) {
			struct code_site site = caller->sampled.items[i];
			struct subject *callee = findings_subject(search->findings, site.callee);
			if (callee && !subject_is_paired(callee) &&
			    !VECTOR_PUSH(&search->calls, (struct call){ callee, caller, site.at }))
				return false;
		}
	}
	mem_sort(search->calls.items, search->calls.len, sizeof(struct call), compare_calls);
	return true;
}

// A callee with more than MAX_GROUP callers says little, so the rest of those are left out.
static bool add_free_caller(struct search *search, uint64_t callee,
                            const struct code_function *function)
{
	struct table_search position = table_search(callee);
	size_t count = 0;

	for (const void *known; (known = table_next(&search->free_callers, &position)); count++)
		if (known == function)
			return true;
	return count > MAX_GROUP || table_add(&search->free_callers, callee, function);
}

// Only the names that unpaired subjects call are of interest.
static bool list_free_callers(struct search *search)
{
	const struct findings *findings = search->findings;
	AUTO(table_free) struct table wanted = { 0 };

	FOR_EACH(subject, &findings->subjects) {
		for (size_t i = 0; !subject_is_paired(subject) && i < subject->sampled.len; i++) {
			uint64_t callee =
				findings_code_name(findings, subject->sampled.items[i].callee);
			if (callee && !table_include(&wanted, callee))
				return false;
		}
	}
	FOR_EACH(function, &findings->code->functions)
		FOR_EACH(site, &function->sites)
			if (table_has(&wanted, site->callee) && is_free(findings, function) &&
			    !add_free_caller(search, site->callee, function))
				return false;
	return true;
}

// How a candidate agrees with the samples in a subject's body.
struct agreement {
	size_t lines, discriminators, locations, missing_locations;
	size_t code_lines;
	size_t callees, missing_callees;
};

static struct agreement compare_bodies(const struct findings *findings,
                                       const struct subject *subject,
                                       const struct code_function *function)
{
	struct agreement found = { 0 };
	uint32_t last_line = UINT32_MAX;

	found.code_lines = code_sites_count_lines(&function->sites);
	FOR_EACH(site, &subject->sampled) {
		if (site->at.line >= REALIGN_LINE_LIMIT)
			continue;
		found.lines += site->at.line != last_line;
		last_line = site->at.line;
		found.discriminators += site->at.discriminator && !site->callee;
		found.locations++;
		found.missing_locations += !code_sites_at(&function->sites, site->at).len;
		if (!subject_is_paired(findings_subject(findings, site->callee)))
			continue;
		struct code_sites calls = code_sites_on_line(&function->sites, site->at.line);
		uint64_t callee = findings_code_name(findings, site->callee);
		found.callees += code_sites_have_call(calls, callee);
		found.missing_callees += !code_sites_fit(calls, callee);
	}
	return found;
}

// Comparing every call in a very large function with every other would take too long, so there a
// call must be where it was.
static bool is_crowded(const struct code_function *caller)
{
	return caller->sites.len > MAX_GROUP;
}

static enum support weigh_caller(const struct findings *findings, const struct call *call,
                                 uint64_t name)
{
	enum support best = SUPPORT_AGAINST;

	for (const struct code_function *caller = call->caller->function; caller;
	     caller = code_next_namesake(findings->code, caller)) {
		struct code_sites here = code_sites_at(&caller->sites, call->at);
		// In a function that has not changed, a probe is still the same call.
		bool is_unchanged = caller->hash && caller->hash == call->caller->checksum;
		struct code_sites sites = is_unchanged || is_crowded(caller) ? here : caller->sites;
		enum support support = code_sites_have_call(here, name)    ? SUPPORT_STRONG
		                       : code_sites_have_call(sites, name) ? SUPPORT_SOME
		                       : code_sites_have_call(sites, CODE_ANY_CALLEE)
		                               ? SUPPORT_NONE
		                               : SUPPORT_AGAINST;
		best = support > best ? support : best;
	}
	return best;
}

// A tail call hides its caller from the samples, so a caller that disagrees counts only if none
// agrees.
static enum support weigh_callers(const struct search *search, const struct call *first,
                                  const struct call *end, uint64_t name)
{
	enum support best = first == end ? SUPPORT_NONE : SUPPORT_AGAINST;

	for (const struct call *call = first; call != end && best != SUPPORT_STRONG; call++) {
		enum support support = weigh_caller(search->findings, call, name);
		best = support > best ? support : best;
	}
	return best;
}

static bool has_same_flow(const struct subject *subject, const struct code_function *function,
                          struct agreement found)
{
	if (found.missing_callees * NOISE_RATIO > found.callees)
		return false;
	return subject->checksum ? subject->checksum == function->hash
	                         : found.missing_locations * NOISE_RATIO <= found.locations;
}

static bool is_distinctive(const struct subject *subject, struct agreement found,
                           enum support callers)
{
	size_t edges = subject->checksum >> EDGE_SHIFT & EDGE_MASK;

	if (subject->checksum && callers == SUPPORT_STRONG)
		return found.callees || edges;
	if (subject->checksum)
		return callers == SUPPORT_SOME ? found.callees || edges >= LEAST_EDGES
		                               : found.callees && edges >= LEAST_EDGES;
	// Calls on the same lines are telling. Without them, the samples must cover most of the
	// code.
	if (found.callees >= (callers == SUPPORT_STRONG ? 1 : 2))
		return true;
	return callers == SUPPORT_STRONG && 4 * found.lines >= 3 * found.code_lines &&
	       (found.lines >= LEAST_LINES || found.discriminators >= LEAST_DISCRIMINATORS);
}

// The calls from `first` to `end` are those to the subject.
static bool propose(struct search *search, struct subject *subject, const struct call *first,
                    const struct call *end, const struct code_function *function)
{
	uint64_t name = name_hash(function->name);

	if (table_has(&search->seen, name))
		return true;
	if (!table_add(&search->seen, name, function))
		return false;
	function = code_find(search->findings->code, name);
	bool is_namesake = is_choice_of_namesakes(subject, function);
	if (!is_namesake && subject->checksum && subject->checksum != function->hash)
		return true;
	struct agreement found = compare_bodies(search->findings, subject, function);
	if (!is_namesake && !has_same_flow(subject, function, found))
		return true;
	enum support callers = weigh_callers(search, first, end, name);
	if (callers == SUPPORT_AGAINST ||
	    (callers == SUPPORT_NONE && (!found.callees || found.missing_callees)))
		return true;
	return VECTOR_PUSH(
		search->proposals,
		(struct proposal){ subject, function, callers,
	                           is_namesake || is_distinctive(subject, found, callers) });
}

static bool propose_for(struct search *search, struct subject *subject)
{
	const struct findings *findings = search->findings;
	size_t start = LOWER_BOUND(search->calls.items, search->calls.len, item->callee < subject);
	size_t stop = LOWER_BOUND(search->calls.items, search->calls.len, item->callee <= subject);
	const struct call *first = stop > start ? &search->calls.items[start] : NULL;
	const struct call *end = first ? first + (stop - start) : NULL;

	table_clear(&search->seen);
	for (const struct call *call = first; call != end; call++) {
		const struct code_function *caller = call->caller->function;
		// Unless the caller is crowded, its first call has offered all of its callees.
		if (call != first && call->caller == call[-1].caller && !is_crowded(caller))
			continue;
		const struct code_sites sites = is_crowded(caller)
		                                        ? code_sites_at(&caller->sites, call->at)
		                                        : caller->sites;
		FOR_EACH(site, &sites) {
			const struct code_function *callee =
				code_find(findings->code, site->callee);
			if (is_free(findings, callee) &&
			    !propose(search, subject, first, end, callee))
				return false;
		}
	}
	FOR_EACH(site, &subject->sampled) {
		if (!subject_is_paired(findings_subject(findings, site->callee)))
			continue;
		struct table_search position =
			table_search(findings_code_name(findings, site->callee));
		for (const struct code_function *function;
		     (function = table_next(&search->free_callers, &position));)
			if (!propose(search, subject, first, end, function))
				return false;
	}
	return true;
}

bool propose_by_sampled_calls(const struct findings *findings, struct proposals *out)
{
	AUTO(search_free) struct search search = { .findings = findings, .proposals = out };

	if (!list_calls(&search) || !list_free_callers(&search))
		return false;
	FOR_EACH(subject, &findings->subjects)
		if (!subject_is_paired(subject) && !propose_for(&search, subject))
			return false;
	return true;
}
