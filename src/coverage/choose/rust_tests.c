#include "coverage/choose/rust_tests.h"

#include "base/search.h"
#include "coverage/choose/rust_tokens.h"

enum {
	MAX_CONDITION_DEPTH = 64
};

// A module whose text is in another file: `mod NAME;`.
struct declaration {
	const char *name;
	bool is_test;
};

struct declarations {
	struct declaration *items;
	size_t len, capacity;
};

struct scanner {
	const struct source *source;
	struct str rest, token;
	struct line_spans *lines;          // may be NULL
	struct declarations *declarations; // may be NULL
	struct arena *arena;
	bool has_failed;
};

static void advance(struct scanner *scanner)
{
	scanner->token = rust_next_token(&scanner->rest);
}

static bool is_at(const struct scanner *scanner, const char *token)
{
	return str_equal(scanner->token, str_from(token));
}

static bool accept(struct scanner *scanner, const char *token)
{
	const bool is_there = is_at(scanner, token);

	if (is_there)
		advance(scanner);
	return is_there;
}

// Moves to the bracket that closes the group that the scanner is in.
static void skip_to_close(struct scanner *scanner, const char *open, const char *close)
{
	for (size_t depth = 0; scanner->token.len && (depth || !is_at(scanner, close));
	     advance(scanner))
		depth = depth + is_at(scanner, open) - is_at(scanner, close);
}

// Reads one condition of a cfg(), and returns whether it holds only in tests. So does all(test,
// unix), but not any(test, unix).
static bool read_condition(struct scanner *scanner, unsigned depth)
{
	const bool is_test = is_at(scanner, "test"), is_all = is_at(scanner, "all"),
		   is_any = is_at(scanner, "any");
	size_t count = 0, tests = 0;

	advance(scanner);
	if (accept(scanner, "=")) {
		advance(scanner);
		return false;
	}
	if (!accept(scanner, "("))
		return is_test;
	for (; depth < MAX_CONDITION_DEPTH && scanner->token.len && !is_at(scanner, ")"); count++) {
		tests += read_condition(scanner, depth + 1);
		accept(scanner, ",");
	}
	skip_to_close(scanner, "(", ")");
	advance(scanner);
	return tests && (is_all || (is_any && tests == count));
}

// Reads an attribute from after its "[", and returns whether it keeps its item to tests.
static bool read_attribute(struct scanner *scanner)
{
	const bool is_test =
		accept(scanner, "cfg") && accept(scanner, "(") && read_condition(scanner, 0);

	skip_to_close(scanner, "[", "]");
	advance(scanner);
	return is_test;
}

static uint32_t line_of(const struct scanner *scanner, const char *byte)
{
	const struct source *source = scanner->source;
	const size_t offset = (size_t)(byte - source->text.data);

	return (uint32_t)LOWER_BOUND(source->line_starts.items, source_line_count(source),
	                             *item <= offset);
}

// Excludes from `start` to the end of the braces that the scanner is in, or of the file.
static void exclude_rest_of_module(struct scanner *scanner, const char *start)
{
	skip_to_close(scanner, "{", "}");
	const struct line_span span = { line_of(scanner, start),
		                        line_of(scanner, scanner->token.data) };
	scanner->has_failed |= scanner->lines && !VECTOR_PUSH(scanner->lines, span);
}

// Reads from after the word "mod".
static void read_module(struct scanner *scanner, const char *start, bool is_test)
{
	const struct str name = scanner->token;

	advance(scanner);
	if (is_test && accept(scanner, "{")) {
		exclude_rest_of_module(scanner, start);
	} else if (scanner->declarations && is_at(scanner, ";")) {
		const struct declaration declaration = { arena_text(scanner->arena, name),
			                                 is_test };
		scanner->has_failed |=
			!declaration.name || !VECTOR_PUSH(scanner->declarations, declaration);
	}
}

static void read_item(struct scanner *scanner)
{
	const char *start = scanner->token.data;
	bool is_test = false;

	while (accept(scanner, "#")) {
		const bool is_inner = accept(scanner, "!");
		const bool keeps_to_tests = accept(scanner, "[") && read_attribute(scanner);
		if (is_inner && keeps_to_tests && scanner->lines) {
			exclude_rest_of_module(scanner, start);
			return;
		}
		is_test |= keeps_to_tests;
	}
	if (accept(scanner, "pub") && accept(scanner, "(")) {
		skip_to_close(scanner, "(", ")");
		advance(scanner);
	}
	if (accept(scanner, "mod"))
		read_module(scanner, start, is_test);
	else if (scanner->token.data == start)
		advance(scanner);
}

static bool scan(struct scanner *scanner)
{
	scanner->rest = scanner->source->text;
	for (advance(scanner); scanner->token.len;)
		read_item(scanner);
	return !scanner->has_failed;
}

// A file that is missing declares nothing.
static struct pgokit_error *read_declarations(struct rust_modules *modules, const char *path,
                                              const struct declarations **out)
{
	const uint64_t key = str_hash(str_from(path));
	AUTO(source_free) struct source source = { 0 };
	AUTO_FREE struct declarations found = { 0 };

	if ((*out = table_get(&modules->by_path, key)))
		return NULL;
	struct pgokit_error *err = source_read_path(&source, path);
	if (err && (err->code == ERROR_NO_MEMORY || errno_is_shortage(err->errnum)))
		return err;
	error_free(err);
	if (source.is_read &&
	    !scan(&(struct scanner){
		    .source = &source, .declarations = &found, .arena = &modules->arena }))
		return error_no_memory();
	const struct declarations kept = { .items = arena_copy(&modules->arena, found.items,
		                                               found.len, sizeof(*found.items)),
		                           .len = found.len };
	*out = arena_copy(&modules->arena, &kept, 1, sizeof(kept));
	return kept.items && *out && table_add(&modules->by_path, key, *out) ? NULL
	                                                                     : error_no_memory();
}

// The module in FOLDER/NAME.rs or FOLDER/NAME/mod.rs is declared in one of the files below.
// `module` is FOLDER/NAME. It is a test module if each declaration of it, or its parent, is one.
static struct pgokit_error *is_declared_for_tests(struct rust_modules *modules, struct str module,
                                                  bool *out)
{
	static const char *const parents[] = { "/mod.rs", ".rs", "/lib.rs", "/main.rs" };
	AUTO(buffer_free) struct buffer path = { 0 };
	const struct declarations *declarations;
	size_t count = 0, tests = 0;
	struct pgokit_error *err;
	struct str folder, name;

	*out = false;
	if (!str_split_last(module, '/', &folder, &name))
		return NULL;
	for (size_t i = 0; i < ARRAY_LEN(parents); i++) {
		path.len = 0;
		buffer_printf(&path, "%.*s%s%c", STR_ARGS(folder), parents[i], '\0');
		if ((err = buffer_error(&path)) ||
		    (err = read_declarations(modules, path.data, &declarations)))
			return err;
		FOR_EACH(declaration, declarations) {
			const bool is_ours = str_equal(str_from(declaration->name), name);
			count += is_ours;
			tests += is_ours && declaration->is_test;
		}
	}
	*out = count && tests == count;
	return *out || !count ? NULL : is_declared_for_tests(modules, folder, out);
}

struct pgokit_error *find_test_modules(struct rust_modules *modules, const struct source *source,
                                       const char *path, struct line_spans *out)
{
	const char *suffix = text_ends_with(path, "/mod.rs") ? "/mod.rs" : ".rs";
	struct pgokit_error *err;
	bool is_test;

	if (!source->is_read || !text_ends_with(path, ".rs"))
		return NULL;
	if ((err = is_declared_for_tests(
		     modules, (struct str){ path, strlen(path) - strlen(suffix) }, &is_test)))
		return err;
	if (is_test)
		return VECTOR_PUSH(out, (struct line_span){ 1, MAPPING_MAX_LINE })
		               ? NULL
		               : error_no_memory();
	return scan(&(struct scanner){ .source = source, .lines = out }) ? NULL : error_no_memory();
}

void rust_modules_free(struct rust_modules *modules)
{
	table_free(&modules->by_path);
	arena_free(&modules->arena);
}
