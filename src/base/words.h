// The words of a command line: lists of them, and splitting text into them.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/str.h"

// A VECTOR of borrowed strings. All zeros is an empty one; free(list.items) releases it.
struct text_list {
	const char **items;
	size_t len, capacity;
};

// The function and the macro return false when memory runs out.
bool text_list_append(struct text_list *list, const char *const *words, size_t len);

#define TEXT_LIST_APPEND(list, ...)                                                                \
	text_list_append(list, (const char *[]){ __VA_ARGS__ },                                    \
	                 sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *))

// The two syntaxes differ in what a backslash escapes.
enum quoting {
	// As in the response files of GCC and LLVM, a backslash escapes any character anywhere.
	QUOTING_RESPONSE_FILE,
	// As in a POSIX shell, a backslash is plain text within single quotes, and within double
	// quotes it escapes only " \ $ and `. Nothing is expanded.
	QUOTING_SHELL,
};

// Appends the words of `text` to `out`, and keeps their text in the arena. If a quote is left open,
// `*is_complete` is false. The result is false when memory runs out.
bool words_split(struct str text, enum quoting quoting, struct arena *arena, struct text_list *out,
                 bool *is_complete);
