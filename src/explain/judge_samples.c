// Samples apply line by line, and those of an inlined call only if the call is still in its place.
#include "explain/findings.h"
#include "sample/summary.h"
#include "sample/symbols.h"

enum {
	// Optimisation misplaces a few samples. More than one in this many means other code.
	NOISE_RATIO = 10,
	BASE_DISCRIMINATOR_MASK = 0xff, // in a flow-sensitive profile
};

struct judge {
	struct findings *findings;
	const struct sample_profile *profile;
	struct code_sites *sampled; // for each subject, the places of all its copies
	uint64_t applied;           // within the current top-level function
	uint32_t prologue_line;     // of that function, in its file; 0 if unknown
	bool has_discriminators;
};

static void judge_free(struct judge *judge)
{
	for (size_t i = 0; judge->sampled && i < judge->findings->subjects.len; i++)
		free(judge->sampled[i].items);
	free(judge->sampled);
}

static struct subject *subject_of(const struct judge *judge, const struct name *name)
{
	return findings_subject(judge->findings, name->hash);
}

static struct sample_location base_of(const struct judge *judge, struct sample_location at)
{
	if (judge->profile->flags & SAMPLE_FS_DISCRIMINATORS)
		at.discriminator &= BASE_DISCRIMINATOR_MASK;
	return at;
}

// The callee as the code knows it.
static uint64_t callee_of(const struct judge *judge, const struct name *name)
{
	const struct subject *subject = subject_of(judge, name);

	return subject->pairing == PAIRING_ALIAS ? name_hash(subject->function->name) : name->hash;
}

static void enter_top_level(struct judge *judge, const struct sample_function *function)
{
	const struct code_function *code = subject_of(judge, function->name)->function;

	judge->applied = 0;
	judge->prologue_line =
		code && code->sites.len ? code->line + code->sites.items[0].at.line : 0;
}

// Where a function starts with an inlined call, LLVM can count the prologue to the callee, though
// on the caller's line.
static bool is_callers_prologue(const struct judge *judge, const struct subject *subject,
                                struct sample_location at)
{
	const struct code_function *code = subject->function;

	return code && judge->prologue_line &&
	       at.line == ((judge->prologue_line - code->line) & SAMPLE_MAX_LINE) &&
	       !code_sites_on_line(&code->sites, at.line).len;
}

static bool collect_places(struct judge *judge, const struct sample_function *function)
{
	const struct subject *subject = subject_of(judge, function->name);
	struct code_sites *sites = &judge->sampled[subject - judge->findings->subjects.items];

	FOR_EACH(line, &function->lines) {
		struct sample_location at = base_of(judge, line->location);
		if (is_callers_prologue(judge, subject, at))
			continue;
		if (!VECTOR_PUSH(sites, (struct code_site){ at, CODE_NO_CALL }))
			return false;
		FOR_EACH(target, &line->targets)
			if (!VECTOR_PUSH(sites,
			                 (struct code_site){ at, callee_of(judge, target->name) }))
				return false;
	}
	FOR_EACH(inlinee, &function->inlinees) {
		struct code_site site = { base_of(judge, inlinee->location),
			                  callee_of(judge, inlinee->function->name) };
		if (!VECTOR_PUSH(sites, site) || !collect_places(judge, inlinee->function))
			return false;
	}
	return true;
}

// Static functions of one name share their samples, so a place in any of them will do.
static bool join_namesakes(struct findings *findings, struct subject *subject)
{
	AUTO_FREE struct code_sites all = { 0 };
	const struct code_function *first = subject->function;

	subject->code_sites = first->sites;
	if (first->next_namesake == CODE_NONE)
		return true;
	for (const struct code_function *function = first; function;
	     function = code_next_namesake(findings->code, function)) {
		subject->has_several_bodies |=
			function->line != first->line || !str_equal(function->file, first->file);
		FOR_EACH(site, &function->sites)
			if (!VECTOR_PUSH(&all, *site))
				return false;
	}
	code_sites_sort(&all);
	subject->code_sites = (struct code_sites){
		arena_copy(&findings->arena, all.items, all.len, sizeof(*all.items)), all.len, 0
	};
	return subject->code_sites.items;
}

static bool align_subjects(struct judge *judge)
{
	struct findings *findings = judge->findings;

	if (!(judge->sampled = mem_array(findings->subjects.len, sizeof(*judge->sampled))))
		return false;
	FOR_EACH(function, &judge->profile->functions) {
		enter_top_level(judge, *function);
		if (!collect_places(judge, *function))
			return false;
	}
	FOR_EACH(subject, &findings->subjects) {
		struct code_sites *sampled = &judge->sampled[subject - findings->subjects.items];
		if (subject->pairing != PAIRING_EXACT && subject->pairing != PAIRING_ALIAS)
			continue;
		code_sites_sort(sampled);
		FOR_EACH(site, sampled)
			judge->has_discriminators |= site->at.discriminator != 0;
		if (!join_namesakes(findings, subject) ||
		    !realign(sampled, &subject->code_sites, &findings->arena, &subject->moves))
			return false;
	}
	return true;
}

static bool is_counted(const struct sample_inlinee *inlinee)
{
	return !(inlinee->function->attributes & SAMPLE_COPIED_INTO_BASE);
}

// Credits each function in the tree with its own lines, and returns the sum.
static uint64_t total_samples(struct judge *judge, const struct sample_function *function)
{
	uint64_t sum = 0;

	FOR_EACH(line, &function->lines)
		add_count(&sum, line->count);
	add_count(&subject_of(judge, function->name)->total, sum);
	FOR_EACH(inlinee, &function->inlinees)
		if (is_counted(inlinee))
			add_count(&sum, total_samples(judge, inlinee->function));
	return sum;
}

// Loses the whole tree, and returns true, if the function's records cannot be found or used.
static bool is_lost_whole(struct judge *judge, const struct sample_function *function,
                          bool is_inlined, uint64_t *count)
{
	struct findings *findings = judge->findings;
	struct subject *subject = subject_of(judge, function->name);
	const struct code_function *taker = NULL, *refuser = NULL;
	bool has_probes = judge->profile->flags & SAMPLE_PROBES;
	enum cause cause = subject->is_unmangled ? CAUSE_NO_DEBUG_INFO : CAUSE_GONE;

	for (const struct code_function *code = subject->function; code && !taker;
	     code = code_next_namesake(findings->code, code)) {
		if (findings_refusal(findings, code))
			refuser = code;
		else if (subject->pairing != PAIRING_EXACT)
			cause = CAUSE_RENAMED;
		else if (findings->is_other_program && !code->is_shared)
			cause = CAUSE_OTHER_PROGRAM;
		else if (has_probes && function->checksum && code->hash != function->checksum)
			cause = CAUSE_CONTROL_FLOW;
		else if (!has_probes &&
		         (!code->sites.len || (is_inlined && code->lacks_linkage_name)))
			cause = CAUSE_NO_DEBUG_INFO;
		else
			taker = code;
	}
	if (taker)
		return false;
	*count = total_samples(judge, function);
	if (refuser)
		findings_refuse(findings, refuser, *count);
	else
		add_count(&subject->lost[cause], *count);
	return true;
}

static bool has_fit(struct code_sites sites, uint64_t callee)
{
	FOR_EACH(code, &sites)
		if (!callee || code->callee == callee || code->callee == CODE_ANY_CALLEE)
			return true;
	return false;
}

// Where to add the samples at a place, or NULL if they apply.
static uint64_t *find_sink(struct judge *judge, struct subject *subject, struct code_site site)
{
	if (judge->profile->flags & SAMPLE_PROBES)
		return NULL;
	site.at = base_of(judge, site.at);
	if (!site.callee && is_callers_prologue(judge, subject, site.at))
		return &judge->findings->unplaced;
	if (line_moves_find(&subject->moves, site.at.line) != site.at.line)
		return &subject->lost[CAUSE_SHIFTED];
	if (has_fit(code_sites_at(&subject->code_sites, site.at), site.callee))
		return NULL;
	if (has_fit(code_sites_on_line(&subject->code_sites, site.at.line), site.callee)) {
		if (judge->findings->code->units.items[subject->function->unit].has_probes)
			return &subject->lost[CAUSE_WRONG_KIND];
		if ((subject->needs_discriminators = !judge->has_discriminators))
			return &subject->lost[CAUSE_NO_DEBUG_INFO];
	}
	return site.at.line >= REALIGN_LINE_LIMIT ? &judge->findings->unplaced : &subject->missed;
}

// Without linkage names, a profiler knows an inlined C++ function as "push_back".
static bool is_unmangled(const struct judge *judge, const struct subject *caller,
                         const struct sample_inlinee *inlinee)
{
	const struct name *name = inlinee->function->name;
	struct code_sites calls = code_sites_on_line(&caller->code_sites, inlinee->location.line);
	size_t len = strcspn(name->text, "<");

	FOR_EACH(call, &calls) {
		const struct code_function *callee = code_find(judge->findings->code, call->callee);
		if (callee && str_starts_with(callee->name, "_Z") &&
		    !str_starts_with(name_str(name), "_Z") &&
		    (memmem(callee->name.data, callee->name.len, name->text, len) ||
		     name->text[0] == '~' || str_starts_with(name_str(name), "operator")))
			return true;
	}
	return false;
}

static uint64_t judge_function(struct judge *judge, const struct sample_function *function,
                               bool is_inlined);

static uint64_t judge_inlinee(struct judge *judge, struct subject *caller,
                              const struct sample_inlinee *inlinee)
{
	const struct sample_function *function = inlinee->function;
	struct subject *callee = subject_of(judge, function->name);
	uint64_t *sink = NULL;

	if (callee->pairing == PAIRING_EXACT)
		sink = find_sink(judge, caller,
		                 (struct code_site){ inlinee->location, function->name->hash });
	else if (!callee->pairing)
		callee->is_unmangled |= is_unmangled(judge, caller, inlinee);
	if (!sink)
		return judge_function(judge, function, true);
	uint64_t count = total_samples(judge, function);
	add_count(sink, count);
	return count;
}

// Returns the samples in the tree.
static uint64_t judge_function(struct judge *judge, const struct sample_function *function,
                               bool is_inlined)
{
	struct subject *subject = subject_of(judge, function->name);
	uint64_t sum = 0;

	if (is_lost_whole(judge, function, is_inlined, &sum))
		return sum;
	FOR_EACH(line, &function->lines) {
		uint64_t *sink = find_sink(judge, subject,
		                           (struct code_site){ line->location, CODE_NO_CALL });
		add_count(sink ? sink : &subject->applied, line->count);
		add_count(&judge->applied, sink ? 0 : line->count);
		add_count(&sum, line->count);
	}
	add_count(&subject->total, sum);
	FOR_EACH(inlinee, &function->inlinees)
		if (is_counted(inlinee))
			add_count(&sum, judge_inlinee(judge, subject, inlinee));
	add_count(&subject->reached, sum);
	return sum;
}

static bool judge_top_level(struct judge *judge, const struct sample_function *function)
{
	struct subject *subject = subject_of(judge, function->name);
	struct implausible_count largest = { subject, sample_max_count(function) };

	if (largest.count >= IMPLAUSIBLE_COUNT)
		return VECTOR_PUSH(&judge->findings->implausible, largest);
	enter_top_level(judge, function);
	add_count(&subject->top_total, judge_function(judge, function, false));
	add_count(&subject->top_applied, judge->applied);
	return true;
}

static bool list_subjects(struct findings *findings)
{
	AUTO(sample_name_set_free) struct sample_name_set names = { 0 };

	if (!sample_collect_names(&findings->profile.samples->functions, &names))
		return false;
	sample_name_set_sort(&names);
	FOR_EACH(name, &names.list)
		if (!findings_add_subject(findings, (struct subject){ .name = *name }))
			return false;
	return true;
}

bool judge_samples(struct findings *findings)
{
	AUTO(judge_free) struct judge judge = { .findings = findings,
		                                .profile = findings->profile.samples };

	if (!list_subjects(findings) || !pair_subjects(findings) ||
	    (!(judge.profile->flags & SAMPLE_PROBES) && !align_subjects(&judge)))
		return false;
	FOR_EACH(function, &judge.profile->functions)
		if (!judge_top_level(&judge, *function))
			return false;
	FOR_EACH(subject, &findings->subjects) {
		bool is_noise = subject->missed <= subject->reached / NOISE_RATIO;
		add_count(subject->moves.len ? &subject->lost[CAUSE_SHIFTED]
		          : is_noise         ? &findings->unplaced
		                             : &subject->lost[CAUSE_CONTROL_FLOW],
		          subject->missed);
	}
	return true;
}
