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

// Compares byte by byte, which is how LLVM sorts names.
int str_compare(struct str a, struct str b);

bool str_starts_with(struct str s, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool str_contains(struct str s, const char *part);

// These remove spaces, tabs and carriage returns from both ends, or from the end only.
struct str str_trim(struct str s);
struct str str_trim_end(struct str s);

// These split `s` around its first or last `separator`. If it has none, they return false, and set
// `before` to all of `s` and `after` to the empty string.
bool str_split(struct str s, char separator, struct str *before, struct str *after);
bool str_split_last(struct str s, char separator, struct str *before, struct str *after);

// Parses all of `s` as a number, and returns false if it is not one or exceeds 64 bits. With base
// 0, a prefix selects the base as in LLVM: 0x, 0b, 0o, or 0 for octal.
bool str_to_u64(struct str s, unsigned base, uint64_t *out);

// Decodes the code point at the start of `text`, which must not be empty. Returns its length in
// bytes, or 0 if it is not valid UTF-8.
size_t str_decode_utf8(struct str text, uint32_t *out);

// XXH3, 64 bits.
uint64_t str_hash(struct str s);
