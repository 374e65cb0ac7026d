// Reads the text format, in which indentation shows the depth of inlining:
//
//     main:300:1         a heading, NAME:TOTAL:HEAD
//      1: 100 f:60       a body line, with a call target
//      2.1: g:200        an inlinee at line offset 2, discriminator 1
//       1: 200           a body line of g
//
// A function is "open" while its lines are being read. The lines, vtables and inlinees of open
// functions collect on stacks. When the indentation decreases, they are copied to the arena at
// their exact size. Names are interned, and arrays sorted, for several top-level functions at once
// (see name_queue.h).
#include "base/io/lines.h"
#include "sample/add.h"
#include "sample/read/name_queue.h"
#include "sample/read/readers.h"
#include "sample/read/scan.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
	PIECE_SIZE = 128 * 1024, // small enough to stay in the cache until it is parsed
	MAX_WAITING = 16,
};

struct open_function {
	struct sample_function *function;
	struct str indent;                              // of its own heading
	size_t first_line, first_vtable, first_inlinee; // where its items start on the stacks
};

struct line_stack {
	struct sample_line *items;
	size_t len, capacity;
};

struct spelled_target {
	struct str name;
	uint64_t count;
};

struct parser {
	struct sample_profile *profile;
	struct sample_feed feed;
	struct sample_text_outliner outliner;
	struct lines in;
	struct str line;
	struct {
		struct sample_function items[MAX_WAITING];
		size_t len;
	} waiting; // top-level functions that are not yet added to the profile
	struct sample_frames frames;
	VECTOR(struct open_function) open;
	struct line_stack lines, vtables;
	VECTOR(struct sample_inlinee) inlinees;
	VECTOR(struct spelled_target) targets;
	struct sample_function_list closed; // not yet normalized; inlinees precede their callers
	struct sample_name_queue names;
	size_t heading_count;
	bool is_irregular; // some indentation so far is not one space for each level
};

static void parser_free(struct parser *p)
{
	sample_feed_free(&p->feed);
	free(p->frames.items);
	free(p->open.items);
	free(p->lines.items);
	free(p->vtables.items);
	free(p->inlinees.items);
	free(p->targets.items);
	free((void *)p->closed.items);
}

static bool take_last_location(struct str *s, struct sample_location *out)
{
	struct str before, after;

	if (!str_split_last(*s, ':', &before, &after) || !take_location(&after, out) || after.len)
		return false;
	*s = before;
	return true;
}

static bool split_heading(struct str *line, uint64_t *total, uint64_t *head)
{
	return take_last_number(line, head) && take_last_number(line, total) && line->len;
}

// Whether a line starts like a body line, with "NUM[.NUM]:" or "!". A line such as "12:34:5" does
// not count, because it is the heading of a function with an MD5 name.
static bool is_body_line(struct str line)
{
	size_t len = 0;
	uint64_t total;

	if (str_starts_with(line, "!"))
		return true;
	while (len < line.len && (is_digit(line.data[len]) || (len && line.data[len] == '.')))
		len++;
	line = str_skip(line, len);
	return len && take_char(&line, ':') &&
	       !(take_number(&line, &total) && take_char(&line, ':'));
}

bool sample_text_is_heading(struct str text)
{
	return text.len && !strchr(" \t\r\n#\xef", text.data[0]) && !is_body_line(text);
}

bool sample_text_detect(struct str head)
{
	struct lines in = lines_new(head, "");
	struct str first, second;
	uint64_t number;

	if (!lines_next(&in, &first) || first.data[0] == ':')
		return false;
	if (lines_next(&in, &second)) {
		second = skip_blanks(second);
		if (is_body_line(second))
			return true;
		// A bare number here is the function hash of a text instrumentation profile.
		if (str_to_u64(second, 0, &number))
			return false;
	}
	// The last field is not checked here, so that the reader can report what is wrong with it.
	return str_split_last(first, ':', &first, &second) && take_last_number(&first, &number);
}

struct pgokit_error *sample_parse_context(struct sample_profile *profile, struct str text,
                                          struct sample_frames *frames, struct sample_function *out)
{
	out->name = NULL;
	frames->len = 0;
	if (!take_char(&text, '[') || !text.len || text.data[text.len - 1] != ']')
		return NULL;
	text.len--;
	for (;;) {
		const char *separator = memmem(text.data, text.len, " @ ", 3);
		struct str name = { text.data,
			            separator ? (size_t)(separator - text.data) : text.len };
		struct sample_frame frame = { 0 };
		if ((!take_last_location(&name, &frame.location) && separator) || !name.len)
			return NULL;
		if (!(frame.name = sample_name(profile, name)))
			return error_no_memory();
		if (!separator) {
			out->name = frame.name;
			out->callers = (struct sample_callers){ frames->items, frames->len };
			return NULL;
		}
		if (!VECTOR_PUSH(frames, frame))
			return error_no_memory();
		text = str_skip(text, (size_t)(separator - text.data) + 3);
	}
}

static struct pgokit_error *bad_heading(const struct parser *p)
{
	return lines_error(&p->in, "Expected 'mangled_name:NUM:NUM', found %.*s",
	                   STR_ARGS(p->line));
}

static struct pgokit_error *bad_line(const struct parser *p)
{
	return lines_error(&p->in, "Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*', found %.*s",
	                   STR_ARGS(p->line));
}

// Moves the top of a stack, from `first` on, into a SAMPLE_ARRAY.
#define MOVE_TOP(profile, array, stack, first)                                                     \
	((stack)->len == (first) ||                                                                \
	 ((stack)->len - (first) <= UINT32_MAX &&                                                  \
	  ((array)->capacity = (array)->len = (uint32_t)((stack)->len - (first)),                  \
	   (stack)->len = (first),                                                                 \
	   (array)->items = arena_copy(&(profile)->arena, (stack)->items + (first), (array)->len,  \
	                               sizeof(*(array)->items)))))

static bool open_function(struct parser *p, struct sample_function *function, struct str indent)
{
	return VECTOR_PUSH(&p->open, (struct open_function){ function, indent, p->lines.len,
	                                                     p->vtables.len, p->inlinees.len });
}

// Interns the queued names, normalizes the closed functions, and adds the waiting ones to the
// profile.
static bool finish_waiting(struct parser *p)
{
	if (!sample_name_queue_flush(&p->names, p->profile))
		return false;
	FOR_EACH(function, &p->waiting)
		table_prefetch(&p->profile->function_index, function->name->hash);
	FOR_EACH(function, &p->closed)
		if (!sample_normalize(p->profile, *function))
			return false;
	FOR_EACH(function, &p->waiting)
		if (!sample_adopt(p->profile, function))
			return false;
	p->closed.len = p->waiting.len = 0;
	return true;
}

static bool close_functions(struct parser *p, size_t remaining)
{
	while (p->open.len > remaining) {
		struct open_function open = p->open.items[--p->open.len];
		struct sample_function *function = open.function;
		if (!MOVE_TOP(p->profile, &function->lines, &p->lines, open.first_line) ||
		    !MOVE_TOP(p->profile, &function->vtables, &p->vtables, open.first_vtable) ||
		    !MOVE_TOP(p->profile, &function->inlinees, &p->inlinees, open.first_inlinee) ||
		    !VECTOR_PUSH(&p->closed, function))
			return false;
	}
	return true;
}

static struct pgokit_error *read_heading(struct parser *p)
{
	struct sample_profile *profile = p->profile;
	struct str name = p->line;
	uint64_t total, head;
	struct pgokit_error *err;

	// `p->frames` holds only one context, so a function with a context cannot wait for the
	// next.
	bool must_finish = p->waiting.len == MAX_WAITING || (profile->flags & SAMPLE_CONTEXTS);
	if (!close_functions(p, 0) || (must_finish && !finish_waiting(p)))
		return error_no_memory();
	if (!split_heading(&name, &total, &head))
		return bad_heading(p);
	bool has_context = name.data[0] == '[';
	p->heading_count++;
	if (p->heading_count > 1 && has_context != !!(profile->flags & SAMPLE_CONTEXTS))
		return lines_error(&p->in, SAMPLE_MIXED_CONTEXTS);
	// In a profile with probes, nearly every function has a checksum and so fits no outline.
	if (!(profile->flags & (SAMPLE_CONTEXTS | SAMPLE_PROBES)) && !has_context) {
		bool is_read;
		if (!sample_outline_text(&p->outliner, (struct sample_heading){ name, total, head },
		                         &p->in, &is_read))
			return error_no_memory();
		if (is_read)
			return NULL;
	}
	struct sample_function *top = &p->waiting.items[p->waiting.len++];
	*top = (struct sample_function){ .total = total, .head = head };
	if (has_context) {
		profile->flags |= SAMPLE_CONTEXTS;
		if ((err = sample_parse_context(profile, name, &p->frames, top)))
			return err;
		if (!top->name)
			return lines_error(
				&p->in,
				"Expected '[mangled_name:NUM[.NUM] @ ... @ mangled_name]', "
				"found %.*s",
				STR_ARGS(name));
	} else if (!sample_name_queue_add(&p->names, profile, name, &top->name)) {
		return error_no_memory();
	}
	return open_function(p, top, str_from("")) ? NULL : error_no_memory();
}

// Unmangled names may contain blanks and colons, so a target ends only at a ":NUM" that is followed
// by a blank or the end of the line.
static struct pgokit_error *read_targets(struct parser *p, struct str rest,
                                         struct sample_targets *out)
{
	p->targets.len = 0;
	while (rest.len) {
		struct spelled_target target;
		const char *start = rest.data, *colon;
		do {
			if (!rest.len || !(colon = memchr(rest.data, ':', rest.len)) ||
			    colon == start)
				return bad_line(p);
			rest = str_skip(rest, (size_t)(colon - rest.data) + 1);
		} while (!take_count(&rest, &target.count));
		target.name = (struct str){ start, (size_t)(colon - start) };
		if (!VECTOR_PUSH(&p->targets, target))
			return error_no_memory();
	}
	if (!SAMPLE_RESERVE(p->profile, out, p->targets.len))
		return error_no_memory();
	FOR_EACH(spelled, &p->targets) {
		struct sample_target *target = &out->items[out->len++];
		target->count = spelled->count;
		if (!sample_name_queue_add(&p->names, p->profile, spelled->name, &target->name))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *read_inlinee(struct parser *p, struct str indent,
                                         struct sample_location location, struct str rest)
{
	uint64_t total;

	if (!take_last_number(&rest, &total) || !is_inlinee_name(rest))
		return bad_line(p);
	if (!indent.len)
		return lines_error(&p->in,
		                   "an inlined call must be indented, and its lines further");
	if (p->open.len > SAMPLE_MAX_DEPTH)
		return lines_error(&p->in, SAMPLE_TOO_DEEP, SAMPLE_MAX_DEPTH);
	struct sample_function *callee = sample_new_function(p->profile, NULL);
	if (!callee || !sample_name_queue_add(&p->names, p->profile, rest, &callee->name) ||
	    !VECTOR_PUSH(&p->inlinees, (struct sample_inlinee){ location, callee }) ||
	    !open_function(p, callee, indent))
		return error_no_memory();
	callee->total = total;
	return NULL;
}

static struct pgokit_error *read_metadata(struct parser *p, struct str rest)
{
	struct sample_function *function = p->open.items[p->open.len - 1].function;
	struct str key;
	uint64_t value;

	// "!Flat" says that the function has no inlinees, which its body already shows.
	if (str_equal(rest, str_from("!Flat")))
		return NULL;
	if (!str_split(rest, ':', &key, &rest) || !str_to_u64(skip_blanks(rest), 10, &value))
		return bad_line(p);
	if (str_equal(key, str_from("!CFGChecksum"))) {
		if (function->checksum && function->checksum != value)
			return lines_error(&p->in, "the function has a checksum already");
		function->checksum = value;
		if (value)
			p->profile->flags |= SAMPLE_PROBES;
	} else if (str_equal(key, str_from("!Attributes")) && value <= UINT32_MAX) {
		function->attributes |= (uint32_t)value;
		if (value & SAMPLE_SHOULD_INLINE)
			p->profile->flags |= SAMPLE_PREINLINED;
	} else {
		return bad_line(p);
	}
	return NULL;
}

// Finds the function that a line belongs to, and closes the inlinees nested below it. LLVM counts
// each blank as one level of inlining, whereas a person compares the line's indentation with that
// of the inlinees above it. If the two readings differ, the line is an error.
static struct pgokit_error *find_owner(struct parser *p, struct str indent)
{
	size_t depth = p->open.len;
	struct str inner = p->open.items[depth - 1].indent;

	if (depth == 1)
		return NULL;
	while (depth > 1 && indent.len <= p->open.items[depth - 1].indent.len)
		depth--;
	if (depth != min_u64(indent.len, p->open.len) ||
	    memcmp(indent.data, inner.data, min_u64(indent.len, inner.len)) != 0)
		return lines_error(&p->in,
		                   "the indentation leaves unclear which function this line "
		                   "is in; use one space, or one tab, for each level");
	return close_functions(p, depth) ? NULL : error_no_memory();
}

static inline struct pgokit_error *push_line(struct line_stack *stack, struct sample_line line)
{
	return VECTOR_PUSH(stack, line) ? NULL : error_no_memory();
}

// Reads a body line, a vtable site or an inlinee. `rest` is the text after "NUM[.NUM]:".
static struct pgokit_error *read_located(struct parser *p, struct str indent,
                                         struct sample_location location, struct str rest)
{
	struct line_stack *stack = &p->lines;
	struct sample_line line = { .location = location };
	struct pgokit_error *err;

	rest = skip_blanks(rest);
	if (!take_count(&rest, &line.count)) {
		if (!starts_with_vtables(rest))
			return read_inlinee(p, indent, location, rest);
		rest = skip_blanks(str_skip(rest, strlen(VTABLES_WORD)));
		line.count = 0;
		stack = &p->vtables;
	}
	if (rest.len && (err = read_targets(p, rest, &line.targets)))
		return err;
	return push_line(stack, line);
}

static struct pgokit_error *read_body_line(struct parser *p, struct str rest)
{
	struct str indent = { p->line.data, p->line.len - rest.len };
	struct sample_location location;
	struct pgokit_error *err;

	if (!p->open.len)
		return bad_heading(p);
	if ((err = find_owner(p, indent)))
		return err;
	if (rest.data[0] == '!')
		return read_metadata(p, rest);
	if (!take_location(&rest, &location) || !take_char(&rest, ':'))
		return bad_line(p);
	p->is_irregular |= indent.len != p->open.len || memchr(indent.data, '\t', indent.len);
	return read_located(p, indent, location, rest);
}

static struct pgokit_error *read_any_line(struct parser *p)
{
	lines_next_raw(&p->in, &p->line);
	// Concatenating files can leave a byte order mark at the start of any line.
	if (p->line.len && p->line.data[0] == '\xef')
		p->line = lines_new(p->line, p->in.path).rest;
	struct str rest = skip_blanks(p->line);
	if (!rest.len || rest.data[0] == '#')
		return NULL;
	return rest.len < p->line.len || is_body_line(rest) ? read_body_line(p, rest)
	                                                    : read_heading(p);
}

// This is the fast path. Most lines are indented exactly as tools write them, and most of those end
// right after their count. Such lines are parsed without first searching for the newline.
static inline struct pgokit_error *read_line(struct parser *p)
{
	struct str rest = skip_spaces(p->in.rest);
	struct str indent = { p->in.rest.data, p->in.rest.len - rest.len };
	struct sample_line line = { 0 };

	if (!indent.len || indent.len > p->open.len || p->is_irregular ||
	    !take_location(&rest, &line.location) || !take_char(&rest, ':'))
		return read_any_line(p);
	if (indent.len < p->open.len && !close_functions(p, indent.len))
		return error_no_memory();
	size_t start = p->in.rest.len - rest.len;
	if (take_char(&rest, ' ') && take_number(&rest, &line.count) && take_char(&rest, '\n')) {
		p->in.rest = rest;
		p->in.number++;
		return push_line(&p->lines, line);
	}
	lines_next_raw(&p->in, &p->line);
	return read_located(p, indent, line.location, str_skip(p->line, start));
}

// Rejects trailing comments and no-break spaces. Names may contain blanks, so either would silently
// become part of a name.
static struct pgokit_error *check_blanks(struct lines in)
{
	struct str line;

	if (!in.rest.len || (!memchr(in.rest.data, '#', in.rest.len) &&
	                     !memchr(in.rest.data, NO_BREAK_SPACE[0], in.rest.len)))
		return NULL;
	while (lines_next(&in, &line)) {
		line = skip_blanks(lines_new(line, in.path).rest);
		const char *fault =
			str_starts_with(line, "#") ? NULL : sample_text_blank_fault(line);
		if (fault)
			return lines_error(&in, "%s", fault);
	}
	return NULL;
}

const char *sample_text_blank_fault(struct str text)
{
	if (str_contains(text, " #") || str_contains(text, "\t#"))
		return "a comment needs a line of its own, since names may hold '#'";
	return str_contains(text, NO_BREAK_SPACE) ? "the line has a no-break space; use a plain one"
	                                          : NULL;
}

// `text` must hold only whole functions. The profile keeps no pointer into it.
static struct pgokit_error *read_functions(struct parser *p, struct str text)
{
	p->in.rest = text;
	struct pgokit_error *err = check_blanks(p->in);
	while (!err && p->in.rest.len)
		err = read_line(p);
	return err || (close_functions(p, 0) && finish_waiting(p)) ? err : error_no_memory();
}

struct pgokit_error *sample_read_text(struct str text, const char *path,
                                      struct sample_profile *profile)
{
	AUTO(parser_free) struct parser p = { .profile = profile, .in.path = path };
	struct pgokit_error *err = lines_check_encoding(text, path);

	return err ? err : read_functions(&p, text);
}

// Returns the prefix of `text` that is sure to hold only whole functions. It ends before the last
// complete line that is certainly a heading, and is empty if no such line follows the first line.
static struct str whole_functions(struct str text)
{
	struct str before, line;

	str_split_last(text, '\n', &text, &line);
	for (; str_split_last(text, '\n', &before, &line); text = before)
		if (sample_text_is_heading(line))
			return (struct str){ text.data, before.len + 1 };
	return (struct str){ text.data, 0 };
}

static struct pgokit_error *read_piece(struct parser *p, struct str text)
{
	sample_text_outliner_start(&p->outliner, text);
	sample_feed_enter(&p->feed);
	return sample_feed_leave(&p->feed, read_functions(p, text));
}

static struct pgokit_error *read_pieces(struct parser *p, struct input *in)
{
	struct pgokit_error *err;
	struct str text;

	for (uint64_t offset = 0, size = PIECE_SIZE; offset < in->size; offset += text.len) {
		bool is_last = size >= in->size - offset;
		if ((err = input_view(in, offset, (size_t)min_u64(size, in->size - offset), &text)))
			return err;
		if ((err = lines_check_encoding(text, in->path))) {
			// Check the whole file, since a piece cannot show what is wrong, or where.
			error_free(err);
			if ((err = input_contents(in, &text)) ||
			    (err = lines_check_encoding(text, in->path)))
				return err;
			return read_piece(p, str_skip(text, (size_t)offset));
		}
		text = is_last ? text : whole_functions(text);
		// If the piece held no whole function, try again with one of twice the size.
		size = text.len ? PIECE_SIZE : 2 * size;
		if ((err = read_piece(p, text)))
			return err;
	}
	return NULL;
}

struct pgokit_error *sample_read_text_input(struct input *in, struct sample_outlet outlet,
                                            struct sample_profile *profile)
{
	AUTO(parser_free) struct parser p = { .profile = profile,
		                              .feed = { .outlet = outlet, .part = profile },
		                              .outliner = { .feed = &p.feed, .names = &p.names },
		                              .in.path = in->path };
	struct pgokit_error *err = read_pieces(&p, in);

	return err ? err : sample_feed_finish(&p.feed);
}
