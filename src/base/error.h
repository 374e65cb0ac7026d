// Errors are values: a function that can fail returns NULL or an error that the caller owns.
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_code {
	ERROR_NO_MEMORY,
	ERROR_SYSTEM,      // a system call failed
	ERROR_INVALID,     // the input is damaged
	ERROR_TRUNCATED,   // the input ends early
	ERROR_UNSUPPORTED, // input or request is well formed, but not supported
	ERROR_USAGE,       // the request makes no sense
};

struct pgokit_error {
	enum error_code code;
	int errnum; // the errno value behind it, or 0
	const char *message;
};

struct pgokit_error *error_no_memory(void) __attribute__((returns_nonnull));

struct pgokit_error *error_new(enum error_code code, const char *format, ...) PRINTF_LIKE(2)
__attribute__((returns_nonnull));

// The message is followed by ": " and the text for `errnum`.
struct pgokit_error *error_system(int errnum, const char *format, ...) PRINTF_LIKE(2)
__attribute__((returns_nonnull));

// Consumes `err` and puts text before its message. NULL stays NULL.
struct pgokit_error *error_prefix(struct pgokit_error *err, const char *format, ...) PRINTF_LIKE(2);

// Like error_prefix(), but puts the text after the message.
struct pgokit_error *error_suffix(struct pgokit_error *err, const char *format, ...) PRINTF_LIKE(2);

struct pgokit_error *error_copy(const struct pgokit_error *err) __attribute__((returns_nonnull));

// Whether an errno value means that descriptors or memory ran out, which says nothing about the
// file that was being read.
bool errno_is_shortage(int errnum);

// The same for an error, which may be NULL.
static inline bool error_is_shortage(const struct pgokit_error *err)
{
	return err && (err->code == ERROR_NO_MEMORY || errno_is_shortage(err->errnum));
}

// Libraries such as elfutils report a shortage of descriptors or memory as a bad file, but leave
// the real cause in errno. Clear errno before calling them, and pass the resulting error here: if
// errno shows a shortage, the error is replaced with one that has that cause. NULL stays NULL.
struct pgokit_error *error_blame_shortage(struct pgokit_error *err);

// Whether an errno value means that the disk, or the user's quota on it, is full.
bool errno_is_full_disk(int errnum);

void error_free(struct pgokit_error *err);

// Where warnings go. The library never prints.
struct warnings {
	void (*report)(void *context, const char *message);
	void *context;
};

// `sink` may be NULL, to discard the warning.
void warning(const struct warnings *sink, const char *format, ...) PRINTF_LIKE(2);
