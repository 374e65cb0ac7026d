// JSON is read as YAML, which is what clang's own tools do with these files.
#include "cli/apply/compile_commands.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/io/input.h"
#include "base/io/lines.h"
#include "format/yaml_reader.h"

enum key {
	KEY_DIRECTORY,
	KEY_FILE,
	KEY_ARGUMENTS,
	KEY_COMMAND,
};

static const char *const keys[] = { "directory", "file", "arguments", "command", "output" };

struct reader {
	struct yaml_reader in;
	struct arena *arena;
	struct str folder; // of the database, with its slash
};

static const char *keep(struct reader *reader, struct str start, struct str end)
{
	char *text = arena_zeroed(reader->arena, start.len + end.len + 1, 1);

	yaml_check_memory(&reader->in, text);
	if (!text)
		return "";
	memcpy(text, start.data, start.len);
	memcpy(text + start.len, end.data, end.len);
	return text;
}

static void add_word(struct reader *reader, struct str word, struct text_list *out)
{
	const char *copy = keep(reader, str_from(""), word);

	yaml_check_memory(&reader->in, VECTOR_PUSH(out, copy));
}

// As a shell would, but expanding nothing. False if a quote is left open.
static bool take_word(struct str *text, struct buffer *word)
{
	char quote = '\0';
	size_t i = 0;

	for (; i < text->len && (quote || !isspace((unsigned char)text->data[i])); i++) {
		char c = text->data[i];
		if (c == '\\' && i + 1 < text->len && quote != '\'' &&
		    (!quote || strchr("\"\\$`", text->data[i + 1])))
			buffer_char(word, text->data[++i]);
		else if (quote ? c == quote : c == '"' || c == '\'')
			quote = (char)(quote ? '\0' : c);
		else
			buffer_char(word, c);
	}
	*text = str_skip(*text, i);
	return !quote;
}

static void split_command(struct reader *reader, struct text_list *out)
{
	AUTO(buffer_free) struct buffer word = { 0 };
	size_t line = yaml_reader_line(&reader->in);

	for (struct str text = yaml_read_text(&reader->in); text.len && !reader->in.err;) {
		if (isspace((unsigned char)text.data[0])) {
			text = str_skip(text, 1);
			continue;
		}
		word.len = 0;
		if (!take_word(&text, &word))
			yaml_fail(&reader->in, line, "a quote in the command is not closed");
		yaml_check_memory(&reader->in, !word.failed);
		add_word(reader, buffer_contents(&word), out);
	}
}

static void read_entry(struct reader *reader, struct compile_command *out)
{
	struct yaml_mapping entry = YAML_MAPPING(keys, 1 << KEY_DIRECTORY | 1 << KEY_FILE);
	struct yaml_reader *in = &reader->in;
	AUTO_FREE struct text_list arguments = { 0 };
	AUTO_FREE struct text_list command = { 0 };

	while (yaml_next_key(in, &entry)) {
		if (entry.key == KEY_ARGUMENTS) {
			for (bool open = false; yaml_next_item(in, &open);)
				add_word(reader, yaml_read_text(in), &arguments);
		} else if (entry.key == KEY_COMMAND) {
			split_command(reader, &command);
		} else {
			struct str text = yaml_read_text(in);
			if (entry.key == KEY_FILE)
				out->file = keep(reader, str_from(""), text);
			else if (entry.key == KEY_DIRECTORY)
				out->directory = keep(reader,
				                      str_starts_with(text, "/") ? str_from("")
				                                                 : reader->folder,
				                      text);
		}
	}
	const struct text_list *words = arguments.len ? &arguments : &command;
	if (!words->len) {
		yaml_fail(in, entry.line, "the entry has neither arguments nor a command");
		return;
	}
	out->words.items = arena_copy(reader->arena, words->items, words->len, sizeof(char *));
	out->words.len = words->len;
	yaml_check_memory(in, out->words.items);
}

struct pgokit_error *compile_commands_read(const char *path, struct compile_commands *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct reader reader = { .arena = &out->arena };
	struct pgokit_error *err;
	struct stat status;
	struct str text;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		path = keep(&reader, str_from(path), str_from("/compile_commands.json"));
	if ((err = reader.in.err) || (err = input_open(&file, path)) ||
	    (err = input_contents(&file, &text)) || (err = lines_check_encoding(text, path)))
		return err;
	const char *slash = strrchr(path, '/');
	reader.folder = slash ? (struct str){ path, (size_t)(slash + 1 - path) } : str_from("./");

	yaml_reader_open(&reader.in, text, path);
	if (yaml_next_document(&reader.in)) {
		for (bool open = false; yaml_next_item(&reader.in, &open);) {
			struct compile_command command = { 0 };
			read_entry(&reader, &command);
			yaml_check_memory(&reader.in, VECTOR_PUSH(out, command));
		}
	}
	if ((err = yaml_reader_close(&reader.in)))
		return err;
	return out->len ? NULL : error_new(ERROR_INVALID, "%s: it lists no compilations", path);
}

void compile_commands_free(struct compile_commands *commands)
{
	free(commands->items);
	arena_free(&commands->arena);
}
