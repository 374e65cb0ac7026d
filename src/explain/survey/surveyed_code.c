#include "explain/survey/surveyed_code.h"

#include "base/cursor.h"

enum message {
	MESSAGE_UNIT,
	MESSAGE_FUNCTION,
	MESSAGE_MARK,
	MESSAGE_SYMBOL,
	MESSAGE_LINK,
	MESSAGE_UNINSTRUMENTED,
	MESSAGE_WARNING,
	MESSAGE_ERROR,
};

// The contents of anything with `items` and `len`.
#define BYTES_OF(array)                                                                            \
	((struct str){ (const char *)(array).items, (array).len * sizeof(*(array).items) })

static void send_head(struct buffer *out, enum message kind, const void *head, size_t size)
{
	buffer_char(out, (char)kind);
	buffer_bytes(out, head, size);
}

static void send_text(struct buffer *out, struct str text)
{
	if (text.len)
		buffer_str(out, text);
}

void code_send_unit(struct buffer *out, struct code_unit unit)
{
	send_head(out, MESSAGE_UNIT, &unit, sizeof(unit));
	send_text(out, unit.path);
	send_text(out, unit.use.profiles);
	send_text(out, unit.use.canceller);
}

void code_send_function(struct buffer *out, const struct code_function *function)
{
	send_head(out, MESSAGE_FUNCTION, function, sizeof(*function));
	send_text(out, function->name);
	send_text(out, function->file);
	send_text(out, BYTES_OF(function->sites));
	send_text(out, BYTES_OF(function->graph.edges));
	send_text(out, BYTES_OF(function->graph.counters));
}

void code_send_mark(struct buffer *out, struct code_mark mark)
{
	send_head(out, MESSAGE_MARK, &mark, sizeof(mark));
	send_text(out, mark.file);
	send_text(out, mark.remark);
	send_text(out, mark.function);
}

void code_send_symbol(struct buffer *out, uint64_t name_hash, enum symbol_role role)
{
	const struct code_symbol symbol = { .name_hash = name_hash, .role = role };

	send_head(out, MESSAGE_SYMBOL, &symbol, sizeof(symbol));
}

void code_send_link(struct buffer *out, struct code_link link)
{
	send_head(out, MESSAGE_LINK, &link, sizeof(link));
}

void code_send_uninstrumented(struct buffer *out, struct str file)
{
	send_head(out, MESSAGE_UNINSTRUMENTED, &file, sizeof(file));
	send_text(out, file);
}

static void send_sentence(struct buffer *out, enum message kind, const char *message)
{
	struct str text = str_from(message);

	send_head(out, kind, &text, sizeof(text));
	send_text(out, text);
}

void code_send_warning(struct buffer *out, const char *message)
{
	send_sentence(out, MESSAGE_WARNING, message);
}

void code_send_error(struct buffer *out, const char *message)
{
	send_sentence(out, MESSAGE_ERROR, message);
}

static struct pgokit_error *receive_head(struct cursor *in, void *head, size_t size)
{
	struct str bytes;
	struct pgokit_error *err = cursor_bytes(in, size, &bytes);

	if (!err)
		memcpy(head, bytes.data, size);
	return err;
}

// Paths and remarks repeat, so each is stored once.
static struct pgokit_error *receive_text(struct code *code, struct cursor *in, struct str *text)
{
	struct pgokit_error *err = cursor_bytes(in, text->len, text);

	if (err)
		return err;
	uint64_t key = str_hash(*text);
	struct table_search search = table_search(key);
	for (const struct str *known; (known = table_next(&code->texts, &search));) {
		if (str_equal(*known, *text)) {
			*text = *known;
			return NULL;
		}
	}
	text->data = arena_copy(&code->arena, text->data, text->len, 1);
	const struct str *kept = arena_copy(&code->arena, text, 1, sizeof(*text));
	return text->data && kept && table_add(&code->texts, key, kept) ? NULL : error_no_memory();
}

static struct pgokit_error *receive_unit(struct code *code, struct cursor *in)
{
	struct code_unit unit;
	struct pgokit_error *err;

	if ((err = receive_head(in, &unit, sizeof(unit))) ||
	    (err = receive_text(code, in, &unit.path)) ||
	    (err = receive_text(code, in, &unit.use.profiles)) ||
	    (err = receive_text(code, in, &unit.use.canceller)))
		return err;
	return VECTOR_PUSH(&code->units, unit) ? NULL : error_no_memory();
}

static bool is_copy(const struct code *code, const struct code_function *a,
                    const struct code_function *b, struct str b_sites)
{
	const struct code_unit *first = code_unit_of(code, a), *second = code_unit_of(code, b);

	// Texts are stored once, so their addresses can be compared.
	return a->is_shared && b->is_shared && !first->is_binary && !second->is_binary &&
	       first->refusal == second->refusal && first->release == second->release &&
	       first->use.state == second->use.state &&
	       first->use.profiles.data == second->use.profiles.data && a->hash == b->hash &&
	       (a->hash || str_equal(BYTES_OF(a->sites), b_sites)) &&
	       a->lacks_linkage_name == b->lacks_linkage_name;
}

// Links the function into the list for its name, or clears `*is_new` if the list has an identical
// copy. It is inserted after the head, not at the tail, so that a name which every file defines
// does not take quadratic time.
static bool link_function(struct code *code, struct code_function *function, struct str sites,
                          bool *is_new)
{
	uint64_t key = name_hash(function->name);
	size_t index;

	*is_new = true;
	function->next_namesake = CODE_NONE;
	if (!table_get_index(&code->by_name, key, &index))
		return table_add_index(&code->by_name, key, code->functions.len);
	struct code_function *first = &code->functions.items[index];
	// Foreign units come last, and count only for what no other unit defines.
	*is_new = !code_unit_of(code, function)->is_foreign;
	for (const struct code_function *other = first; other && function->is_shared && *is_new;
	     other = code_next_namesake(code, other))
		*is_new = !is_copy(code, other, function, sites);
	if (*is_new) {
		function->next_namesake = first->next_namesake;
		first->next_namesake = code->functions.len;
	}
	return true;
}

static struct pgokit_error *receive_function(struct code *code, struct cursor *in)
{
	struct code_function function;
	struct pgokit_error *err;
	struct str sites, edges, counters;
	bool is_new;

	if ((err = receive_head(in, &function, sizeof(function))) ||
	    (err = receive_text(code, in, &function.name)) ||
	    (err = receive_text(code, in, &function.file)) ||
	    (err = cursor_bytes(in, BYTES_OF(function.sites).len, &sites)) ||
	    (err = cursor_bytes(in, BYTES_OF(function.graph.edges).len, &edges)) ||
	    (err = cursor_bytes(in, BYTES_OF(function.graph.counters).len, &counters)))
		return err;
	function.unit = code->units.len - 1;
	if (!link_function(code, &function, sites, &is_new))
		return error_no_memory();
	if (!is_new)
		return NULL;
	function.sites.items = arena_copy(&code->arena, sites.data, sites.len, 1);
	function.graph.edges.items = arena_copy(&code->arena, edges.data, edges.len, 1);
	function.graph.counters.items = arena_copy(&code->arena, counters.data, counters.len, 1);
	return function.sites.items && function.graph.edges.items &&
	                       function.graph.counters.items &&
	                       VECTOR_PUSH(&code->functions, function)
	               ? NULL
	               : error_no_memory();
}

// The count of one copy of a line is that of its busiest block. Several files may send the same
// copy, if they all define an inline function. Returns false when memory runs out.
static bool add_copy(struct code *code, uint64_t key, uint64_t count, uint64_t *sum)
{
	size_t index = code->copy_counts.len;

	if (!count)
		return true;
	if (!table_get_index(&code->copies, key, &index) &&
	    (!VECTOR_PUSH(&code->copy_counts, 0) || !table_add_index(&code->copies, key, index)))
		return false;
	uint64_t *known = &code->copy_counts.items[index];
	*sum = saturating_add(*sum, count - min_u64(count, *known));
	*known = max_u64(*known, count);
	return true;
}

static struct pgokit_error *receive_mark(struct code *code, struct cursor *in)
{
	struct code_mark mark;
	struct pgokit_error *err;
	size_t index = code->marks.len;

	if ((err = receive_head(in, &mark, sizeof(mark))) ||
	    (err = receive_text(code, in, &mark.file)) ||
	    (err = receive_text(code, in, &mark.remark)) ||
	    (err = receive_text(code, in, &mark.function)))
		return err;
	// A lambda may share a line with the function around it, and each keeps its own count.
	uint64_t key =
		mix_u64(str_hash(mark.file) + ((uint64_t)mark.function_line << 32 | mark.line));
	key = mix_u64(key ^ str_hash(mark.remark));
	uint64_t count = mark.count;
	mark.count = 0;
	if (!table_get_index(&code->marks_by_place, key, &index) &&
	    (!table_add_index(&code->marks_by_place, key, index) ||
	     !VECTOR_PUSH(&code->marks, mark)))
		return error_no_memory();
	return add_copy(code, key ^ mark.copy, count, &code->marks.items[index].count)
	               ? NULL
	               : error_no_memory();
}

static struct pgokit_error *receive_symbol(struct code *code, struct cursor *in)
{
	struct code_symbol symbol;
	struct pgokit_error *err = receive_head(in, &symbol, sizeof(symbol));

	symbol.unit = (uint32_t)code->units.len - 1;
	return err || VECTOR_PUSH(&code->symbols, symbol) ? err : error_no_memory();
}

static struct pgokit_error *receive_link(struct code *code, struct cursor *in)
{
	struct code_link link;
	struct pgokit_error *err = receive_head(in, &link, sizeof(link));

	return err || VECTOR_PUSH(&code->links, link) ? err : error_no_memory();
}

static struct pgokit_error *receive_uninstrumented(struct code *code, struct cursor *in)
{
	struct pgokit_error *err;
	struct str file;

	if ((err = receive_head(in, &file, sizeof(file))) || (err = receive_text(code, in, &file)))
		return err;
	return VECTOR_PUSH(&code->uninstrumented, file) ? NULL : error_no_memory();
}

static struct pgokit_error *receive_sentence(struct cursor *in, enum message kind,
                                             const struct warnings *warnings)
{
	struct pgokit_error *err;
	struct str text;

	if ((err = receive_head(in, &text, sizeof(text))) ||
	    (err = cursor_bytes(in, text.len, &text)))
		return err;
	if (kind == MESSAGE_ERROR)
		return error_new(ERROR_INVALID, "%.*s", STR_ARGS(text));
	warning(warnings, "%.*s", STR_ARGS(text));
	return NULL;
}

struct pgokit_error *code_receive(struct code *code, struct str messages,
                                  const struct warnings *warnings)
{
	static struct pgokit_error *(*const receivers[])(struct code *, struct cursor *) = {
		[MESSAGE_UNIT] = receive_unit, [MESSAGE_FUNCTION] = receive_function,
		[MESSAGE_MARK] = receive_mark, [MESSAGE_SYMBOL] = receive_symbol,
		[MESSAGE_LINK] = receive_link, [MESSAGE_UNINSTRUMENTED] = receive_uninstrumented,
	};
	struct cursor in = cursor_new(messages, "a worker's answer", "message");
	struct pgokit_error *err = NULL;

	while (!err && cursor_left(&in)) {
		enum message kind = (enum message) * in.next++;
		err = kind < ARRAY_LEN(receivers) ? receivers[kind](code, &in)
		                                  : receive_sentence(&in, kind, warnings);
	}
	return err;
}

const struct code_function *code_find(const struct code *code, uint64_t name_hash)
{
	size_t index;

	return table_get_index(&code->by_name, name_hash, &index) ? &code->functions.items[index]
	                                                          : NULL;
}

void code_free(struct code *code)
{
	free(code->units.items);
	free(code->functions.items);
	free(code->marks.items);
	free(code->symbols.items);
	free(code->links.items);
	free(code->uninstrumented.items);
	table_free(&code->by_name);
	table_free(&code->texts);
	table_free(&code->marks_by_place);
	table_free(&code->copies);
	free(code->copy_counts.items);
	arena_free(&code->arena);
}
