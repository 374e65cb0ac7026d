#include "apply/counters/match.h"

#include "apply/counters/irreducible.h"
#include "apply/counters/source_paths.h"
#include "base/numbers.h"
#include "base/search.h"
#include "ir/profile/value_records.h"
#include "ir/profile/weights.h"
#include "ir/values.h"

// The records of one name: one for each control flow hash.
struct record_group {
	const struct instr_record *items;
	size_t len;
};

// A source file in the profile whose base name is the same as that of the module's source.
struct candidate_file {
	struct str path;
	size_t shared_tail; // how many trailing path components it shares with the module's source
	// How many of the module's static functions it has by name, and how many of those also have
	// the same hash.
	size_t same_names, same_hashes;
};

// A static function in one of the candidate files.
struct candidate {
	struct str symbol;
	size_t file;
	struct record_group records;
};

struct matcher {
	const struct instr_profile *profile;
	struct str source;
	struct record_group *groups; // for each function of the module
	VECTOR(struct candidate_file) files;
	VECTOR(struct candidate) candidates;
	struct table files_by_path, candidates_by_symbol;
};

static void matcher_free(struct matcher *matcher)
{
	free(matcher->groups);
	free(matcher->files.items);
	free(matcher->candidates.items);
	table_free(&matcher->files_by_path);
	table_free(&matcher->candidates_by_symbol);
}

struct pgokit_error *counter_check_profile(const struct instr_profile *profile)
{
	if (!(profile->origin.flags & INSTR_IR))
		return error_new(
			ERROR_UNSUPPORTED,
			"this is a front-end profile, whose counters follow the source rather "
			"than the IR: give it to clang with -fprofile-instr-use, or profile a "
			"build made with -fprofile-generate");
	if (profile->origin.flags & (INSTR_BYTE_COVERAGE | INSTR_ENTRY_ONLY))
		return error_new(
			ERROR_UNSUPPORTED,
			"this is a coverage profile, which says what ran but not how often: "
			"profile a build made with plain -fprofile-generate");
	return NULL;
}

static struct pgokit_error *check_module(const struct ir_module *ir)
{
	// Existing branch weights change where LLVM places counters, but do not change the hash.
	// The counts would silently land on the wrong edges.
	if (ir_has_summary(ir))
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: a profile has been applied to this IR already; start from IR "
		                 "without one, and give all the profiles at once",
		                 ir->path);
	if (ir_is_instrumented(ir))
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: this IR is instrumented; compile it without -fprofile-generate "
			"and -fprofile-instr-generate",
			ir->path);
	return NULL;
}

static struct record_group group_at(const struct instr_profile *profile, size_t first)
{
	return (struct record_group){ &profile->records.items[first],
		                      instr_profile_name_end(profile, first) - first };
}

static struct record_group find_group(const struct instr_profile *profile, struct str name)
{
	size_t first = LOWER_BOUND(profile->records.items, profile->records.len,
	                           str_compare(name_str(item->name), name) < 0);

	if (first == profile->records.len ||
	    !str_equal(name_str(profile->records.items[first].name), name))
		return (struct record_group){ 0 };
	return group_at(profile, first);
}

static const struct instr_record *record_with_hash(struct record_group group, uint64_t hash)
{
	FOR_EACH(record, &group)
		if (record->hash == hash)
			return record;
	return NULL;
}

// Returns the record with the largest sum of counts, or NULL. Context-sensitive records are
// skipped, because they describe the function after inlining.
static const struct instr_record *busiest_record(struct record_group group)
{
	const struct instr_record *busiest = NULL;

	FOR_EACH(record, &group)
		if (!(record->hash & INSTR_HASH_CONTEXT_SENSITIVE) &&
		    (!busiest || instr_record_sum(record) > instr_record_sum(busiest)))
			busiest = record;
	return busiest;
}

static bool find_or_add_file(struct matcher *matcher, struct candidate_file file, size_t *index)
{
	uint64_t key = str_hash(file.path);
	struct table_search search = table_search(key);

	while (table_next_index(&matcher->files_by_path, &search, index))
		if (str_equal(matcher->files.items[*index].path, file.path))
			return true;
	*index = matcher->files.len;
	return table_add_index(&matcher->files_by_path, key, *index) &&
	       VECTOR_PUSH(&matcher->files, file);
}

// Indexes the profile's static functions whose file has the same base name as the module's source.
// If the profile has the module's exact path, the index is left empty, because the other paths must
// then be other files.
static bool collect_candidates(struct matcher *matcher)
{
	const struct instr_profile *profile = matcher->profile;
	bool has_own_path = false;

	for (size_t first = 0; first < profile->records.len;) {
		struct candidate candidate = { .records = group_at(profile, first) };
		struct static_name name;
		first += candidate.records.len;
		if (!static_name_parse(name_str(candidate.records.items->name), &name))
			continue;
		struct candidate_file file = { .path = name.path,
			                       .shared_tail = source_paths_shared_tail(
						       name.path, matcher->source) };
		if (!file.shared_tail)
			continue;
		has_own_path |= str_equal(name.path, matcher->source);
		candidate.symbol = name.symbol;
		if (!find_or_add_file(matcher, file, &candidate.file) ||
		    !table_add_index(&matcher->candidates_by_symbol, str_hash(name.symbol),
		                     matcher->candidates.len) ||
		    !VECTOR_PUSH(&matcher->candidates, candidate))
			return false;
	}
	if (has_own_path)
		table_clear(&matcher->candidates_by_symbol);
	return true;
}

struct candidate_search {
	struct str symbol;
	struct table_search position;
};

static struct candidate_search search_candidates(LLVMValueRef function)
{
	struct str symbol =
		ir_is_local(function) ? static_name_symbol(ir_name(function)) : str_from("");

	return (struct candidate_search){ symbol, table_search(str_hash(symbol)) };
}

static const struct candidate *next_candidate(const struct matcher *matcher,
                                              struct candidate_search *search)
{
	size_t index;

	while (search->symbol.len &&
	       table_next_index(&matcher->candidates_by_symbol, &search->position, &index))
		if (str_equal(matcher->candidates.items[index].symbol, search->symbol))
			return &matcher->candidates.items[index];
	return NULL;
}

bool counter_spell_name(const struct ir_module *ir, LLVMValueRef function, unsigned attempt,
                        struct buffer *out)
{
	size_t path_len = ir_is_local(function) ? ir_module_source(ir).len : 0;

	if (attempt > (path_len ? 1 : 0))
		return false;
	out->len = 0;
	ir_profile_name(ir, function, out);
	if (attempt && !out->failed)
		out->data[path_len] = ':'; // the separator before LLVM 18
	return !out->failed;
}

static struct record_group find_function(const struct ir_module *ir,
                                         const struct instr_profile *profile, LLVMValueRef function,
                                         struct buffer *name)
{
	struct record_group group = { 0 };

	for (unsigned i = 0; !group.len && counter_spell_name(ir, function, i, name); i++)
		group = find_group(profile, buffer_contents(name));
	return group;
}

static struct pgokit_error *find_by_name(struct matcher *matcher, const struct ir_module *ir,
                                         const struct counter_matches *matches)
{
	AUTO(buffer_free) struct buffer name = { 0 };

	for (size_t i = 0; i < matches->len; i++)
		matcher->groups[i] = find_function(ir, matcher->profile,
		                                   matches->items[i].layout.function, &name);
	return buffer_error(&name);
}

// Whether a program has only this definition of the function.
static bool is_public(LLVMValueRef function)
{
	return !ir_is_local(function) && !ir_is_mergeable(function);
}

// This rules out, from the module's own names alone, the cases in which collect_candidates() or
// was_profiled() would discard every candidate.
struct pgokit_error *counter_source_may_have_moved(const struct ir_module *ir,
                                                   const struct instr_profile *profile, bool *out)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	bool has_static = false, has_public = false, has_profiled_public = false;
	struct static_name parts;

	*out = false;
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));) {
		struct record_group group = find_function(ir, profile, function, &name);
		if (group.len && static_name_parse(name_str(group.items->name), &parts) &&
		    str_equal(parts.path, ir_module_source(ir)))
			return NULL;
		has_static |= ir_is_local(function);
		has_public |= is_public(function);
		has_profiled_public |= is_public(function) && group.len;
	}
	*out = has_static && (has_profiled_public || !has_public);
	return buffer_error(&name);
}

static struct pgokit_error *find_loop_headers(struct counter_match *match, struct ir_cfg *cfg)
{
	struct pgokit_error *err = ir_cfg_build(cfg, match->layout.function);

	if (err)
		return err;
	AUTO_FREE bool *is_header = mem_array(cfg->blocks.len, sizeof(bool));
	if (!is_header)
		return error_no_memory();
	if ((err = irreducible_find_headers(cfg, is_header)))
		return err;
	for (size_t i = 0; i < cfg->blocks.len; i++)
		if (is_header[i] && !VECTOR_PUSH(&match->loop_headers, cfg->blocks.items[i].ref))
			return error_no_memory();
	return NULL;
}

static bool has_vtables(struct record_group group)
{
	FOR_EACH(record, &group)
		if (record->shape.sites[VALUE_VTABLE])
			return true;
	return false;
}

static struct pgokit_error *find_layouts(const struct matcher *matcher, struct ir_module *ir,
                                         struct counter_matches *matches)
{
	AUTO_FREE struct ir_counter_layout **wanted = mem_array(matches->len, sizeof(*wanted));
	AUTO(ir_cfg_free) struct ir_cfg cfg = { 0 };
	uint64_t flags = matcher->profile->origin.flags;
	struct ir_counter_style style = { .entries = flags & INSTR_ENTRY_FIRST,
		                          .loop_entries = flags & INSTR_LOOP_ENTRIES };
	size_t len = 0;

	if (!wanted)
		return error_no_memory();
	FOR_EACH(candidate, &matcher->candidates)
		style.vtables |= has_vtables(candidate->records);
	for (size_t i = 0; i < matches->len; i++) {
		struct candidate_search search =
			search_candidates(matches->items[i].layout.function);
		if (!matcher->groups[i].len && !next_candidate(matcher, &search))
			continue;
		style.vtables |= has_vtables(matcher->groups[i]);
		wanted[len++] = &matches->items[i].layout;
		struct pgokit_error *err = find_loop_headers(&matches->items[i], &cfg);
		if (err)
			return err;
	}
	return ir_find_counters(ir, style, wanted, len);
}

// Whether this module was part of the profiled program. If it was not, its static functions must
// not take the counts of some other "util.c". The evidence is its external functions, since a
// program defines each of them only once. Every program has a main(), so that counts only if its
// hash matches too. A module without such functions is assumed to have been profiled.
static bool was_profiled(const struct matcher *matcher, const struct counter_matches *matches)
{
	bool has_public = false;

	for (size_t i = 0; i < matches->len; i++) {
		const struct ir_counter_layout *layout = &matches->items[i].layout;
		if (!is_public(layout->function))
			continue;
		has_public = true;
		if (str_equal(ir_name(layout->function), str_from("main"))
		            ? record_with_hash(matcher->groups[i], layout->hash) != NULL
		            : matcher->groups[i].len != 0)
			return true;
	}
	return !has_public;
}

static int compare_fit(const struct candidate_file *a, const struct candidate_file *b)
{
	return a->shared_tail != b->shared_tail ? COMPARE(a->shared_tail, b->shared_tail)
	                                        : COMPARE(a->same_hashes, b->same_hashes);
}

// Returns the candidate file that fits best, or NULL. `*rival` is set to another file that fits
// equally well, or to NULL.
static const struct candidate_file *choose_file(struct matcher *matcher,
                                                const struct counter_matches *matches,
                                                const struct candidate_file **rival)
{
	const struct candidate_file *best = NULL;

	FOR_EACH(match, matches) {
		struct candidate_search search = search_candidates(match->layout.function);
		for (const struct candidate *found; (found = next_candidate(matcher, &search));) {
			struct candidate_file *file = &matcher->files.items[found->file];
			file->same_names++;
			file->same_hashes +=
				record_with_hash(found->records, match->layout.hash) != NULL;
		}
	}
	*rival = NULL;
	FOR_EACH(file, &matcher->files) {
		int order = !file->same_names ? -1 : best ? compare_fit(file, best) : 1;
		if (order >= 0)
			*rival = order ? NULL : file;
		if (order > 0)
			best = file;
	}
	return best;
}

static void find_by_other_path(struct matcher *matcher, struct counter_matches *matches)
{
	const struct candidate_file *rival, *best = choose_file(matcher, matches, &rival);

	if (!best || !was_profiled(matcher, matches))
		return;
	matches->other_source = best->path;
	if (rival)
		matches->rival_source = rival->path;
	for (size_t i = 0; i < matches->len; i++) {
		struct counter_match *match = &matches->items[i];
		struct candidate_search search = search_candidates(match->layout.function);
		for (const struct candidate *found; (found = next_candidate(matcher, &search));) {
			if (compare_fit(&matcher->files.items[found->file], best) != 0)
				continue;
			matcher->groups[i] = found->records;
			match->by_other_path = true;
		}
	}
}

static enum counter_outcome classify(struct counter_match *match, struct record_group group,
                                     bool is_ambiguous)
{
	match->record = busiest_record(group);
	if (!match->record)
		return COUNTERS_ABSENT;
	if (match->by_other_path && is_ambiguous)
		return COUNTERS_AMBIGUOUS;
	if (!match->layout.counters.len)
		return COUNTERS_UNCOUNTABLE;
	const struct instr_record *record = record_with_hash(group, match->layout.hash);
	if (!record)
		return COUNTERS_HASH_MISMATCH;
	match->record = record;
	if (record->shape.counters != match->layout.counters.len && !instr_record_is_pseudo(record))
		return COUNTERS_COUNT_MISMATCH;
	return COUNTERS_MATCHED;
}

static bool list_functions(const struct ir_module *ir, struct counter_matches *out)
{
	LLVMValueRef function = NULL;
	size_t len = 0;

	while ((function = ir_next_definition(ir, function)))
		len++;
	if (!(out->items = mem_array(len, sizeof(*out->items))))
		return false;
	while ((function = ir_next_definition(ir, function)))
		out->items[out->len++].layout.function = function;
	return true;
}

struct pgokit_error *counter_match(struct ir_module *ir, const struct instr_profile *profile,
                                   struct counter_matches *out)
{
	AUTO(matcher_free) struct matcher matcher = { .profile = profile,
		                                      .source = ir_module_source(ir) };
	struct pgokit_error *err;
	bool may_have_moved;

	if ((err = counter_check_profile(profile)) || (err = check_module(ir)) ||
	    (err = counter_source_may_have_moved(ir, profile, &may_have_moved)))
		return err;
	if (!list_functions(ir, out) ||
	    !(matcher.groups = mem_array(out->len, sizeof(*matcher.groups))) ||
	    (may_have_moved && !collect_candidates(&matcher)))
		return error_no_memory();
	if ((err = find_by_name(&matcher, ir, out)) || (err = find_layouts(&matcher, ir, out)))
		return err;
	find_by_other_path(&matcher, out);

	for (size_t i = 0; i < out->len; i++) {
		struct counter_match *match = &out->items[i];
		match->outcome = classify(match, matcher.groups[i], out->rival_source.len != 0);
		if (match->outcome != COUNTERS_MATCHED || instr_record_is_pseudo(match->record))
			ir_forget_counters(&match->layout);
	}
	return NULL;
}

void counter_matches_free(struct counter_matches *matches)
{
	FOR_EACH(match, matches) {
		ir_counter_layout_free(&match->layout);
		free(match->loop_headers.items);
	}
	free(matches->items);
	*matches = (struct counter_matches){ 0 };
}
