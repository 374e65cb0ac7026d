#include "coverage/load/settle.h"

// What the programs have of a function for which one of them has a placeholder.
struct real_code {
	bool exists, is_counted, has_run;
};

struct settling {
	const struct gathering *gathering;
	const struct evaluation *evaluation;
	const struct function_name *names;
	struct coverage *coverage;
	struct losses *losses;
	bool lacked_names;

	struct table placeholder_names; // to the real code of that name, in any file
	struct table real_code;         // by identity()
	struct index_table kept;        // over the candidates, by repeat_key()
	struct arena arena;
};

static void settling_free(struct settling *settling)
{
	table_free(&settling->placeholder_names);
	table_free(&settling->real_code);
	index_table_free(&settling->kept);
	arena_free(&settling->arena);
}

static const struct candidate *candidate_at(const struct settling *settling, size_t index)
{
	return &settling->gathering->candidates.items[index];
}

static const struct original *original_of(const struct settling *settling, size_t index)
{
	return &settling->evaluation->originals.items[settling->evaluation->original_of[index]];
}

static struct function_name name_at(const struct settling *settling, size_t index)
{
	return settling->names ? settling->names[index]
	                       : (struct function_name){ str_from(""),
		                                         candidate_at(settling, index)->name_hash };
}

static bool stands_in(const struct original *original)
{
	return original->verdict == VERDICT_SUPERSEDED ||
	       (original->verdict == VERDICT_COUNTED && original->is_placeholder);
}

// A static function's name has only the last part of its unit's path, as in "main.c:helper", so it
// takes the file as well to tell it from its namesakes.
static uint64_t identity(const struct settling *settling, size_t index)
{
	const struct function_name name = name_at(settling, index);
	const uint64_t name_hash = candidate_at(settling, index)->name_hash;

	if (settling->names && name.hash == name_hash &&
	    !memchr(name.text.data, ':', name.text.len) &&
	    !memchr(name.text.data, ';', name.text.len))
		return name_hash;
	return name_hash ^ original_of(settling, index)->function.file->path_key;
}

// Returns what `table` has under the key, which starts as zeros. NULL when memory runs out.
static struct real_code *find_or_add(struct settling *settling, struct table *table, uint64_t key)
{
	struct real_code *code = table_get(table, key);

	if (!code && (!(code = arena_zeroed(&settling->arena, 1, sizeof(*code))) ||
	              !table_add(table, key, code)))
		return NULL;
	return code;
}

static bool find_real_code(struct settling *settling)
{
	const size_t count = settling->gathering->candidates.len;

	for (size_t i = 0; i < count; i++)
		if (stands_in(original_of(settling, i)) &&
		    !find_or_add(settling, &settling->placeholder_names,
		                 candidate_at(settling, i)->name_hash))
			return false;
	for (size_t i = 0; i < count; i++) {
		struct real_code *of_name = table_get(&settling->placeholder_names,
		                                      candidate_at(settling, i)->name_hash);
		const struct original *original = original_of(settling, i);
		if (!of_name || stands_in(original) || original->verdict == VERDICT_NO_REGIONS)
			continue;
		struct real_code *code =
			find_or_add(settling, &settling->real_code, identity(settling, i));
		if (!code)
			return false;
		of_name->exists = code->exists = true;
		code->is_counted |= original->verdict == VERDICT_COUNTED;
		code->has_run |= original->verdict == VERDICT_COUNTED && original->has_run;
		of_name->is_counted |= code->is_counted;
		of_name->has_run |= code->has_run;
	}
	return true;
}

static struct covered_function function_of(const struct settling *settling, size_t index)
{
	struct covered_function function = original_of(settling, index)->function;

	function.shown_name = function.name = name_at(settling, index).text;
	function.twin_group = settling->evaluation->original_of[index];
	return function;
}

static bool note_loss(const struct settling *settling, size_t index, enum loss_kind kind)
{
	struct covered_function function = function_of(settling, index);
	const struct loss loss = { kind, function.name, function.file, function.start.line,
		                   candidate_at(settling, index)->origin->object };

	function.is_mismatched = kind == LOSS_MISMATCHED;
	return VECTOR_PUSH(settling->losses, loss) &&
	       ((kind != LOSS_MISMATCHED && kind != LOSS_RAN_ELSEWHERE) ||
	        VECTOR_PUSH(&settling->coverage->left_out, function));
}

// As in llvm-cov, variants of a function, such as a macro's definition can make, have one key.
// Merged instantiations include them all.
static uint64_t repeat_key(const void *address, size_t index)
{
	const struct settling *settling = address;
	const struct candidate *candidate = candidate_at(settling, index);

	return name_at(settling, index).hash ^ candidate->shape->files_key ^
	       (settling->coverage->merges_instantiations ? mix_u64(candidate->hash) : 0);
}

static void note_build_time(const struct covered_function *function, struct timespec built)
{
	for (uint32_t part = 0; built.tv_sec && part < function->part_count; part++) {
		struct timespec *oldest = &function->parts[part].file->built;
		if (!oldest->tv_sec || time_is_before(built, *oldest))
			*oldest = built;
	}
}

static bool keep_if_first(struct settling *settling, size_t index)
{
	const struct original *original = original_of(settling, index);
	const uint64_t key = repeat_key(settling, index);
	struct index_search search = index_table_search(&settling->kept, key);

	for (size_t earlier; index_table_next(&settling->kept, &search, &earlier);)
		if (repeat_key(settling, earlier) == key)
			return !original->has_run ||
			       candidate_at(settling, earlier)->hash ==
			               candidate_at(settling, index)->hash ||
			       note_loss(settling, index, LOSS_VARIANT);
	index_table_put(&settling->kept, search, index);
	note_build_time(&original->function, candidate_at(settling, index)->origin->built);
	return VECTOR_PUSH(&settling->coverage->functions, function_of(settling, index)) &&
	       (!original->has_negative || note_loss(settling, index, LOSS_NEGATIVE_COUNT)) &&
	       (!original->lacks_decisions || note_loss(settling, index, LOSS_DECISIONS));
}

// One that the profile does not rule out would hide the real function, by coming first. As in
// llvm-cov it may, as long as that has no counts to hide.
static bool settle_placeholder(struct settling *settling, size_t index)
{
	const struct real_code *of_name =
		table_get(&settling->placeholder_names, candidate_at(settling, index)->name_hash);
	const struct real_code *code =
		of_name->exists ? table_get(&settling->real_code, identity(settling, index)) : NULL;

	// Only the name tells whether a real function in another file is the same one.
	settling->lacked_names |= of_name->exists && (!code || code->has_run != of_name->has_run ||
	                                              code->is_counted != of_name->is_counted);
	if (original_of(settling, index)->verdict == VERDICT_COUNTED)
		return (code && (code->has_run || (code->is_counted &&
		                                   settling->coverage->merges_instantiations))) ||
		       keep_if_first(settling, index);
	return code ||
	       note_loss(settling, index, of_name->exists ? LOSS_MISMATCHED : LOSS_RAN_ELSEWHERE);
}

static bool settle_candidate(struct settling *settling, size_t index)
{
	const struct original *original = original_of(settling, index);

	if (stands_in(original))
		return settle_placeholder(settling, index);
	if (original->verdict == VERDICT_COUNTED)
		return keep_if_first(settling, index);
	return note_loss(settling, index,
	                 original->verdict == VERDICT_MISMATCHED ? LOSS_MISMATCHED
	                                                         : LOSS_NO_REGIONS);
}

// Clang starts a static function's name with the last part of a path, which goes only if that
// is the whole path. So two names can become one only in a file that has no folder.
static bool may_lose_prefix(const struct settling *settling)
{
	FOR_EACH(file, &settling->gathering->files.files)
		if (!strchr((*file)->mapped_path, '/'))
			return true;
	return false;
}

struct pgokit_error *settle_functions(const struct gathering *gathering,
                                      const struct evaluation *evaluation,
                                      const struct function_name *names, struct coverage *coverage,
                                      struct losses *losses, bool *lacked_names)
{
	AUTO(settling_free) struct settling settling = { .gathering = gathering,
		                                         .evaluation = evaluation,
		                                         .names = names,
		                                         .coverage = coverage,
		                                         .losses = losses };
	const size_t count = gathering->candidates.len;

	coverage->functions.len = coverage->left_out.len = losses->len = 0;
	coverage->twin_group_count = evaluation->originals.len;
	if (!find_real_code(&settling) || !VECTOR_RESERVE(&coverage->functions, count) ||
	    !index_table_reserve(&settling.kept, count, &settling, 0, repeat_key))
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		if (!settle_candidate(&settling, i))
			return error_no_memory();
	*lacked_names = !names && (settling.lacked_names || may_lose_prefix(&settling));
	return NULL;
}
