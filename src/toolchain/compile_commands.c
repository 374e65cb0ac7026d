// Jansson parses one entry at a time, and the list around the entries is read here. That gives each
// error the line of its entry, and keeps only one entry's tree in memory. It also allows a comma
// after the last entry, which is there when people join the fragments that `clang -MJ` writes.
// Those fragments also have YAML's escapes, which are translated first.
#include "toolchain/compile_commands.h"

#include <jansson.h>
#include <sys/stat.h>

#include "base/io/input.h"
#include "base/io/lines.h"
#include "base/io/path.h"
#include "base/memory.h"

struct reader {
	struct lines at; // `number` is the line on which `rest` starts
	struct arena *arena;
};

static void advance(struct reader *reader, size_t size)
{
	for (size_t i = 0; i < size; i++)
		reader->at.number += reader->at.rest.data[i] == '\n';
	reader->at.rest = str_skip(reader->at.rest, size);
}

static void skip_blanks(struct reader *reader)
{
	while (reader->at.rest.len && strchr(" \t\r\n", reader->at.rest.data[0]))
		advance(reader, 1);
}

// Takes `mark` and the blanks after it, if it comes next.
static bool accept(struct reader *reader, const char *mark)
{
	if (!str_starts_with(reader->at.rest, mark))
		return false;
	advance(reader, strlen(mark));
	skip_blanks(reader);
	return true;
}

// NULL if the key is missing or its value is null.
static const json_t *member(const json_t *entry, const char *key)
{
	const json_t *value = json_object_get(entry, key);

	return json_is_null(value) ? NULL : value;
}

static struct pgokit_error *copy_text(struct reader *reader, const json_t *value, const char *key,
                                      const char **out)
{
	if (!value)
		return lines_error(&reader->at, "missing required key '%s'", key);
	if (!json_is_string(value))
		return lines_error(&reader->at, "expected a string in '%s'", key);
	*out = arena_text(reader->arena, str_from(json_string_value(value)));
	return *out ? NULL : error_no_memory();
}

static struct pgokit_error *read_arguments(struct reader *reader, const json_t *arguments,
                                           struct text_list *out)
{
	if (!json_is_array(arguments))
		return lines_error(&reader->at, "expected a list in 'arguments'");
	for (size_t i = 0; i < json_array_size(arguments); i++) {
		const char *word = NULL;
		struct pgokit_error *err =
			copy_text(reader, json_array_get(arguments, i), "arguments", &word);
		if (err)
			return err;
		if (!VECTOR_PUSH(out, word))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *split_command(struct reader *reader, const json_t *command,
                                          struct text_list *out)
{
	bool is_complete;

	if (!json_is_string(command))
		return lines_error(&reader->at, "expected a string in 'command'");
	if (!words_split(str_from(json_string_value(command)), QUOTING_SHELL, reader->arena, out,
	                 &is_complete))
		return error_no_memory();
	return is_complete ? NULL
	                   : lines_error(&reader->at, "a quote in the command is not closed");
}

static struct pgokit_error *convert_entry(struct reader *reader, const json_t *entry,
                                          struct compile_command *out)
{
	const json_t *arguments = member(entry, "arguments"), *command = member(entry, "command");
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err;

	if ((err = copy_text(reader, member(entry, "directory"), "directory", &out->directory)) ||
	    (err = copy_text(reader, member(entry, "file"), "file", &out->file)) ||
	    (arguments && (err = read_arguments(reader, arguments, &words))) ||
	    (command && !words.len && (err = split_command(reader, command, &words))))
		return err;
	if (!words.len)
		return lines_error(&reader->at, "the entry has neither arguments nor a command");
	out->directory = path_resolve_in(reader->arena, path_folder(reader->at.path),
	                                 *out->directory ? out->directory : ".");
	out->source = out->directory
	                      ? path_resolve_in(reader->arena, str_from(out->directory), out->file)
	                      : NULL;
	out->words.items = arena_copy(reader->arena, words.items, words.len, sizeof(*words.items));
	out->words.len = words.len;
	return out->source && out->words.items ? NULL : error_no_memory();
}

static struct pgokit_error *read_entry(struct reader *reader, struct compile_commands *out)
{
	struct compile_command command = { .directory = "", .file = "" };
	struct pgokit_error *err;
	json_error_t outcome;

	if (!str_starts_with(reader->at.rest, "{"))
		return lines_error(&reader->at, "expected an entry, which starts with '{'");
	json_t *entry = json_loadb(reader->at.rest.data, reader->at.rest.len,
	                           JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES |
	                                   JSON_DECODE_INT_AS_REAL,
	                           &outcome);
	if (!entry) {
		reader->at.number += outcome.line > 0 ? (size_t)outcome.line - 1 : 0;
		return lines_error(&reader->at, "invalid JSON: %s", outcome.text);
	}
	err = convert_entry(reader, entry, &command);
	json_decref(entry);
	if (err)
		return err;
	advance(reader, (size_t)outcome.position);
	skip_blanks(reader);
	return VECTOR_PUSH(out, command) ? NULL : error_no_memory();
}

static struct pgokit_error *read_list(struct reader *reader, struct compile_commands *out)
{
	struct pgokit_error *err;

	skip_blanks(reader);
	if (!reader->at.rest.len)
		return NULL;
	if (!accept(reader, "["))
		return lines_error(&reader->at,
		                   "expected a list of entries, which starts with '['");
	while (!accept(reader, "]")) {
		if (!reader->at.rest.len)
			return lines_error(&reader->at, "the file ends before the list's ']'");
		if ((err = read_entry(reader, out)))
			return err;
		if (reader->at.rest.len && !accept(reader, ",") &&
		    !str_starts_with(reader->at.rest, "]"))
			return lines_error(&reader->at, "expected ',' or ']' after an entry");
	}
	return reader->at.rest.len ? lines_error(&reader->at, "there is text after the list's ']'")
	                           : NULL;
}

// Reads an escape that YAML has and JSON lacks. `text` starts after the backslash. Returns its
// length, or 0 if it is not one.
static size_t read_yaml_escape(struct str text, uint64_t *code_point)
{
	static const char letters[] = "aveN_LP";
	static const uint16_t meanings[] = { 0x07, 0x0b, 0x1b, 0x85, 0xa0, 0x2028, 0x2029 };
	const char *letter = memchr(letters, text.data[0], ARRAY_LEN(meanings));
	size_t digits = text.data[0] == 'x' ? 2 : text.data[0] == 'U' ? 8 : 0;

	if (letter) {
		*code_point = meanings[letter - letters];
		return 1;
	}
	bool is_number = digits && text.len > digits &&
	                 str_to_u64((struct str){ text.data + 1, digits }, 16, code_point);
	return is_number && *code_point <= 0x10ffff ? 1 + digits : 0;
}

static void translate_yaml_escapes(struct str text, struct buffer *out)
{
	for (struct str plain; str_split(text, '\\', &plain, &text) || plain.len;) {
		uint64_t code_point;
		buffer_str(out, plain);
		if (!text.len)
			break;
		size_t len = read_yaml_escape(text, &code_point);
		if (!len)
			buffer_bytes(out, text.data - 1, 2);
		else if (code_point < 0x10000)
			buffer_printf(out, "\\u%04x", (unsigned)code_point);
		else // JSON needs a surrogate pair.
			buffer_printf(out, "\\u%04x\\u%04x",
			              0xd800 + (unsigned)((code_point - 0x10000) >> 10),
			              0xdc00 + (unsigned)(code_point & 0x3ff));
		text = str_skip(text, len ? len : 1);
	}
}

struct pgokit_error *compile_commands_read(const char *path, struct compile_commands *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct stat status;
	struct str text;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	    !(path = path_join_in(&out->arena, str_from(path), "compile_commands.json")))
		return error_no_memory();
	if ((err = lines_read_file(&file, path, &text)))
		return err;
	AUTO(buffer_free) struct buffer json = { 0 };
	translate_yaml_escapes(text, &json);
	if ((err = buffer_error(&json)))
		return err;
	struct reader reader = { lines_new(buffer_contents(&json), path), &out->arena };
	reader.at.number = 1;
	if ((err = read_list(&reader, out)))
		return err;
	return out->len ? NULL : error_new(ERROR_INVALID, "%s: it lists no compilations", path);
}

void compile_commands_free(struct compile_commands *commands)
{
	free(commands->items);
	arena_free(&commands->arena);
}
