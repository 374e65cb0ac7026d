// A file that only declares modules has no code, and so is in no coverage. The declarations are
// therefore followed down from the covered files, and from the likely roots in the folders above.

#include "coverage/choose/rust_tests.h"

#include <unistd.h>

#include "base/io/path.h"
#include "coverage/choose/rust_scanner.h"

struct module_file {
	const char *path;
	struct rust_outline outline;
	bool is_declared;
	bool is_in_tests, is_in_product; // Two declarations may make it both.
};

struct module_link {
	const struct module_file *parent;
	struct module_file *child;
	bool is_test;
};

struct module_tree {
	VECTOR(struct module_file *) files;
	VECTOR(struct module_link) links;
	struct table by_path;
	struct arena arena;
};

// The modules that these files declare lie beside them, and not in a folder of the file's name.
static const char *const folder_owners[] = { "lib.rs", "main.rs", "mod.rs" };

static void module_tree_free(struct module_tree *tree)
{
	FOR_EACH(file, &tree->files)
		rust_outline_free(&(*file)->outline);
	free((void *)tree->files.items);
	free(tree->links.items);
	table_free(&tree->by_path);
	arena_free(&tree->arena);
}

// Adds the file if it is new. NULL when memory runs out, as it has if `path` is NULL.
static struct module_file *file_at(struct module_tree *tree, const char *path)
{
	AUTO_FREE char *clean = path ? strdup(path) : NULL;

	if (!clean)
		return NULL;
	path_remove_dots(clean);
	const uint64_t key = str_hash(str_from(clean));
	struct module_file *file = table_get(&tree->by_path, key);
	if (file)
		return file;
	file = arena_zeroed(&tree->arena, 1, sizeof(*file));
	return file && (file->path = arena_text(&tree->arena, str_from(clean))) &&
	                       table_add(&tree->by_path, key, file) &&
	                       VECTOR_PUSH(&tree->files, file)
	               ? file
	               : NULL;
}

static bool add_with_roots(struct module_tree *tree, const char *path)
{
	for (size_t len = strlen(path) + 1; len--;) {
		if (len ? path[len - 1] != '/' : path[0] == '/')
			continue;
		for (size_t i = 0; i < ARRAY_LEN(folder_owners); i++) {
			AUTO_FREE char *root =
				path_join((struct str){ path, len }, folder_owners[i]);
			if (!file_at(tree, root))
				return false;
		}
	}
	return file_at(tree, path);
}

static bool owns_its_folder(const char *path)
{
	for (size_t i = 0; i < ARRAY_LEN(folder_owners); i++)
		if (strcmp(path_name(path), folder_owners[i]) == 0)
			return true;
	return false;
}

// Links a declaration to the first of its possible files that exists. A file of any name may be the
// root of a crate, so the last try is always beside it.
static bool follow(struct module_tree *tree, const struct module_file *parent,
                   const struct module_declaration *declaration)
{
	const bool is_beside =
		owns_its_folder(parent->path) || (declaration->is_path && !*declaration->folder);
	AUTO(buffer_free) struct buffer path = { 0 };
	struct str stem, extension;

	if (!str_split_last(str_from(path_name(parent->path)), '.', &stem, &extension))
		stem = str_from(path_name(parent->path));
	for (unsigned attempt = is_beside ? 2 : 0; attempt < 4; attempt++) {
		path.len = 0;
		if (declaration->name[0] != '/')
			buffer_printf(&path, "%.*s%.*s%s%s", STR_ARGS(path_folder(parent->path)),
			              attempt < 2 ? (int)stem.len : 0, stem.data,
			              attempt < 2 ? "/" : "", declaration->folder);
		buffer_printf(&path, "%s%s%c", declaration->name,
		              declaration->is_path ? ""
		              : attempt % 2        ? "/mod.rs"
		                                   : ".rs",
		              '\0');
		if (path.failed)
			return false;
		if (access(path.data, F_OK) != 0)
			continue;
		const struct module_link link = { parent, file_at(tree, path.data),
			                          declaration->is_test };
		return link.child && VECTOR_PUSH(&tree->links, link);
	}
	return true;
}

static struct pgokit_error *read_files(struct module_tree *tree)
{
	AUTO(source_free) struct source source = { 0 };

	// The list grows on the way.
	for (size_t i = 0; i < tree->files.len; i++) {
		struct module_file *file = tree->files.items[i];
		struct pgokit_error *err = source_read_path(&source, file->path);
		if (error_is_shortage(err))
			return err;
		error_free(err);
		if (source.is_read && !rust_scan(&source, &tree->arena, &file->outline))
			return error_no_memory();
		FOR_EACH(declaration, &file->outline.declarations)
			if (!follow(tree, file, declaration))
				return error_no_memory();
	}
	return NULL;
}

static bool raise_flag(bool *flag, bool value)
{
	const bool changes = value && !*flag;

	*flag |= value;
	return changes;
}

static void find_uses(struct module_tree *tree)
{
	FOR_EACH(link, &tree->links)
		link->child->is_declared = true;
	FOR_EACH(file, &tree->files)
		(*file)->is_in_product = !(*file)->is_declared;
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		FOR_EACH(link, &tree->links) {
			has_changed |= raise_flag(&link->child->is_in_tests,
			                          link->is_test || link->parent->is_in_tests);
			has_changed |= raise_flag(&link->child->is_in_product,
			                          !link->is_test && link->parent->is_in_product);
		}
	}
}

static bool copy_test_lines(const struct module_file *module, struct line_spans *out)
{
	if (!module)
		return false;
	if (module->is_in_tests && !module->is_in_product)
		return VECTOR_PUSH(out, (struct line_span){ 1, MAPPING_MAX_LINE });
	FOR_EACH(span, &module->outline.test_lines)
		if (!VECTOR_PUSH(out, *span))
			return false;
	return true;
}

struct pgokit_error *exclude_test_modules(const struct source_files *files)
{
	AUTO(module_tree_free) struct module_tree tree = { 0 };
	struct pgokit_error *err;

	FOR_EACH(file, files)
		if (!add_with_roots(&tree, (*file)->local_path))
			return error_no_memory();
	if ((err = read_files(&tree)))
		return err;
	find_uses(&tree);
	FOR_EACH(file, files)
		if (!copy_test_lines(file_at(&tree, (*file)->local_path), &(*file)->excluded_lines))
			return error_no_memory();
	return NULL;
}
