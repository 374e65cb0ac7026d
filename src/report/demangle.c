#include "report/demangle.h"

#ifdef PGOKIT_DEMANGLE
#include <libiberty/demangle.h>
#include <setjmp.h>
#endif

void demangle_split(struct str name, struct str *file, struct str *symbol)
{
	if (str_split_last(name, ';', file, symbol))
		return;
	// Colons are also part of Objective-C's selectors, and of names that are already readable.
	if (str_split_last(name, ':', file, symbol) && file->len && symbol->len &&
	    file->data[file->len - 1] != ':' && !str_contains(name, "-[") &&
	    !str_contains(name, "+["))
		return;
	*file = (struct str){ name.data, 0 };
	*symbol = name;
}

#ifdef PGOKIT_DEMANGLE

struct sink {
	struct buffer *out;
	size_t start;
	jmp_buf too_long;
};

static void append(const char *text, size_t len, void *context)
{
	struct sink *sink = context;

	buffer_bytes(sink->out, text, len);
	// libiberty has no other way to stop.
	if (sink->out->failed || sink->out->len - sink->start > DEMANGLE_MAX_LENGTH)
		longjmp(sink->too_long, 1); // NOLINT(cert-err52-cpp)
}

// The result is false, and nothing is appended, unless it is wholly a symbol of either language.
static bool append_readable(const char *symbol, struct buffer *out)
{
	struct sink sink = { .out = out, .start = out->len };

	if (!setjmp(sink.too_long)) { // NOLINT(cert-err52-cpp)
		// Rust's older symbols are valid C++ too, so it goes first.
		if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, &sink))
			return true;
		out->len = sink.start;
		if (cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI, append, &sink))
			return true;
	}
	out->len = sink.start;
	return false;
}

// Where a compiler's suffix starts. Rust's older symbols have dots of their own, before their hash.
static size_t suffix_start(const char *symbol)
{
	const char *from = symbol;

	for (const char *hash = symbol; (hash = strstr(hash, "17h")); hash++)
		if (strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E')
			from = hash;
	return (size_t)(from - symbol) + strcspn(from, ".");
}

static bool append_symbol(struct str symbol, struct buffer *out)
{
	char copy[DEMANGLE_MAX_LENGTH];

	if (str_starts_with(symbol, "__Z") || str_starts_with(symbol, "__R")) // Mach-O
		symbol = str_skip(symbol, 1);
	if (symbol.len >= sizeof(copy) ||
	    (!str_starts_with(symbol, "_Z") && !str_starts_with(symbol, "_R")))
		return false;
	memcpy(copy, symbol.data, symbol.len);
	copy[symbol.len] = '\0';
	size_t end = suffix_start(copy);
	copy[end] = '\0';
	if (!append_readable(copy, out))
		return false;
	if (end < symbol.len) {
		buffer_text(out, " (");
		buffer_str(out, str_skip(symbol, end));
		buffer_char(out, ')');
	}
	return true;
}

#endif

void demangle(struct str name, struct buffer *out)
{
#ifdef PGOKIT_DEMANGLE
	struct str file, symbol;

	demangle_split(name, &file, &symbol);
	buffer_bytes(out, name.data, name.len - symbol.len);
	if (!append_symbol(symbol, out))
		buffer_str(out, symbol);
#else
	buffer_str(out, name);
#endif
}
