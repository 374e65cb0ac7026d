// Pairs each name in the profile with a function in the code.
//
// Names that the compiler itself would find are paired first. The remaining names of both sides are
// then grouped by a key that omits what varies between builds: directories, suffixes and Rust
// hashes. Within a group, two names pair if each is the other's best fit, and a tie makes the
// pairing ambiguous. For example, "src/a.c;f" and "./src/a.c;f" both have the key "fa.c".
#include "apply/counters/source_paths.h"
#include "apply/samples/names.h"
#include "base/io/path.h"
#include "explain/findings.h"
#include "explain/symbols.h"

enum {
	// If a group has more than this many names on both sides, comparing every pair would take
	// too long, so its pairings are all declared ambiguous.
	MAX_GROUP = 512,
	// A profile belongs to another program if fewer than one in this many functions are in
	// both.
	OTHER_PROGRAM_RATIO = 20,
};

// An unpaired name of the profile or of the code.
struct entry {
	uint64_t key;
	size_t order;
	struct subject *subject; // set for a name in the profile; otherwise `function` is set
	const struct code_function *function;
	struct symbol_parts parts;
	// A function from the same source file, if that file is still in the build.
	const struct code_function *neighbour;

	size_t best_fit;
	struct entry *best, *rival; // the best partner, and another that ties with it
};

struct entries {
	struct entry *items;
	size_t len, capacity;
};

static void pair(struct findings *findings, struct subject *subject,
                 const struct code_function *function, enum pairing pairing)
{
	const struct code *code = findings->code;

	subject->pairing = pairing;
	subject->function = function;
	for (; function; function = code_next_namesake(code, function))
		findings->is_profiled[function - code->functions.items] = true;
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
		pair(findings, subject, code_find(findings->code, hash), PAIRING_EXACT);
	return !name.failed;
}

// Clones such as "f.llvm.7" and "f.part.0" all come from the one source function f, so their
// samples can be added to f's.
static void pair_clone(struct findings *findings, struct subject *subject)
{
	const struct code_function *function =
		code_find(findings->code, name_hash(sample_plain_name(name_str(subject->name))));

	if (function)
		pair(findings, subject, function, PAIRING_ALIAS);
}

static bool is_main(const struct code_function *function)
{
	return str_equal(function->name, str_from("main"));
}

// Returns a flag for each unit, which is set if the unit was not part of the profiled program. Its
// static functions must then not take the counts of some other "util.c". The evidence is that it
// has external functions and none of them is profiled, since a program defines each only once. No
// flag is set for a sample profile, which omits the functions that did not run.
static bool *find_unprofiled_units(const struct findings *findings)
{
	const struct code *code = findings->code;
	bool *is_unprofiled_unit = mem_array(code->units.len, sizeof(bool));

	// The first pass flags the units with an unprofiled external function, and the second
	// clears the flag of those with a profiled one.
	for (int profiled = 0; is_unprofiled_unit && findings->profile.counters && profiled < 2;
	     profiled++)
		FOR_EACH(function, &code->functions)
			if (findings->is_profiled[function - code->functions.items] == profiled &&
			    !function->is_shared && !is_main(function) &&
			    !symbol_split(function->name).path.len &&
			    !symbol_is_rust(function->name))
				is_unprofiled_unit[function->unit] = !profiled;
	return is_unprofiled_unit;
}

// Aliases are paired in rounds, each with a looser key than the one before.
enum round {
	SAME_FILE_NAME,
	ANY_FILE,
	C_NAMES, // also demangles C names, which -funique-internal-linkage-names mangles
	ROUND_COUNT,
};

static bool add_entry(struct entries *entries, struct entry entry, struct str name,
                      enum round round)
{
	AUTO(buffer_free) struct buffer key = { 0 };

	entry.parts = symbol_split(name);
	struct str symbol = entry.parts.symbol;
	if (round == C_NAMES && (str_contains(symbol, ".__uniq.") ||
	                         (entry.function && entry.function->had_unique_suffix)))
		symbol = sample_c_name(symbol);
	symbol_stem(symbol, &key);
	if (round == SAME_FILE_NAME && !symbol_is_rust(symbol))
		buffer_str(&key, source_path_name(entry.parts.path));
	entry.key = str_hash(buffer_contents(&key));
	entry.order = entries->len;
	return !key.failed && VECTOR_PUSH(entries, entry);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->order, b->order);
}

// Maps each source file in the build to one of its functions. The key is the file's
// symbol_origin(), which is how the names of static functions refer to it, or else the unit's path.
static bool list_origins(const struct code *code, struct table *out)
{
	FOR_EACH(function, &code->functions) {
		struct str origin = symbol_origin(symbol_split(function->name));
		uint64_t key =
			str_hash(origin.len ? origin : code->units.items[function->unit].path);
		if (!table_get(out, key) && !table_add(out, key, function))
			return false;
	}
	return true;
}

// Lists the unpaired names of both sides, sorted by key. Among equal keys, the profile's names come
// first.
static bool list_unpaired(const struct findings *findings, const bool *is_unprofiled_unit,
                          const struct table *origins, enum round round, struct entries *out)
{
	const struct code *code = findings->code;

	FOR_EACH(subject, &findings->subjects) {
		if (subject->pairing)
			continue;
		struct str origin = symbol_origin(symbol_split(name_str(subject->name)));
		struct entry entry = { .subject = subject,
			               .neighbour = origin.len
			                                    ? table_get(origins, str_hash(origin))
			                                    : NULL };
		if (!add_entry(out, entry, name_str(subject->name), round))
			return false;
	}
	if (!out->len)
		return true;
	FOR_EACH(function, &code->functions)
		if (!findings->is_profiled[function - code->functions.items] &&
		    !is_unprofiled_unit[function->unit] && !function->is_placeholder &&
		    code_find(code, name_hash(function->name)) == function &&
		    !add_entry(out, (struct entry){ .function = function }, function->name, round))
			return false;
	mem_sort(out->items, out->len, sizeof(*out->items), compare_entries);
	return true;
}

static bool shares_hash(const struct subject *subject, const struct code_function *function)
{
	for (size_t i = 0; i < subject->record_count; i++)
		if (subject->records[i].hash == function->hash)
			return true;
	return false;
}

// Scores a name in the profile (`old`) against one in the code (`new`). As in `pgokit apply`, the
// shared path components count first, and the control flow hash breaks ties. Returns 0 if the two
// cannot be the same function.
static size_t measure_fit(const struct entry *old, const struct entry *new, enum round round)
{
	struct str origin = symbol_origin(new->parts);

	// If the old function's file is still in the build, a static function of the same name in
	// another file is a different function.
	if (old->neighbour && old->neighbour->unit != new->function->unit && origin.len &&
	    !str_equal(origin, symbol_origin(old->parts)) && !symbol_is_rust(new->parts.symbol))
		return 0;
	if (round == C_NAMES && str_starts_with(old->parts.symbol, "_Z") &&
	    str_starts_with(new->parts.symbol, "_Z"))
		return 0;
	if (!old->subject->record_count)
		return 1;
	bool has_no_path =
		symbol_is_rust(new->parts.symbol) || (!old->parts.path.len && !new->parts.path.len);
	size_t tail = has_no_path ? 1 : source_paths_shared_tail(old->parts.path, new->parts.path);
	return 2 * tail + shares_hash(old->subject, new->function);
}

static void offer(struct entry *entry, struct entry *other, size_t fit)
{
	if (fit > entry->best_fit) {
		entry->best_fit = fit;
		entry->best = other;
		entry->rival = NULL;
	} else if (fit && fit == entry->best_fit) {
		entry->rival = other;
	}
}

static void pair_best(struct findings *findings, const struct entry *old)
{
	const struct entry *new = old->best;

	if (!new || new->best_fit > old->best_fit)
		return;
	if (old->rival)
		old->subject->rival = old->rival->function->name;
	else if (new->rival)
		old->subject->rival =
			name_str((new->best == old ? new->rival : new->best)->subject->name);
	pair(findings, old->subject, new->function,
	     old->rival || new->rival ? PAIRING_AMBIGUOUS : PAIRING_ALIAS);
}

static void pair_group(struct findings *findings, struct entry *first, struct entry *end,
                       enum round round)
{
	struct entry *middle = first;

	while (middle != end && middle->subject)
		middle++;
	bool is_crowded = middle - first > MAX_GROUP && end - middle > MAX_GROUP;
	for (struct entry *old = first; old != middle; old++) {
		for (struct entry *new = middle; new != (is_crowded ? middle + 2 : end); new++) {
			size_t fit = is_crowded ? 1 : measure_fit(old, new, round);
			offer(old, new, fit);
			offer(new, old, fit);
		}
	}
	for (struct entry *old = first; old != middle; old++)
		pair_best(findings, old);
}

static bool pair_aliases(struct findings *findings)
{
	AUTO_FREE bool *is_unprofiled_unit = find_unprofiled_units(findings);
	AUTO_FREE struct entries entries = { 0 };
	AUTO(table_free) struct table origins = { 0 };

	if (!is_unprofiled_unit || !list_origins(findings->code, &origins))
		return false;
	for (enum round round = 0; round < ROUND_COUNT; round++) {
		entries.len = 0;
		if (!list_unpaired(findings, is_unprofiled_unit, &origins, round, &entries))
			return false;
		for (size_t first = 0, end = 0; first < entries.len; first = end) {
			while (end < entries.len &&
			       entries.items[end].key == entries.items[first].key)
				end++;
			pair_group(findings, entries.items + first, entries.items + end, round);
		}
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
		if (findings->is_profiled[function - code->functions.items] ||
		    !str_starts_with(rest, "_Z"))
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
		bool is_own = !function->is_shared && !is_main(function);
		own += is_own;
		common += is_own && findings->is_profiled[function - code->functions.items];
	}
	FOR_EACH(subject, &findings->subjects) {
		common += subject->is_unmangled;
		unknown += !subject->pairing;
	}
	return common * OTHER_PROGRAM_RATIO < min_u64(own, unknown);
}

bool pair_subjects(struct findings *findings)
{
	if (!(findings->is_profiled = mem_array(findings->code->functions.len, sizeof(bool))))
		return false;
	FOR_EACH(subject, &findings->subjects) {
		const struct code_function *function =
			code_find(findings->code, subject->name->hash);
		if (function)
			pair(findings, subject, function, PAIRING_EXACT);
		else if (findings->profile.samples)
			pair_clone(findings, subject);
		else if (!pair_old_spelling(findings, subject))
			return false;
	}
	if (!pair_aliases(findings))
		return false;
	if (findings->profile.samples)
		find_unmangled(findings);
	findings->is_other_program = is_other_program(findings);
	return true;
}
