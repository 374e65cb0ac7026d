// An excerpt is a small extbinary file in memory, made of the chosen parts of a large one. The
// usual reader then reads it, so a function means the same whichever way it was found. The steps
// here only copy numbers and renumber names, but they check each number, because only they know
// where it is in the real file.
#pragma once

#include "sample/lookup/lookup.h"

enum {
	EXCERPT_MARK_COUNT = 1024
};

struct excerpt_name {
	uint64_t index;  // in the file's table
	struct str text; // `data` is NULL if the file has hashes
	uint64_t hash;
};

// Set `lookup` and `choice`, and zero the rest.
struct excerpt {
	const struct sample_lookup *lookup;
	const struct sample_choice *choice;
	bool needs_whole_file; // the tables cannot say which functions are the chosen ones

	// The file's name table. An indexed one starts with an array for each kind of function.
	uint64_t name_count, nested_count, flat_count;
	uint64_t marks[EXCERPT_MARK_COUNT]; // the positions of evenly spaced names
	bool has_unique_suffixes;

	// The excerpt's name table, which starts with the chosen names.
	VECTOR(struct excerpt_name) names;
	size_t chosen_count;
	struct table new_name_indexes;

	uint64_t context_count; // in the file
	struct table new_context_indexes;
	bool has_inlinee_metadata;

	struct buffer summary, contexts, functions, metadata, symbols;
	struct arena arena;
};

// The steps, in order. A file can be written after the first, or after all.
struct pgokit_error *excerpt_copy_summary(struct excerpt *excerpt);
struct pgokit_error *excerpt_choose_names(struct excerpt *excerpt);
struct pgokit_error *excerpt_copy_functions(struct excerpt *excerpt);
struct pgokit_error *excerpt_fetch_names(struct excerpt *excerpt);
struct pgokit_error *excerpt_copy_symbols(struct excerpt *excerpt);

struct pgokit_error *excerpt_write(const struct excerpt *excerpt, struct buffer *out);

// Sets `*out` to the excerpt's index for one of the file's names, which is added if it is new.
// Returns false when memory runs out.
bool excerpt_use_name(struct excerpt *excerpt, uint64_t index, size_t *out);

static inline bool excerpt_is_chosen(const struct excerpt *excerpt, uint64_t name_index)
{
	size_t index;

	return table_get_index(&excerpt->new_name_indexes, name_index, &index) &&
	       index < excerpt->chosen_count;
}

void excerpt_free(struct excerpt *excerpt);
