#include "explain/survey/remapping.h"

#include "base/io/input.h"
#include "base/io/lines.h"
#include "sample/symbols.h"

enum {
	SEMICOLON_RELEASE = 18 // Before it, a colon followed the path of a static function.
};

static struct str take_word(struct str *rest)
{
	struct str word;

	str_split(str_trim(*rest), ' ', &word, rest);
	return word;
}

static struct pgokit_error *read_rules(struct remapping *remapping, const char *path)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text, line;

	if ((err = lines_read_file(&file, path, &text)))
		return err;
	if (!(text.data = arena_text(&remapping->arena, text)))
		return error_no_memory();
	for (struct lines in = lines_new(text, path); lines_next(&in, &line);) {
		struct str kind = take_word(&line), first = take_word(&line);
		struct str second = take_word(&line);
		const char *fault =
			!second.len || line.len
				? "expected a kind and two manglings, separated by spaces"
				: manglings_equate(&remapping->manglings, kind, first, second);
		if (fault)
			return lines_error(&in, "%s", fault);
	}
	return NULL;
}

// Clang remaps only the mangled part of a static function's name.
static struct str symbol_of(const struct remapping *remapping, struct str name)
{
	struct str path, symbol;

	return remapping->separator && str_split_last(name, remapping->separator, &path, &symbol) &&
	                       str_starts_with(symbol, "_Z")
	               ? symbol
	               : name;
}

static bool add_name(void *context, const struct name **name)
{
	struct remapping *remapping = context;
	struct str symbol = symbol_of(remapping, name_str(*name));
	uintptr_t key = manglings_add(&remapping->manglings, symbol);

	if (!key || table_has(&remapping->symbols, key))
		return true;
	const struct str *kept = arena_copy(&remapping->arena, &symbol, 1, sizeof(symbol));
	return kept && table_add(&remapping->symbols, key, kept);
}

struct pgokit_error *remapping_read(struct remapping *remapping, const char *path, unsigned release,
                                    const struct instr_profile *counters,
                                    const struct sample_profile *samples)
{
	struct pgokit_error *err;

	if ((err = manglings_open(&remapping->manglings)) || (err = read_rules(remapping, path)))
		return err;
	if (counters)
		remapping->separator = release >= SEMICOLON_RELEASE ? ';' : ':';
	for (size_t i = 0; counters && i < counters->records.len; i++)
		if (!add_name(remapping, &counters->records.items[i].name))
			return error_no_memory();
	for (size_t i = 0; samples && i < samples->functions.len; i++)
		if (!sample_visit_names(samples->functions.items[i], add_name, remapping))
			return error_no_memory();
	return NULL;
}

void remapping_find(struct remapping *remapping, struct str name, struct buffer *out)
{
	if (!remapping->symbols.len)
		return;
	struct str symbol = symbol_of(remapping, name);
	const struct str *other =
		table_get(&remapping->symbols, manglings_find(&remapping->manglings, symbol));
	if (other && !str_equal(*other, symbol)) {
		buffer_bytes(out, name.data, name.len - symbol.len);
		buffer_str(out, *other);
	}
}

void remapping_free(struct remapping *remapping)
{
	manglings_free(&remapping->manglings);
	table_free(&remapping->symbols);
	arena_free(&remapping->arena);
	*remapping = (struct remapping){ 0 };
}
