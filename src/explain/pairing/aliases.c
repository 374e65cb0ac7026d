// Pairs names that differ only in what varies between builds: directories, suffixes and Rust
// hashes.
//
// The unpaired names of both sides are grouped by a key that omits those parts. Within a group, two
// names pair if each is the other's best fit, and a tie makes the pairing ambiguous. For example,
// "src/a.c;f" and "./src/a.c;f" both have the key "fa.c".
#include "apply/counters/source_paths.h"
#include "apply/samples/names.h"
#include "base/io/path.h"
#include "explain/findings/symbols.h"
#include "explain/pairing/file_moves.h"
#include "explain/pairing/steps.h"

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

// Returns a flag for each unit, which is set if the unit was not part of the profiled program. Its
// static functions must then not take the counts of some other "util.c". The evidence is that it
// has external functions and none of them is profiled, since a program defines each only once. No
// flag is set for a sample profile, which omits the functions that did not run.
static bool *find_unprofiled_units(const struct findings *findings)
{
	const struct code *code = findings->code;
	bool *is_unprofiled_unit = mem_array(code->units.len, sizeof(bool));

	// The first pass flags the units with an unprofiled external function, and the second
	// clears the flag of those with a profiled one. Every program has a main(), so that counts
	// only if its hash matches too.
	for (int profiled = 0; is_unprofiled_unit && findings->profile.counters && profiled < 2;
	     profiled++) {
		FOR_EACH(function, &code->functions) {
			const struct subject *subject = findings_subject_of(findings, function);
			if ((subject != NULL) == profiled && !function->is_shared &&
			    (!code_is_main(function) ||
			     (subject && subject_record_for(subject, function))) &&
			    !symbol_split(function->name).path.len &&
			    !symbol_is_rust(function->name))
				is_unprofiled_unit[function->unit] = !profiled;
		}
	}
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
		uint64_t key = str_hash(origin.len ? origin : code_unit_of(code, function)->path);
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
		if (!findings_subject_of(findings, function) &&
		    !is_unprofiled_unit[function->unit] && !function->is_placeholder &&
		    code_is_first_of_name(code, function) &&
		    !add_entry(out, (struct entry){ .function = function }, function->name, round))
			return false;
	mem_sort(out->items, out->len, sizeof(*out->items), compare_entries);
	return true;
}

// The path of a Rust function names its codegen unit, and only the crate's name at its start lasts.
static size_t measure_paths(struct symbol_parts old, struct symbol_parts new)
{
	struct str old_crate, new_crate, rest;

	if (!symbol_is_rust(new.symbol))
		return old.path.len || new.path.len ? source_paths_shared_tail(old.path, new.path)
		                                    : 1;
	str_split(old.path, '.', &old_crate, &rest);
	str_split(new.path, '.', &new_crate, &rest);
	return !old_crate.len || !new_crate.len || str_equal(old_crate, new_crate) ? 2 : 1;
}

// Scores a name in the profile (`old`) against one in the code (`new`). The shared path components
// count first, then the control flow hash, and then what other functions show about the files.
// Returns 0 if the two cannot be the same function.
static size_t measure_fit(const struct file_moves *moves, const struct entry *old,
                          const struct entry *new, enum round round)
{
	struct str origin = symbol_origin(new->parts);
	bool is_rust = symbol_is_rust(new->parts.symbol);
	// rustc divides a crate into codegen units anew in each build, so those do not move whole.
	enum file_verdict verdict =
		is_rust ? FILES_UNKNOWN
			: file_moves_judge(moves, symbol_origin(old->parts), origin);

	// If the old function's file is still in the build, or is known to be another one now, a
	// static function of the same name in this file is a different function.
	if (verdict == FILES_DIFFER ||
	    (old->neighbour && old->neighbour->unit != new->function->unit && origin.len &&
	     !str_equal(origin, symbol_origin(old->parts)) && !is_rust))
		return 0;
	if (round == C_NAMES && str_starts_with(old->parts.symbol, "_Z") &&
	    str_starts_with(new->parts.symbol, "_Z"))
		return 0;
	size_t tail = old->subject->record_count ? measure_paths(old->parts, new->parts) : 1;
	size_t fit = 2 * tail + (subject_record_for(old->subject, new->function) != NULL);
	return fit ? 2 * fit + (moves->breaks_ties && verdict == FILES_SAME) : 0;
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
	pair_subject(findings, old->subject, new->function,
	             old->rival || new->rival ? PAIRING_AMBIGUOUS : PAIRING_ALIAS);
}

static void pair_group(struct findings *findings, const struct file_moves *moves,
                       struct entry *first, struct entry *end, enum round round)
{
	struct entry *middle = first;

	while (middle != end && middle->subject)
		middle++;
	bool is_crowded = middle - first > MAX_GROUP && end - middle > MAX_GROUP;
	for (struct entry *old = first; old != middle; old++) {
		for (struct entry *new = middle; new != (is_crowded ? middle + 2 : end); new++) {
			size_t fit = is_crowded ? 1 : measure_fit(moves, old, new, round);
			offer(old, new, fit);
			offer(new, old, fit);
		}
	}
	for (struct entry *old = first; old != middle; old++)
		pair_best(findings, old);
}

static size_t group_end(const struct entries *entries, size_t first)
{
	size_t end = first;

	while (end < entries->len && entries->items[end].key == entries->items[first].key)
		end++;
	return end;
}

// The evidence is the static functions that are paired already, and those whose name leaves only
// one candidate. `entries` must be keyed without their files.
static bool find_file_moves(const struct findings *findings, const struct entries *entries,
                            struct file_moves *out)
{
	FOR_EACH(subject, &findings->subjects)
		if (subject_is_paired(subject) &&
		    !file_moves_add(out, symbol_origin(symbol_split(name_str(subject->name))),
		                    symbol_origin(symbol_split(subject->function->name))))
			return false;
	for (size_t first = 0, end; first < entries->len; first = end) {
		const struct entry *group = &entries->items[first];
		end = group_end(entries, first);
		if (end - first == 2 && group[0].subject && !group[1].subject &&
		    !file_moves_add(out, symbol_origin(group[0].parts),
		                    symbol_origin(group[1].parts)))
			return false;
	}
	return file_moves_finish(out);
}

bool pair_aliases(struct findings *findings, bool files_break_ties)
{
	AUTO_FREE bool *is_unprofiled_unit = find_unprofiled_units(findings);
	AUTO_FREE struct entries entries = { 0 };
	AUTO(table_free) struct table origins = { 0 };
	AUTO(file_moves_free) struct file_moves moves = { .breaks_ties = files_break_ties };

	if (!is_unprofiled_unit || !list_origins(findings->code, &origins) ||
	    !list_unpaired(findings, is_unprofiled_unit, &origins, ANY_FILE, &entries) ||
	    (entries.len && !find_file_moves(findings, &entries, &moves)))
		return false;
	for (enum round round = 0; round < ROUND_COUNT; round++) {
		entries.len = 0;
		if (!list_unpaired(findings, is_unprofiled_unit, &origins, round, &entries))
			return false;
		for (size_t first = 0, end; first < entries.len; first = end) {
			end = group_end(&entries, first);
			pair_group(findings, &moves, entries.items + first, entries.items + end,
			           round);
		}
	}
	return true;
}
