// Proposes functions for the unpaired records of an instrumentation profile.
//
// A candidate must have the record's control flow hash. The profile has no call graph, but its
// counts imply one: a function is entered as often as the blocks that call it run. So the record
// belongs to the candidate if its entry count is what the candidate's callers add up to, or if its
// counts supply exactly the calls that the candidate's callees lack.
#include "base/io/path.h"
#include "explain/findings/symbols.h"
#include "explain/pairing/steps.h"

enum {
	// Threads lose counts, and exit() leaves calls unfinished. Counts that differ by less than
	// one in this many prove nothing either way.
	NOISE_RATIO = 8,
	// Many functions are entered once or twice, so such a count is weak evidence.
	LEAST_TELLING_COUNT = 3,
	// Unrelated functions share the simplest control flow, so a function whose name has changed
	// needs this many counters, depending on its support.
	LEAST_COUNTERS_IF_STRONG = 2,
	LEAST_COUNTERS = 3,
};

// A record without a function, or a function without a record.
struct entry {
	uint64_t hash;
	size_t order;
	struct subject *subject;
	const struct instr_record *record;
	const struct code_function *function;
};

// What the paired functions say about the calls to one function.
struct incoming {
	uint64_t count;
	bool has_unknown_caller; // some caller's counts are not known
	bool has_running_caller; // such a caller has run, and has not changed since
	bool is_address_taken;
	uint64_t entries;  // the function's own entry count, or 0 if that is not known
	uint64_t supplied; // the calls from the candidate that is being weighed
};

struct search {
	const struct findings *findings;
	VECTOR(struct entry) entries;
	struct table incoming; // by name, for each candidate and each of their callees
	struct arena arena;
};

static void search_free(struct search *search)
{
	free(search->entries.items);
	table_free(&search->incoming);
	arena_free(&search->arena);
}

static const struct instr_record *paired_record(const struct findings *findings,
                                                const struct code_function *function)
{
	const struct subject *subject = findings_subject_of(findings, function);

	return subject_is_paired(subject) ? subject_record_for(subject, function) : NULL;
}

// A function is free even if the profile has its name, as long as no record of that name fits. That
// happens when a function takes over the name of one that was removed.
static bool is_free(const struct findings *findings, const struct code_function *first)
{
	for (const struct code_function *function = first; function;
	     function = code_next_namesake(findings->code, function))
		if (paired_record(findings, function))
			return false;
	const struct subject *subject = findings_subject_of(findings, first);
	return !first->is_placeholder && !code_unit_of(findings->code, first)->is_foreign &&
	       (!subject || subject->pairing != PAIRING_ALIAS);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->hash != b->hash ? COMPARE(a->hash, b->hash) : COMPARE(a->order, b->order);
}

// Among equal hashes, the records come first.
static bool list_entries(struct search *search)
{
	const struct findings *findings = search->findings;
	AUTO(table_free) struct table hashes = { 0 };

	FOR_EACH(subject, &findings->subjects) {
		for (size_t i = 0; !subject_is_paired(subject) && i < subject->record_count; i++) {
			const struct instr_record *record = &subject->records[i];
			struct entry entry = { record->hash, search->entries.len, subject, record,
				               NULL };
			if (!instr_record_is_pseudo(record) &&
			    (!VECTOR_PUSH(&search->entries, entry) ||
			     !table_include(&hashes, record->hash)))
				return false;
		}
	}
	FOR_EACH(function, &findings->code->functions) {
		struct entry entry = { function->hash, search->entries.len, .function = function };
		if (table_has(&hashes, function->hash) &&
		    code_is_first_of_name(findings->code, function) &&
		    is_free(findings, function) && !VECTOR_PUSH(&search->entries, entry))
			return false;
	}
	mem_sort(search->entries.items, search->entries.len, sizeof(struct entry), compare_entries);
	return true;
}

// Leaves `out` empty if the counts of the blocks cannot be known.
static bool solve(const struct code_function *function, const struct instr_record *record,
                  struct solved_counts *out)
{
	if (!record || !function->graph.block_count || instr_record_is_pseudo(record) ||
	    record->shape.counters != function->graph.counters.len)
		return true;
	if (!instr_record_max(record))
		return (out->blocks = mem_array(function->graph.block_count, sizeof(uint64_t)));
	struct pgokit_error *err = counted_graph_solve(&function->graph, record->counters, out);
	bool is_solved = !err;
	error_free(err);
	return is_solved;
}

static bool want_calls_to(struct search *search, uint64_t name)
{
	if (table_has(&search->incoming, name))
		return true;
	struct incoming *incoming = arena_zeroed(&search->arena, 1, sizeof(*incoming));
	return incoming && table_add(&search->incoming, name, incoming);
}

// Copies of a function that have the same hash share one record, which must be counted once.
static bool has_earlier_copy(const struct code *code, const struct code_function *function,
                             uint64_t name)
{
	const struct code_function *other = code_find(code, name);

	while (other->hash != function->hash)
		other = code_next_namesake(code, other);
	return other != function;
}

static bool add_calls_from(struct search *search, const struct code_function *function)
{
	AUTO(solved_counts_free) struct solved_counts counts = { 0 };
	const struct instr_record *record = paired_record(search->findings, function);
	uint64_t name = name_hash(function->name);
	struct incoming *own = table_get(&search->incoming, name);
	bool matters = own != NULL;

	FOR_EACH(site, &function->sites)
		matters |= table_has(&search->incoming, site->callee);
	if (!matters || has_earlier_copy(search->findings->code, function, name))
		return true;
	if (!solve(function, record, &counts))
		return false;
	if (own && counts.blocks)
		add_count(&own->entries, counts.blocks[0]);
	bool has_run = !counts.blocks && record && instr_record_max(record);
	FOR_EACH(site, &function->sites) {
		struct incoming *callee = table_get(&search->incoming, site->callee);
		if (callee && counts.blocks) {
			add_count(&callee->count, counts.blocks[site->at.line]);
		} else if (callee && callee != own) {
			callee->has_unknown_caller = true;
			callee->has_running_caller |= has_run;
		}
	}
	return true;
}

static bool count_incoming(struct search *search)
{
	const struct code *code = search->findings->code;

	FOR_EACH(entry, &search->entries) {
		if (!entry->function)
			continue;
		if (!want_calls_to(search, name_hash(entry->function->name)))
			return false;
		FOR_EACH(site, &entry->function->sites)
			if (!want_calls_to(search, site->callee))
				return false;
	}
	if (!search->incoming.len)
		return true;
	FOR_EACH(symbol, &code->symbols) {
		struct incoming *incoming = table_get(&search->incoming, symbol->name_hash);
		if (incoming && symbol->role == ROLE_ADDRESS_TAKEN)
			incoming->is_address_taken = true;
	}
	FOR_EACH(function, &code->functions)
		if (!add_calls_from(search, function))
			return false;
	return true;
}

static bool clearly_exceeds(uint64_t a, uint64_t b)
{
	return a > b && a - b > a / NOISE_RATIO;
}

static enum support support_of_equal(uint64_t count)
{
	return count >= LEAST_TELLING_COUNT ? SUPPORT_STRONG : count ? SUPPORT_SOME : SUPPORT_NONE;
}

// `blocks` are the function's counts under the record, or NULL if they cannot be known.
static enum support weigh_callers(const struct search *search, const struct code_function *function,
                                  const uint64_t *blocks)
{
	const struct incoming *own = table_get(&search->incoming, name_hash(function->name));
	uint64_t calls = saturating_add(own->count, own->supplied);
	// Code that we were not given may call an external function.
	bool knows_all = !own->has_unknown_caller && !own->is_address_taken &&
	                 (function->is_local || own->count);

	if (blocks &&
	    (clearly_exceeds(calls, blocks[0]) || (knows_all && clearly_exceeds(blocks[0], calls))))
		return SUPPORT_AGAINST;
	if (blocks && own->count && calls == blocks[0])
		return support_of_equal(own->count);
	return own->count || own->has_running_caller ? SUPPORT_SOME : SUPPORT_NONE;
}

// This also clears what the function has supplied to each callee.
static enum support weigh_callees(const struct search *search, const struct code_function *function)
{
	enum support best = SUPPORT_NONE;
	bool is_refuted = false;

	FOR_EACH(site, &function->sites) {
		struct incoming *callee = table_get(&search->incoming, site->callee);
		uint64_t calls = saturating_add(callee->count, callee->supplied);
		if (callee->entries && callee->supplied) {
			is_refuted |= clearly_exceeds(calls, callee->entries);
			if (calls == callee->entries && support_of_equal(callee->supplied) > best)
				best = support_of_equal(callee->supplied);
		}
		callee->supplied = 0;
	}
	return is_refuted ? SUPPORT_AGAINST : best;
}

// Whether both are external, or both are static in a file of the same name.
static bool is_in_same_place(const struct subject *subject, const struct code_function *function)
{
	return str_equal(source_path_name(symbol_split(name_str(subject->name)).path),
	                 source_path_name(symbol_split(function->name).path));
}

static bool is_enough(const struct findings *findings, const struct entry *old,
                      const struct code_function *function, enum support callers,
                      enum support callees)
{
	uint32_t counters = old->record->shape.counters;
	bool takes_over_name = subject_is_paired(findings_subject_of(findings, function));

	if (!instr_record_max(old->record))
		return false;
	if (is_choice_of_namesakes(old->subject, function) ||
	    (callers == SUPPORT_STRONG && callees == SUPPORT_STRONG))
		return true;
	if (callers == SUPPORT_STRONG || callees == SUPPORT_STRONG)
		return counters >= LEAST_COUNTERS_IF_STRONG;
	return callers == SUPPORT_SOME && counters >= LEAST_COUNTERS && !takes_over_name &&
	       is_in_same_place(old->subject, function);
}

static bool propose(struct search *search, const struct entry *old,
                    const struct code_function *function, struct proposals *out)
{
	AUTO(solved_counts_free) struct solved_counts counts = { 0 };

	if (function->counters && function->counters != old->record->shape.counters)
		return true;
	if (!solve(function, old->record, &counts))
		return false;
	for (size_t i = 0; counts.blocks && i < function->sites.len; i++) {
		struct code_site site = function->sites.items[i];
		struct incoming *callee = table_get(&search->incoming, site.callee);
		add_count(&callee->supplied, counts.blocks[site.at.line]);
	}
	enum support callers = weigh_callers(search, function, counts.blocks);
	enum support callees = weigh_callees(search, function);
	struct proposal proposal = { old->subject, function, callers > callees ? callers : callees,
		                     is_enough(search->findings, old, function, callers, callees) };
	return callers == SUPPORT_AGAINST || callees == SUPPORT_AGAINST ||
	       VECTOR_PUSH(out, proposal);
}

bool propose_by_counted_calls(const struct findings *findings, struct proposals *out)
{
	AUTO(search_free) struct search search = { .findings = findings };

	if (!list_entries(&search) || !count_incoming(&search))
		return false;
	const struct entry *entries = search.entries.items;
	for (size_t first = 0, end = 0; first < search.entries.len; first = end) {
		size_t middle = first;
		for (; end < search.entries.len && entries[end].hash == entries[first].hash; end++)
			middle += entries[end].subject != NULL;
		if ((middle - first) * (end - middle) > (size_t)MAX_GROUP * MAX_GROUP)
			continue;
		for (size_t old = first; old < middle; old++)
			for (size_t new = middle; new < end; new++)
				if (!propose(&search, &entries[old], entries[new].function, out))
					return false;
	}
	return true;
}
