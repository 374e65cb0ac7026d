// Questions about words and lists of them.
#pragma once

#include "base/buffer.h"
#include "base/io/path.h"
#include "base/words.h"

// What follows `prefix` in `text`, or NULL if it does not start so.
const char *text_after(const char *text, const char *prefix);

// `choices` are separated by spaces.
bool text_is_among(const char *text, const char *choices);

// Appends `text` with every `old` replaced.
void text_replace(struct str text, const char *old, const char *replacement, struct buffer *out);

bool list_has(const struct text_list *list, const char *word);

// The last word that starts with `prefix`, or NULL.
const char *list_find_prefix(const struct text_list *list, const char *prefix);

// Appends the words as one would type them in a shell.
void list_quote(const struct text_list *list, struct buffer *out);

// These extend a running hash, which starts as 0.
uint64_t hash_add_number(uint64_t hash, uint64_t number);
uint64_t hash_add_text(uint64_t hash, const char *text);
uint64_t hash_add_list(uint64_t hash, const struct text_list *list);
