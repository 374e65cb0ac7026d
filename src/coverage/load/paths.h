// From the file names in coverage mappings to the source files of the model.
#pragma once

#include "coverage/model.h"

// A path that starts with the folder `from` is to start with `to` instead.
struct path_rule {
	const char *from, *to; // Each is empty, or ends with a slash.
};

struct path_rules {
	struct path_rule *items;
	size_t len, capacity;
};

// Parses "FROM,TO". An empty TO makes paths relative, and is allowed only if `may_strip`.
struct pgokit_error *path_rules_add(struct path_rules *rules, const char *text, bool may_strip,
                                    struct arena *arena);

// Applies the first rule that fits, or returns `path`. NULL when memory runs out.
const char *path_rules_apply(const struct path_rules *rules, const char *path, struct arena *arena);

struct path_options {
	const char *compilation_folder; // replaces the one in the mappings; may be NULL
	struct path_rules equivalences; // to where the sources are now
	struct path_rules rewrites;     // to what the output is to call them
	// Files that are rewritten to one path stay apart if this differs for them. May be NULL.
	bool (*is_ignored)(const void *context, const char *path);
	const void *context;
};

// Set the first two members, and zero the rest.
struct file_table {
	const struct path_options *options;
	struct arena *arena; // holds the files
	struct source_files files;
	struct table by_path;
};

// Returns the file for an item of a unit's list. NULL when memory runs out.
struct source_file *file_table_get(struct file_table *table, const struct file_list *list,
                                   size_t index);

void file_table_free(struct file_table *table);
