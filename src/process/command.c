#include "process/command.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/memory.h"

static const char operators[] = "|&;<>";

// Returns the first operator that is neither quoted nor escaped, or the empty string.
static struct str find_operator(const char *text)
{
	char quote = '\0';

	for (; *text; text++) {
		if (*text == '\\' && quote != '\'' && text[1])
			text++;
		else if (quote ? *text == quote : *text == '"' || *text == '\'')
			quote = (char)(quote ? '\0' : *text);
		else if (!quote && strchr(operators, *text))
			break;
	}
	return (struct str){ text, strspn(text, operators) };
}

static bool starts_with_assignment(const char *text)
{
	text += strspn(text, " \t\r\n");
	if (isdigit((unsigned char)*text))
		return false;
	size_t len = 0;
	while (isalnum((unsigned char)text[len]) || text[len] == '_')
		len++;
	return len && text[len] == '=';
}

static struct pgokit_error *needs_shell(const char *text, struct str found)
{
	AUTO(buffer_free) struct buffer quoted = { 0 };

	for (const char *c = text; *c; c++) {
		if (strchr("\"\\$`", *c))
			buffer_char(&quoted, '\\');
		buffer_char(&quoted, *c);
	}
	if (quoted.failed)
		return error_no_memory();
	return error_new(ERROR_USAGE,
	                 "'%.*s' needs a shell, and commands run without one; quote it if it is an "
	                 "argument, or else write: sh -c \"%.*s\"",
	                 STR_ARGS(found), STR_ARGS(buffer_contents(&quoted)));
}

struct pgokit_error *command_split(const char *text, struct arena *arena, struct text_list *out)
{
	const struct str found = find_operator(text);
	const size_t len_before = out->len;
	bool is_complete;

	if (!words_split(str_from(text), QUOTING_SHELL, arena, out, &is_complete))
		return error_no_memory();
	if (!is_complete)
		return error_new(ERROR_USAGE, "a quote is left open in the command: %s", text);
	if (out->len == len_before)
		return error_new(ERROR_USAGE, "the command is empty");
	if (found.len)
		return needs_shell(text, found);
	if (starts_with_assignment(text))
		return error_new(ERROR_USAGE,
		                 "setting a variable needs a shell, and commands run without one; "
		                 "write: env %s",
		                 text);
	return NULL;
}
