// A borrowed run of bytes, not NUL-terminated.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct str {
	const char *data;
	size_t len;
};

// The arguments for "%.*s" in a message. Absurdly long text is cut.
#define STR_ARGS(s) (int)((s).len < 4096 ? (s).len : 4096), (s).data

static inline struct str str_from(const char *text)
{
	return (struct str){ text, strlen(text) };
}

// `count` must not exceed the length.
static inline struct str str_skip(struct str s, size_t count)
{
	return (struct str){ s.data + count, s.len - count };
}

static inline bool str_equal(struct str a, struct str b)
{
	return a.len == b.len && (!a.len || memcmp(a.data, b.data, a.len) == 0);
}

// Byte order, as LLVM sorts names.
int str_compare(struct str a, struct str b);

bool str_starts_with(struct str s, const char *prefix);
bool str_contains(struct str s, const char *part);

// Drop spaces, tabs and carriage returns.
struct str str_trim(struct str s);
struct str str_trim_end(struct str s);

// Split around the first or last `separator`. Without one: false, `before` is all, `after` empty.
bool str_split(struct str s, char separator, struct str *before, struct str *after);
bool str_split_last(struct str s, char separator, struct str *before, struct str *after);

// All of `s` must be digits that fit. Base 0 takes LLVM's prefixes: 0x, 0b, 0o, and 0 for octal.
bool str_to_u64(struct str s, unsigned base, uint64_t *out);

// The length of the UTF-8 sequence that `text` starts with, or 0. `text` must not be empty.
size_t str_decode_utf8(struct str text, uint32_t *out);

// XXH3, 64 bits.
uint64_t str_hash(struct str s);
