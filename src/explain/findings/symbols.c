#include "explain/findings/symbols.h"

#include <ctype.h>

#include "apply/samples/names.h"
#include "report/demangle.h"

enum {
	RUST_HASH_LENGTH = sizeof("17h0123456789abcdefE") - 1
};

struct symbol_parts symbol_split(struct str name)
{
	struct symbol_parts parts;

	demangle_split(name, &parts.path, &parts.symbol);
	return parts;
}

struct str symbol_origin(struct symbol_parts parts)
{
	struct str plain = sample_plain_name(parts.symbol);

	return parts.path.len ? parts.path
	                      : str_skip(plain, sample_without_unique_suffix(plain).len);
}

static bool has_rust_hash(struct str symbol)
{
	if (!str_starts_with(symbol, "_ZN") || symbol.len < RUST_HASH_LENGTH)
		return false;
	struct str hash = str_skip(symbol, symbol.len - RUST_HASH_LENGTH);
	for (size_t i = strlen("17h"); i + 1 < hash.len; i++)
		if (!isxdigit((unsigned char)hash.data[i]))
			return false;
	return str_starts_with(hash, "17h") && hash.data[hash.len - 1] == 'E';
}

static bool is_rust_v0(struct str symbol)
{
	return symbol.len > 2 && str_starts_with(symbol, "_R") &&
	       isupper((unsigned char)symbol.data[2]);
}

bool symbol_is_rust(struct str symbol)
{
	return is_rust_v0(symbol) || has_rust_hash(sample_plain_name(symbol));
}

void symbol_stem(struct str symbol, struct buffer *out)
{
	struct str stem = sample_without_unique_suffix(sample_plain_name(symbol));

	if (has_rust_hash(stem))
		buffer_bytes(out, stem.data, stem.len - RUST_HASH_LENGTH);
	else if (is_rust_v0(stem)) // A v0 name has hashes throughout, and demangling omits them.
		demangle(stem, out);
	else
		buffer_str(out, stem);
}

bool symbol_next_identifier(struct str *rest, struct str *out)
{
	size_t at = 0, len = 0;

	while (at < rest->len && !isdigit((unsigned char)rest->data[at]))
		at++;
	while (at < rest->len && len < rest->len && isdigit((unsigned char)rest->data[at]))
		len = 10 * len + (size_t)(rest->data[at++] - '0');
	if (at == rest->len || len > rest->len - at)
		return false;
	*out = (struct str){ rest->data + at, len };
	*rest = str_skip(*rest, at + len);
	return true;
}

bool symbol_stems_are_equal(struct str a, struct str b)
{
	AUTO(buffer_free) struct buffer first = { 0 };
	AUTO(buffer_free) struct buffer second = { 0 };

	symbol_stem(symbol_split(a).symbol, &first);
	symbol_stem(symbol_split(b).symbol, &second);
	return !first.failed && str_equal(buffer_contents(&first), buffer_contents(&second));
}
