#include "report/demangle.h"

#ifdef PGOKIT_DEMANGLE
#include <libiberty/demangle.h>
#include <setjmp.h>
#endif

void demangle_split(struct str name, struct str *file, struct str *symbol)
{
	if (str_split_last(name, ';', file, symbol))
		return;
	// A colon is not a separator in an Objective-C selector, or in the "::" of a demangled
	// name.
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
	// The callback has no way to tell libiberty to stop, so it jumps out.
	if (sink->out->failed || sink->out->len - sink->start > DEMANGLE_MAX_LENGTH)
		longjmp(sink->too_long, 1); // NOLINT(cert-err52-cpp)
}

// Appends the demangled symbol. Returns false, and appends nothing, unless all of `symbol` is a
// valid Rust or C++ mangled name whose result is not too long.
static bool append_readable(const char *symbol, struct buffer *out)
{
	struct sink sink = { .out = out, .start = out->len };

	if (!setjmp(sink.too_long)) { // NOLINT(cert-err52-cpp)
		// Rust is tried first, because its legacy symbols are also valid C++ symbols.
		if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, &sink))
			return true;
		out->len = sink.start;
		if (cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI, append, &sink))
			return true;
	}
	out->len = sink.start;
	return false;
}

// Returns where a suffix such as ".llvm.12" starts, or the length if there is none. A legacy Rust
// symbol can contain dots before its hash ("17h", 16 hex digits, "E"), so the search starts there.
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

	// Mach-O symbols have an extra leading underscore.
	if (str_starts_with(symbol, "__Z") || str_starts_with(symbol, "__R"))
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
