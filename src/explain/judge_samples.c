// Judges a sample profile. Samples apply line by line, and the samples of an inlined call apply
// only if the code still has that call at the same location.
#include "explain/judge.h"
#include "explain/pairing/pairing.h"
#include "explain/pairing/stale.h"
#include "sample/summary.h"
#include "sample/symbols.h"

enum {
	// Optimisation misplaces a few samples even in a fresh profile. If more than one in this
	// many of a function's samples match no code, the function is taken to have changed.
	NOISE_RATIO = 10,
	BASE_DISCRIMINATOR_MASK = 0xff, // the base part of a flow-sensitive discriminator
};

struct judge {
	struct findings *findings;
	const struct sample_profile *profile;
	uint64_t applied;       // the samples applied in the current top-level function
	uint32_t prologue_line; // the line number of that function's prologue; 0 if unknown
	// The innermost function, up from the current one, whose samples need clang's stale
	// matching.
	struct subject *rescued;
	bool has_discriminators;
};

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

static void enter_top_level(struct judge *judge, const struct sample_function *function)
{
	const struct code_function *code = subject_of(judge, function->name)->function;

	judge->applied = 0;
	judge->prologue_line =
		code && code->sites.len ? code->line + code->sites.items[0].at.line : 0;
}

// When a function starts with an inlined call, LLVM can attribute the prologue to the callee while
// keeping the caller's line number. This detects such a location in the callee's profile.
static bool is_callers_prologue(const struct judge *judge, const struct subject *subject,
                                struct sample_location at)
{
	const struct code_function *code = subject->function;

	return code && judge->prologue_line &&
	       at.line == ((judge->prologue_line - code->line) & SAMPLE_MAX_LINE) &&
	       !code_sites_on_line(&code->sites, at.line).len;
}

static bool collect_sites(struct judge *judge, const struct sample_function *function)
{
	struct subject *subject = subject_of(judge, function->name);
	struct code_sites *sites = &subject->sampled;

	if (!subject->checksum)
		subject->checksum = function->checksum;
	FOR_EACH(line, &function->lines) {
		struct sample_location at = base_of(judge, line->location);
		if (is_callers_prologue(judge, subject, at))
			continue;
		if (!VECTOR_PUSH(sites, (struct code_site){ at, CODE_NO_CALL }))
			return false;
		FOR_EACH(target, &line->targets)
			if (!VECTOR_PUSH(sites, (struct code_site){ at, target->name->hash }))
				return false;
	}
	FOR_EACH(inlinee, &function->inlinees) {
		struct code_site site = { base_of(judge, inlinee->location),
			                  inlinee->function->name->hash };
		if (!VECTOR_PUSH(sites, site) || !collect_sites(judge, inlinee->function))
			return false;
	}
	return true;
}

// Prologues can be left out only once the subjects are paired, so this is done again after that.
static bool collect_all_sites(struct judge *judge)
{
	FOR_EACH(subject, &judge->findings->subjects)
		subject->sampled.len = 0;
	FOR_EACH(function, &judge->profile->functions) {
		enter_top_level(judge, *function);
		if (!collect_sites(judge, *function))
			return false;
	}
	FOR_EACH(subject, &judge->findings->subjects)
		code_sites_sort(&subject->sampled);
	return true;
}

// Static functions with the same name share one sample profile, so a sample may match a site in any
// of them. This sets the subject's `code_sites` to the union of their sites.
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
	AUTO_FREE struct code_sites sampled = { 0 };
	struct findings *findings = judge->findings;

	if (!collect_all_sites(judge))
		return false;
	FOR_EACH(subject, &findings->subjects) {
		if (!subject_is_paired(subject) ||
		    code_unit_of(findings->code, subject->function)->is_foreign)
			continue;
		sampled.len = 0;
		FOR_EACH(site, &subject->sampled) {
			judge->has_discriminators |= site->at.discriminator != 0;
			struct code_site renamed = { site->at,
				                     findings_code_name(findings, site->callee) };
			if (!VECTOR_PUSH(&sampled, renamed))
				return false;
		}
		code_sites_sort(&sampled);
		if (!join_namesakes(findings, subject) ||
		    !realign(&sampled, &subject->code_sites, &findings->arena, &subject->moves))
			return false;
	}
	return true;
}

// An inlinee that was also copied into the callee's top-level profile is counted there instead.
static bool is_counted(const struct sample_inlinee *inlinee)
{
	return !(inlinee->function->attributes & SAMPLE_COPIED_INTO_BASE);
}

uint64_t count_samples(const struct sample_function *function)
{
	uint64_t sum = 0;

	FOR_EACH(line, &function->lines)
		add_count(&sum, line->count);
	FOR_EACH(inlinee, &function->inlinees)
		if (is_counted(inlinee))
			add_count(&sum, count_samples(inlinee->function));
	return sum;
}

// Adds the samples of each function in the inline tree to its own subject's total, and returns the
// sum over the tree.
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

// If no function in the code can use this profile, records its whole inline tree as lost, sets
// `*count` to the tree's samples, and returns true.
static bool is_lost_whole(struct judge *judge, const struct sample_function *function,
                          bool is_inlined, uint64_t *count)
{
	struct findings *findings = judge->findings;
	struct subject *subject = subject_of(judge, function->name);
	const struct code_function *accepting = NULL, *refusing = NULL;
	bool has_probes = judge->profile->flags & SAMPLE_PROBES;
	enum cause cause = subject->is_unmangled ? CAUSE_NO_DEBUG_INFO : CAUSE_GONE;

	for (const struct code_function *code = subject->function; code && !accepting;
	     code = code_next_namesake(findings->code, code)) {
		if (findings_refusal(findings, code))
			refusing = code;
		else if (code_unit_of(findings->code, code)->is_foreign)
			cause = CAUSE_GONE;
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
			accepting = code;
	}
	if (accepting || (subject->stale.function && !findings->is_other_program))
		return false;
	*count = total_samples(judge, function);
	if (refusing)
		findings_refuse(findings, refusing, *count);
	else
		add_count(&subject->lost[cause], *count);
	return true;
}

// Returns NULL if the samples at this site apply. Otherwise returns the total (of lost, missed or
// unplaced samples) to which the caller must add them.
static uint64_t *find_loss_total(struct judge *judge, struct subject *subject,
                                 struct code_site site)
{
	if (judge->profile->flags & SAMPLE_PROBES)
		return subject->stale.is_changed &&
		                       !code_sites_on_line(&subject->stale.kept, site.at.line).len
		               ? &subject->lost[CAUSE_CONTROL_FLOW]
		               : NULL;
	site.at = base_of(judge, site.at);
	if (!site.callee && is_callers_prologue(judge, subject, site.at))
		return &judge->findings->unplaced;
	if (line_moves_find(&subject->moves, site.at.line) != site.at.line)
		return &subject->lost[CAUSE_SHIFTED];
	if (code_sites_fit(code_sites_at(&subject->code_sites, site.at), site.callee))
		return NULL;
	// The line has matching code, but under another discriminator.
	if (code_sites_fit(code_sites_on_line(&subject->code_sites, site.at.line), site.callee)) {
		const struct code_unit *unit =
			code_unit_of(judge->findings->code, subject->function);
		if (unit->use.ignores_discriminators)
			return NULL;
		if (unit->has_probes)
			return &subject->lost[CAUSE_WRONG_KIND];
		if ((subject->needs_discriminators = !judge->has_discriminators))
			return &subject->lost[CAUSE_NO_DEBUG_INFO];
	}
	return site.at.line >= REALIGN_LINE_LIMIT ? &judge->findings->unplaced : &subject->missed;
}

// Whether the inlinee's name looks like the unmangled name of a function called on that line. If
// debug information lacks linkage names, a profiler calls an inlined C++ function just "push_back".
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
	uint64_t *loss_total = NULL;

	if (callee->pairing == PAIRING_EXACT || callee->stale.function)
		loss_total = find_loss_total(
			judge, caller,
			(struct code_site){
				inlinee->location,
				findings_code_name(judge->findings, function->name->hash) });
	else if (!callee->pairing)
		callee->is_unmangled |= is_unmangled(judge, caller, inlinee);
	if (!loss_total)
		return judge_function(judge, function, true);
	uint64_t count = total_samples(judge, function);
	add_count(loss_total, count);
	return count;
}

// Judges a function's profile and its inlinees, and returns the number of samples in all of them.
static uint64_t judge_function(struct judge *judge, const struct sample_function *function,
                               bool is_inlined)
{
	struct subject *subject = subject_of(judge, function->name);
	struct subject *rescued_outside = judge->rescued;
	uint64_t sum = 0;

	if (is_lost_whole(judge, function, is_inlined, &sum))
		return sum;
	if (subject->stale.function)
		judge->rescued = subject;
	FOR_EACH(line, &function->lines) {
		uint64_t *loss_total = find_loss_total(
			judge, subject, (struct code_site){ line->location, CODE_NO_CALL });
		add_count(loss_total ? loss_total : &subject->applied, line->count);
		add_count(&judge->applied, loss_total ? 0 : line->count);
		if (judge->rescued && !loss_total)
			add_count(&judge->rescued->stale.recovered, line->count);
		add_count(&sum, line->count);
	}
	add_count(&subject->total, sum);
	FOR_EACH(inlinee, &function->inlinees)
		if (is_counted(inlinee))
			add_count(&sum, judge_inlinee(judge, subject, inlinee));
	add_count(&subject->reached, sum);
	judge->rescued = rescued_outside;
	return sum;
}

static bool judge_top_level(struct judge *judge, const struct sample_function *function)
{
	struct subject *subject = subject_of(judge, function->name);
	struct implausible_count largest = { subject, sample_max_count(function) };

	if (largest.count >= IMPLAUSIBLE_COUNT)
		return VECTOR_PUSH(&judge->findings->implausible, largest);
	if (subject->function &&
	    code_unit_of(judge->findings->code, subject->function)->is_foreign) {
		add_count(&judge->findings->foreign, count_samples(function));
		return true;
	}
	enter_top_level(judge, function);
	add_count(&subject->top_total, judge_function(judge, function, false));
	add_count(&subject->top_applied, judge->applied);
	return true;
}

static bool list_subjects(struct findings *findings)
{
	AUTO(sample_name_set_free) struct sample_name_set names = { 0 };

	if (!sample_collect_names(&findings->profile.samples->functions, &names) ||
	    !sample_name_set_sort(&names))
		return false;
	FOR_EACH(name, &names.list)
		if (!findings_add_subject(findings, (struct subject){ .name = *name }))
			return false;
	FOR_EACH(name, &findings->profile.samples->symbols)
		if (!table_add(&findings->listed_symbols, (*name)->hash, *name))
			return false;
	return true;
}

bool judge_samples(struct findings *findings)
{
	struct judge judge = { .findings = findings, .profile = findings->profile.samples };

	if (!list_subjects(findings) || !collect_all_sites(&judge) || !pair_subjects(findings) ||
	    !(judge.profile->flags & SAMPLE_PROBES ? match_stale_samples(findings)
	                                           : align_subjects(&judge)))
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
