#include "base/words.h"

#include "base/memory.h"

bool text_list_append(struct text_list *list, const char *const *words, size_t len)
{
	if (!VECTOR_RESERVE(list, list->len + len))
		return false;
	if (len)
		memcpy(list->items + list->len, words, len * sizeof(*words));
	list->len += len;
	return true;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static bool can_be_escaped(char c, char quote, enum quoting quoting)
{
	return quoting == QUOTING_RESPONSE_FILE || !quote || (quote == '"' && strchr("\"\\$`", c));
}

// Moves the word at the start of `text` to `word`. False if a quote is left open.
static bool take_word(struct str *text, enum quoting quoting, char *word)
{
	char quote = '\0';
	size_t i = 0;

	for (; i < text->len && (quote || !is_blank(text->data[i])); i++) {
		char c = text->data[i];
		if (c == '\\' && i + 1 < text->len &&
		    can_be_escaped(text->data[i + 1], quote, quoting))
			*word++ = text->data[++i];
		else if (quote ? c == quote : c == '"' || c == '\'')
			quote = (char)(quote ? '\0' : c);
		else
			*word++ = c;
	}
	*word = '\0';
	*text = str_skip(*text, i);
	return !quote;
}

bool words_split(struct str text, enum quoting quoting, struct arena *arena, struct text_list *out,
                 bool *is_complete)
{
	// One allocation holds all the words, because no word is longer than its source text, and
	// its NUL takes the place of the blank after it.
	char *next = arena_array(arena, text.len + 1, 1);

	*is_complete = true;
	while (next && text.len) {
		if (is_blank(text.data[0])) {
			text = str_skip(text, 1);
			continue;
		}
		*is_complete = take_word(&text, quoting, next);
		if (!VECTOR_PUSH(out, next))
			return false;
		next += strlen(next) + 1;
	}
	return next != NULL;
}
