#include "coverage/load/paths.h"

#include "base/io/path.h"

static char *copy_without_dots(struct str path, struct arena *arena)
{
	char *copy = arena_text(arena, path);

	if (copy)
		path_remove_dots(copy);
	return copy;
}

// So "." becomes the empty prefix, which fits every path.
static const char *folder_prefix(struct str folder, struct arena *arena)
{
	const char *clean = copy_without_dots(folder, arena);

	if (!clean || !*clean || strcmp(clean, "/") == 0)
		return clean;
	return path_join_in(arena, str_from(clean), "");
}

struct pgokit_error *path_rules_add(struct path_rules *rules, const char *text, bool may_strip,
                                    struct arena *arena)
{
	struct str from, to;

	if (!str_split(str_from(text), ',', &from, &to) || !from.len || (!to.len && !may_strip))
		return error_new(ERROR_USAGE, "expected FROM,TO, found '%s'", text);
	const struct path_rule rule = { folder_prefix(from, arena), folder_prefix(to, arena) };
	return rule.from && rule.to && VECTOR_PUSH(rules, rule) ? NULL : error_no_memory();
}

const char *path_rules_apply(const struct path_rules *rules, const char *path, struct arena *arena)
{
	const char *clean = rules->len ? copy_without_dots(str_from(path), arena) : path;

	if (!clean)
		return NULL;
	FOR_EACH(rule, rules)
		if (str_starts_with(str_from(clean), rule->from))
			return path_join_in(arena, str_from(rule->to), clean + strlen(rule->from));
	return path;
}

// As in llvm-cov, only a relative name loses its dots.
static const char *resolve(const struct file_table *table, const struct file_list *list,
                           size_t index)
{
	const char *name = list->items[index].data, *folder = table->options->compilation_folder;

	if (!list->has_directory || !index || name[0] == '/')
		return arena_text(table->arena, list->items[index]);
	AUTO_FREE char *joined =
		path_join(folder && *folder ? str_from(folder) : list->items[0], name);
	return joined ? copy_without_dots(str_from(joined), table->arena) : NULL;
}

struct source_file *file_table_get(struct file_table *table, const struct file_list *list,
                                   size_t index)
{
	const char *mapped = resolve(table, list, index);
	const char *path =
		mapped ? path_rules_apply(&table->options->rewrites, mapped, table->arena) : NULL;
	struct source_file *file;

	if (!path)
		return NULL;
	const struct path_options *options = table->options;
	const bool is_ignored = options->rewrites.len && options->is_ignored &&
	                        options->is_ignored(options->context, mapped);
	struct table_search search = table_search(str_hash(str_from(path)) + is_ignored);
	while ((file = table_next(&table->by_path, &search)))
		if (strcmp(file->path, path) == 0)
			return file;
	const char *clean = copy_without_dots(str_from(path), table->arena);
	if (!clean || !(file = arena_array(table->arena, 1, sizeof(*file))))
		return NULL;
	*file = (struct source_file){
		.path = path,
		.path_key = str_hash(str_from(clean)),
		.mapped_path = mapped,
		.local_path = path_rules_apply(&table->options->equivalences, mapped, table->arena),
	};
	return file->local_path && table_add(&table->by_path, search.key, file) &&
	                       VECTOR_PUSH(&table->files, file)
	               ? file
	               : NULL;
}

void file_table_free(struct file_table *table)
{
	free((void *)table->files.items);
	table_free(&table->by_path);
}
