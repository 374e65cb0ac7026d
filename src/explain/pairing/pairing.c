// Names that the compiler itself would find are paired first. The rest are paired by their spelling
// (aliases.c) and by their calls, in turns, since each pairing is evidence for others.
#include "explain/pairing/pairing.h"

#include "apply/samples/names.h"
#include "explain/findings/symbols.h"
#include "explain/pairing/steps.h"

enum {
	// Each turn follows a chain of renamed functions one call further.
	MAX_TURNS = 24,
	// A profile belongs to another program if fewer than one in this many functions are in
	// both.
	OTHER_PROGRAM_RATIO = 20,
};

void pair_subject(struct findings *findings, struct subject *subject,
                  const struct code_function *function, enum pairing pairing)
{
	const struct code *code = findings->code;

	subject->pairing = pairing;
	subject->function = function;
	for (; function; function = code_next_namesake(code, function))
		findings->subjects_of[function - code->functions.items] = subject;
}

// A compiler that writes "PATH;SYMBOL" also looks up the "PATH:SYMBOL" that older releases wrote,
// so such a name is an exact match.
static bool pair_old_spelling(struct findings *findings, struct subject *subject)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	struct symbol_parts parts = symbol_split(name_str(subject->name));

	if (!parts.path.len)
		return true;
	buffer_str(&name, parts.path);
	buffer_char(&name, ';');
	buffer_str(&name, parts.symbol);
	uint64_t hash = name_hash(buffer_contents(&name));
	if (!findings_subject(findings, hash) && code_find(findings->code, hash))
		pair_subject(findings, subject, code_find(findings->code, hash), PAIRING_EXACT);
	return !name.failed;
}

// Clones such as "f.llvm.7" and "f.part.0" all come from the one source function f, so their
// samples can be added to f's. `pgokit cc` does that by itself.
static void pair_clone(struct findings *findings, struct subject *subject)
{
	const struct code_function *function =
		code_find(findings->code, name_hash(sample_plain_name(name_str(subject->name))));

	if (!function)
		return;
	const struct code_unit *unit = code_unit_of(findings->code, function);
	pair_subject(findings, subject, function,
	             unit->use.compiler == COMPILER_PGOKIT_CC ? PAIRING_EXACT : PAIRING_ALIAS);
}

static bool pair_found_names(struct findings *findings)
{
	const struct code *code = findings->code;

	FOR_EACH(subject, &findings->subjects) {
		const struct code_function *function = code_find(code, subject->name->hash);
		if (function)
			pair_subject(findings, subject, function, PAIRING_EXACT);
		else if (findings->profile.samples)
			pair_clone(findings, subject);
		else if (!pair_old_spelling(findings, subject))
			return false;
	}
	FOR_EACH(link, &code->links) {
		struct subject *subject = findings_subject(findings, link->profile_hash);
		const struct code_function *function = code_find(code, link->function_hash);
		if (!subject || !function || findings_subject_of(findings, function))
			continue;
		const struct code_function *first = subject->function;
		pair_subject(findings, subject, function, PAIRING_EXACT);
		subject->function = first ? first : function;
	}
	return true;
}

bool is_choice_of_namesakes(const struct subject *subject, const struct code_function *function)
{
	return subject->pairing == PAIRING_AMBIGUOUS &&
	       symbol_stems_are_equal(subject->function->name, function->name);
}

// The proposals that name one subject or one function.
struct tally {
	uint32_t all, strong;
};

static void count_proposal(struct tally *tally, const struct proposal *proposal)
{
	tally->all++;
	tally->strong += proposal->support == SUPPORT_STRONG;
}

// Only strong support sets a proposal apart from its rivals.
static bool is_unrivalled(struct tally tally, const struct proposal *proposal)
{
	return (proposal->support == SUPPORT_STRONG ? tally.strong : tally.all) == 1;
}

static bool pair_by_calls(struct findings *findings, bool *has_paired)
{
	const struct code_function *functions = findings->code->functions.items;
	AUTO_FREE struct proposals proposals = { 0 };
	AUTO_FREE struct tally *of_subjects =
		mem_array(findings->subjects.len, sizeof(struct tally));
	AUTO_FREE struct tally *of_functions =
		mem_array(findings->code->functions.len, sizeof(struct tally));

	if (!of_subjects || !of_functions ||
	    !(findings->profile.counters ? propose_by_counted_calls
	                                 : propose_by_sampled_calls)(findings, &proposals))
		return false;
	FOR_EACH(proposal, &proposals) {
		count_proposal(&of_subjects[proposal->subject - findings->subjects.items],
		               proposal);
		count_proposal(&of_functions[proposal->function - functions], proposal);
	}
	*has_paired = false;
	FOR_EACH(proposal, &proposals) {
		struct subject *subject = proposal->subject;
		if (!proposal->is_enough ||
		    !is_unrivalled(of_subjects[subject - findings->subjects.items], proposal) ||
		    !is_unrivalled(of_functions[proposal->function - functions], proposal))
			continue;
		pair_subject(findings, subject, proposal->function, PAIRING_ALIAS);
		subject->is_paired_by_calls = *has_paired = true;
	}
	return true;
}

// A function that was only a candidate of its subject becomes free again.
static void forget_ambiguous(struct findings *findings)
{
	FOR_EACH(function, &findings->code->functions) {
		const struct subject *subject = findings_subject_of(findings, function);
		if (subject && subject->pairing != PAIRING_EXACT &&
		    (subject->pairing == PAIRING_AMBIGUOUS ||
		     !str_equal(subject->function->name, function->name)))
			findings->subjects_of[function - findings->code->functions.items] = NULL;
	}
	FOR_EACH(subject, &findings->subjects)
		if (subject->pairing == PAIRING_AMBIGUOUS)
			pair_subject(findings, subject, NULL, PAIRING_NONE);
}

static bool has_unpaired(const struct findings *findings)
{
	FOR_EACH(subject, &findings->subjects)
		if (!subject_is_paired(subject))
			return true;
	return false;
}

// One function that moves to another file is a misleading vote. So the votes break ties only once
// the calls have nothing more to say.
static bool pair_others(struct findings *findings)
{
	bool files_break_ties = false;

	for (size_t turn = 0; has_unpaired(findings); turn++) {
		bool has_paired = false;
		forget_ambiguous(findings);
		if (!pair_aliases(findings, files_break_ties) ||
		    (turn < MAX_TURNS && !pair_by_calls(findings, &has_paired)))
			return false;
		if (!has_paired && files_break_ties)
			break;
		files_break_ties |= !has_paired;
	}
	return true;
}

// Flags the unpaired subjects whose name is an identifier within an unprofiled function's mangled
// name. If the sampled build lacked linkage names, a profiler calls _ZN4Cart3addEi just "add".
static void find_unmangled(struct findings *findings)
{
	const struct code *code = findings->code;

	FOR_EACH(function, &code->functions) {
		struct str rest = function->name, word;
		if (findings_subject_of(findings, function) || !str_starts_with(rest, "_Z"))
			continue;
		while (symbol_next_identifier(&rest, &word)) {
			struct subject *subject = findings_subject(findings, name_hash(word));
			if (subject && !subject->pairing)
				subject->is_unmangled = true;
		}
	}
}

// main() and inline library functions are no evidence, because any two programs share them.
static bool is_other_program(const struct findings *findings)
{
	const struct code *code = findings->code;
	size_t own = 0, common = 0, unknown = 0;

	FOR_EACH(function, &code->functions) {
		bool is_own = !function->is_shared && !code_is_main(function) &&
		              !code_unit_of(code, function)->is_foreign;
		own += is_own;
		common += is_own && findings_subject_of(findings, function);
	}
	FOR_EACH(subject, &findings->subjects) {
		common += subject->is_unmangled;
		unknown += !subject->pairing;
	}
	return common * OTHER_PROGRAM_RATIO < min_u64(own, unknown);
}

bool pair_subjects(struct findings *findings)
{
	findings->subjects_of = (struct subject **)mem_array(findings->code->functions.len,
	                                                     sizeof(struct subject *));
	if (!findings->subjects_of || !pair_found_names(findings) || !pair_others(findings))
		return false;
	if (findings->profile.samples)
		find_unmangled(findings);
	findings->is_other_program = is_other_program(findings);
	return true;
}
