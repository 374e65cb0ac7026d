#include "optimize/store/text.h"

#include "base/memory.h"
#include "base/numbers.h"

#define PLAIN_IN_A_SHELL "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,/:@%"

const char *text_after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) == 0 ? text + len : NULL;
}

bool text_is_among(const char *text, const char *choices)
{
	for (struct str rest = str_from(choices), choice; rest.len;) {
		str_split(rest, ' ', &choice, &rest);
		if (str_equal(choice, str_from(text)))
			return true;
	}
	return false;
}

void text_replace(struct str text, const char *old, const char *replacement, struct buffer *out)
{
	size_t old_len = strlen(old);

	for (const char *found; old_len && (found = memmem(text.data, text.len, old, old_len));) {
		size_t before = (size_t)(found - text.data);
		buffer_bytes(out, text.data, before);
		buffer_text(out, replacement);
		text = str_skip(text, before + old_len);
	}
	buffer_str(out, text);
}

bool list_has(const struct text_list *list, const char *word)
{
	FOR_EACH(item, list)
		if (strcmp(*item, word) == 0)
			return true;
	return false;
}

const char *list_find_prefix(const struct text_list *list, const char *prefix)
{
	for (size_t i = list->len; i--;)
		if (text_after(list->items[i], prefix))
			return list->items[i];
	return NULL;
}

void list_quote(const struct text_list *list, struct buffer *out)
{
	FOR_EACH(word, list) {
		if (word != list->items)
			buffer_char(out, ' ');
		if (**word && !(*word)[strspn(*word, PLAIN_IN_A_SHELL)]) {
			buffer_text(out, *word);
			continue;
		}
		buffer_char(out, '\'');
		text_replace(str_from(*word), "'", "'\\''", out);
		buffer_char(out, '\'');
	}
}

uint64_t hash_add_number(uint64_t hash, uint64_t number)
{
	return mix_u64(mix_u64(hash + 1) ^ number);
}

uint64_t hash_add_text(uint64_t hash, const char *text)
{
	return hash_add_number(hash, text ? str_hash(str_from(text)) : 0);
}

uint64_t hash_add_list(uint64_t hash, const struct text_list *list)
{
	FOR_EACH(word, list)
		hash = hash_add_text(hash, *word);
	return hash_add_number(hash, list->len);
}
