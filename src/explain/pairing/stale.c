// Clang lines up a function's calls with the sampled calls, by their longest common subsequence.
//
// If the function has changed, each matched call gets the samples of its partner, and the probes
// between the calls are shifted along with them. While it compares two calls, clang also takes a
// callee that has no profile for a name that has no function, if the two are alike. That is how it
// finds the samples of a renamed function.
#include "explain/pairing/stale.h"

#include "explain/pairing/common_sequence.h"

// These are clang's defaults for taking one function for another.
enum {
	LEAST_BLOCKS = 5,
	LEAST_CALLS = 3,
	LEAST_SIMILARITY = 80, // in percent
};

struct matcher {
	struct findings *findings;
	VECTOR(struct subject *) pending;
	struct table renamed; // the subject that each function has been taken for, by its name
	struct table unlike;  // the pairs that have been compared in vain
	bool failed;
};

static void matcher_free(struct matcher *matcher)
{
	free((void *)matcher->pending.items);
	table_free(&matcher->renamed);
	table_free(&matcher->unlike);
}

// The calls of one function and of one subject, with one item for each probe.
struct alignment {
	struct matcher *matcher;
	const struct code_function *function;
	bool seeks_renames;
	struct code_sites code, sampled;
	uint32_t *partners; // for each call in the code
	uint32_t matched;
};

static void alignment_free(struct alignment *alignment)
{
	free(alignment->code.items);
	free(alignment->sampled.items);
	free(alignment->partners);
}

// A probe with several callees is an indirect call.
static bool list_calls(const struct code_sites *sites, struct code_sites *out)
{
	FOR_EACH(site, sites) {
		if (site->callee == CODE_NO_CALL)
			continue;
		if (out->len && out->items[out->len - 1].at.line == site->at.line)
			out->items[out->len - 1].callee = CODE_ANY_CALLEE;
		else if (!VECTOR_PUSH(out, *site))
			return false;
	}
	return true;
}

static bool are_same_callee(void *context, uint32_t first, uint32_t second);

static bool align(struct alignment *alignment, const struct subject *subject)
{
	if (!list_calls(&alignment->function->sites, &alignment->code) ||
	    !list_calls(&subject->sampled, &alignment->sampled) ||
	    !(alignment->partners = mem_array(alignment->code.len, sizeof(uint32_t))) ||
	    !match_sequences((struct sequences){ (uint32_t)alignment->code.len,
	                                         (uint32_t)alignment->sampled.len, are_same_callee,
	                                         alignment },
	                     alignment->partners))
		return false;
	for (size_t i = 0; i < alignment->code.len; i++)
		alignment->matched += alignment->partners[i] != SEQUENCE_UNMATCHED;
	return true;
}

static bool are_alike(struct matcher *matcher, const struct code_function *function,
                      const struct subject *subject)
{
	AUTO(alignment_free) struct alignment calls = { .matcher = matcher, .function = function };

	if (function->graph.block_count < LEAST_BLOCKS ||
	    code_sites_count_lines(&subject->sampled) < LEAST_BLOCKS)
		return false;
	if (function->hash == subject->checksum)
		return true;
	matcher->failed |= !align(&calls, subject);
	return calls.code.len >= LEAST_CALLS && calls.sampled.len >= LEAST_CALLS &&
	       (size_t)calls.matched * 100 > LEAST_SIMILARITY * calls.sampled.len;
}

// Whether the callee is in the caller's module, and clang has no profile for it.
static bool lacks_profile(const struct alignment *alignment, const struct code_function *callee,
                          uint64_t name)
{
	const struct findings *findings = alignment->matcher->findings;
	const struct subject *subject = callee ? findings_subject_of(findings, callee) : NULL;

	return callee && (callee->is_shared || callee->unit == alignment->function->unit) &&
	       !(subject && subject->pairing == PAIRING_EXACT) &&
	       !table_has(&findings->listed_symbols, name);
}

static bool are_same_callee(void *context, uint32_t first, uint32_t second)
{
	const struct alignment *alignment = context;
	struct matcher *matcher = alignment->matcher;
	uint64_t name = alignment->code.items[first].callee;
	uint64_t sampled_name = alignment->sampled.items[second].callee;

	if (name == sampled_name)
		return true;
	struct subject *subject = findings_subject(matcher->findings, sampled_name);
	if (!subject || subject->pairing == PAIRING_EXACT || sample_name_is_hash(subject->name))
		return false;
	if (table_has(&matcher->renamed, name))
		return table_get(&matcher->renamed, name) == subject;
	const struct code_function *callee = code_find(matcher->findings->code, name);
	uint64_t pair = mix_u64(name) ^ sampled_name;
	if (!alignment->seeks_renames || subject->stale.function ||
	    !lacks_profile(alignment, callee, name) || table_has(&matcher->unlike, pair))
		return false;
	if (!are_alike(matcher, callee, subject)) {
		matcher->failed |= !table_add(&matcher->unlike, pair, subject);
		return false;
	}
	subject->stale.function = callee;
	matcher->failed |= !table_add(&matcher->renamed, name, subject) ||
	                   !VECTOR_PUSH(&matcher->pending, subject);
	return true;
}

// A probe that is not a matched call gets the samples at its own number plus `shift`. They are of
// use unless they belong to a call of something else.
static bool keep_shifted(const struct subject *subject, const struct code_site *first,
                         const struct code_site *end, int64_t shift, struct code_sites *kept)
{
	for (const struct code_site *site = first; site != end; site++) {
		struct code_sites sampled =
			code_sites_on_line(&subject->sampled, (uint32_t)(site->at.line + shift));
		if (sampled.len &&
		    (site->callee == CODE_ANY_CALLEE || !sampled.items[sampled.len - 1].callee) &&
		    !VECTOR_PUSH(kept, sampled.items[0]))
			return false;
	}
	return true;
}

// Clang shifts the probes between two matched calls like the first call, unless that has not moved.
// Then it shifts the second half of them like the second call.
static bool keep_between_calls(const struct alignment *alignment, const struct subject *subject,
                               struct code_sites *kept)
{
	const struct code_sites *sites = &alignment->function->sites;
	const struct code_site *start = sites->items, *call = start;
	int64_t shift = 0;

	for (size_t i = 0; i < alignment->code.len; i++) {
		if (alignment->partners[i] == SEQUENCE_UNMATCHED)
			continue;
		while (call->at.line != alignment->code.items[i].at.line)
			call++;
		int64_t next_shift =
			(int64_t)alignment->sampled.items[alignment->partners[i]].at.line -
			call->at.line;
		const struct code_site *middle = shift ? call : start + (call - start + 1) / 2;
		if (!keep_shifted(subject, start, middle, shift, kept) ||
		    !keep_shifted(subject, middle, call, next_shift, kept))
			return false;
		shift = next_shift;
		start = ++call;
	}
	return keep_shifted(subject, start, sites->items + sites->len, shift, kept);
}

static bool record_changes(struct findings *findings, const struct alignment *alignment,
                           struct subject *subject)
{
	AUTO_FREE struct code_sites kept = { 0 };
	struct stale_match *stale = &subject->stale;

	stale->function = alignment->function;
	stale->is_changed = true;
	for (size_t i = 0; i < alignment->code.len; i++) {
		if (alignment->partners[i] == SEQUENCE_UNMATCHED)
			continue;
		struct code_site call = alignment->sampled.items[alignment->partners[i]];
		stale->moved_calls +=
			!code_sites_have_call(code_sites_at(&alignment->function->sites, call.at),
		                              alignment->code.items[i].callee);
		if (!VECTOR_PUSH(&kept, call))
			return false;
	}
	// Clang gives counts to the blocks in any case. Unless most of the calls hold them in
	// place, those counts are as likely to be wrong as right, and so are lost.
	if (stale->matched_calls && 2 * stale->matched_calls >= stale->calls &&
	    !keep_between_calls(alignment, subject, &kept))
		return false;
	code_sites_sort(&kept);
	stale->kept = (struct code_sites){
		arena_copy(&findings->arena, kept.items, kept.len, sizeof(*kept.items)), kept.len, 0
	};
	return stale->kept.items;
}

// Prefers a copy of the function that has not changed.
static const struct code_function *choose_copy(const struct code *code,
                                               const struct subject *subject)
{
	const struct code_function *first =
		subject->stale.function ? subject->stale.function : subject->function;

	for (const struct code_function *copy = first; copy; copy = code_next_namesake(code, copy))
		if (copy->hash == subject->checksum)
			return copy;
	return first;
}

static bool calls_unknown_name(const struct findings *findings, const struct subject *subject)
{
	FOR_EACH(site, &subject->sampled)
		if (site->callee &&
		    findings_subject(findings, site->callee)->pairing != PAIRING_EXACT)
			return true;
	return false;
}

static bool match_subject(struct matcher *matcher, struct subject *subject)
{
	struct findings *findings = matcher->findings;
	const struct code_function *function = choose_copy(findings->code, subject);
	const struct profile_use *use = &code_unit_of(findings->code, function)->use;
	bool is_changed = subject->checksum && subject->checksum != function->hash;
	AUTO(alignment_free) struct alignment calls = { .matcher = matcher,
		                                        .function = function,
		                                        .seeks_renames = use->matches_renamed };

	if (!use->matches_changed || findings_refusal(findings, function) ||
	    !(is_changed || subject->stale.function || calls_unknown_name(findings, subject)))
		return true;
	if (!align(&calls, subject))
		return false;
	subject->stale.calls = (uint32_t)calls.sampled.len;
	subject->stale.matched_calls = calls.matched;
	return !is_changed || record_changes(findings, &calls, subject);
}

bool match_stale_samples(struct findings *findings)
{
	AUTO(matcher_free) struct matcher matcher = { .findings = findings };

	FOR_EACH(subject, &findings->subjects)
		if (subject->pairing == PAIRING_EXACT && !VECTOR_PUSH(&matcher.pending, subject))
			return false;
	for (size_t next = 0; next < matcher.pending.len; next++)
		if (!match_subject(&matcher, matcher.pending.items[next]))
			return false;
	return !matcher.failed;
}
