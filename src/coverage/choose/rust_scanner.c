#include "coverage/choose/rust_scanner.h"

#include <limits.h>

#include "base/search.h"
#include "coverage/choose/rust_tokens.h"

enum {
	MAX_CONDITION_DEPTH = 64
};

// What lies between a pair of braces.
struct block {
	size_t folder_len;      // of the scanner, before the block
	const char *test_start; // of the attributes that keep it to tests, or NULL
};

struct scanner {
	const struct source *source;
	struct str rest, token;
	VECTOR(struct block) blocks; // The first is the whole file.
	size_t test_blocks;
	struct buffer folder; // the names of the open modules, each with a slash
	struct rust_outline *out;
	struct arena *arena;
	bool has_failed;
};

struct attributes {
	const char *start;
	struct str path;
	bool is_test;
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

// Reads from after the "[".
static void read_attribute(struct scanner *scanner, struct attributes *out)
{
	struct str before, quoted, after;

	if (accept(scanner, "cfg"))
		out->is_test |= accept(scanner, "(") && read_condition(scanner, 0);
	else if (accept(scanner, "path") && accept(scanner, "=") &&
	         str_split(scanner->token, '"', &before, &quoted))
		str_split_last(quoted, '"', &out->path, &after);
	skip_to_close(scanner, "[", "]");
	advance(scanner);
}

static uint32_t line_of(const struct scanner *scanner, const char *byte)
{
	const struct source *source = scanner->source;
	const size_t offset = (size_t)(byte - source->text.data);

	return (uint32_t)LOWER_BOUND(source->line_starts.items, source_line_count(source),
	                             *item <= offset);
}

static void keep_block_to_tests(struct scanner *scanner, const char *start)
{
	struct block *block = &scanner->blocks.items[scanner->blocks.len - 1];

	if (block->test_start)
		return;
	block->test_start = start;
	scanner->test_blocks++;
}

static void open_block(struct scanner *scanner)
{
	scanner->has_failed |=
		!VECTOR_PUSH(&scanner->blocks, (struct block){ .folder_len = scanner->folder.len });
}

static void close_block(struct scanner *scanner, uint32_t last_line)
{
	const struct block block = scanner->blocks.items[--scanner->blocks.len];

	scanner->folder.len = block.folder_len;
	if (!block.test_start)
		return;
	scanner->test_blocks--;
	scanner->has_failed |=
		!VECTOR_PUSH(&scanner->out->test_lines,
	                     (struct line_span){ line_of(scanner, block.test_start), last_line });
}

static void declare_module(struct scanner *scanner, struct str name,
                           const struct attributes *attributes)
{
	const struct module_declaration declaration = {
		.folder = arena_text(scanner->arena, buffer_contents(&scanner->folder)),
		.name = arena_text(scanner->arena, name),
		.is_path = attributes->path.len,
		.is_test = attributes->is_test || scanner->test_blocks,
	};

	scanner->has_failed |= !declaration.folder || !declaration.name ||
	                       !VECTOR_PUSH(&scanner->out->declarations, declaration);
}

// Reads from after the word "mod".
static void read_module(struct scanner *scanner, const struct attributes *attributes)
{
	struct str name = scanner->token;

	// In a macro, that word may stand anywhere, even before a brace.
	if (is_at(scanner, "{") || is_at(scanner, "}"))
		return;
	if (attributes->path.len)
		name = attributes->path;
	else if (str_starts_with(name, "r#"))
		name = str_skip(name, 2);
	advance(scanner);
	if (accept(scanner, "{")) {
		open_block(scanner);
		buffer_str(&scanner->folder, name);
		buffer_char(&scanner->folder, '/');
		if (attributes->is_test)
			keep_block_to_tests(scanner, attributes->start);
	} else if (is_at(scanner, ";") && scanner->folder.len < PATH_MAX) {
		declare_module(scanner, name, attributes);
	}
}

// Reads the start of an item, or else one token.
static void read_item(struct scanner *scanner)
{
	struct attributes outer = { .start = scanner->token.data };
	const char *first_token = scanner->token.data;

	while (accept(scanner, "#")) {
		struct attributes inner = { 0 };
		const bool is_inner = accept(scanner, "!");
		if (accept(scanner, "["))
			read_attribute(scanner, is_inner ? &inner : &outer);
		if (inner.is_test)
			keep_block_to_tests(scanner, first_token);
		if (is_inner)
			outer.start = scanner->token.data;
	}
	if (accept(scanner, "pub") && accept(scanner, "(")) {
		skip_to_close(scanner, "(", ")");
		advance(scanner);
	}
	if (accept(scanner, "mod")) {
		read_module(scanner, &outer);
	} else if (scanner->token.data == first_token) {
		if (is_at(scanner, "{"))
			open_block(scanner);
		else if (is_at(scanner, "}") && scanner->blocks.len > 1)
			close_block(scanner, line_of(scanner, first_token));
		advance(scanner);
	}
}

static void scanner_free(struct scanner *scanner)
{
	free(scanner->blocks.items);
	buffer_free(&scanner->folder);
}

bool rust_scan(const struct source *source, struct arena *arena, struct rust_outline *out)
{
	AUTO(scanner_free) struct scanner scanner = {
		.source = source, .rest = source->text, .out = out, .arena = arena
	};

	open_block(&scanner);
	for (advance(&scanner); scanner.token.len && !scanner.has_failed;)
		read_item(&scanner);
	if (scanner.has_failed || scanner.folder.failed)
		return false;
	scanner.blocks.len = 1;
	close_block(&scanner, MAPPING_MAX_LINE);
	return !scanner.has_failed;
}

void rust_outline_free(struct rust_outline *outline)
{
	free(outline->test_lines.items);
	free(outline->declarations.items);
}
