#include "apply/counters/source_paths.h"

#include "base/io/path.h"

#define UNIQUE_SUFFIX ".__uniq."

struct str static_name_symbol(struct str symbol)
{
	const char *suffix = memmem(symbol.data, symbol.len, UNIQUE_SUFFIX, strlen(UNIQUE_SUFFIX));

	if (!suffix)
		return symbol;
	// Clones, such as "f.__uniq.1.cold", keep their whole names and so stay apart.
	size_t len = (size_t)(suffix - symbol.data);
	return str_contains(str_skip(symbol, len + strlen(UNIQUE_SUFFIX)), ".")
	               ? symbol
	               : (struct str){ symbol.data, len };
}

bool static_name_parse(struct str name, struct static_name *out)
{
	if (!str_split_last(name, ';', &out->path, &out->symbol) &&
	    !str_split_last(name, ':', &out->path, &out->symbol))
		return false;
	out->symbol = static_name_symbol(out->symbol);
	return true;
}

static struct str take_last_component(struct str *path)
{
	struct str component = source_path_name(*path);
	size_t start = path->len - component.len;

	path->len = start ? start - 1 : 0;
	return component;
}

// Like take_last_component(), but resolves "." and "..". Returns an empty string when no component
// is left.
static struct str take_last_name(struct str *path)
{
	size_t to_skip = 0;

	while (path->len) {
		struct str name = take_last_component(path);
		if (!name.len || str_equal(name, str_from(".")))
			continue;
		if (str_equal(name, str_from("..")))
			to_skip++;
		else if (to_skip)
			to_skip--;
		else
			return name;
	}
	return *path;
}

struct str source_paths_base_name(struct str path)
{
	return take_last_name(&path);
}

size_t source_paths_shared_tail(struct str a, struct str b)
{
	for (size_t shared = 0;; shared++) {
		struct str name = take_last_name(&a);
		if (!name.len || !str_equal(name, take_last_name(&b)))
			return shared;
	}
}
