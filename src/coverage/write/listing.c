#include "coverage/write/listing.h"

#include "coverage/write/annotations.h"
#include "coverage/write/fields.h"
#include "coverage/write/terminal.h"

enum {
	NUMBER_WIDTH = 5,
	COUNT_WIDTH = 7,
};

// In the order in which they come below a line.
enum attachment_kind {
	ATTACHED_EXPANSION,
	ATTACHED_INSTANTIATION,
	ATTACHED_BRANCHES,
	ATTACHED_DECISIONS,
};

struct attachment {
	uint32_t line;
	enum attachment_kind kind;
	uint32_t column;   // of an expansion
	size_t first, end; // in the view's list of that kind, or in the file's definitions
};

struct listing {
	const struct listing_context *context;
	const struct source *source;
	const struct source_file *file; // NULL unless it is of a whole file
	unsigned depth;
	struct view view;
	VECTOR(struct attachment) attachments;
};

static void listing_free(struct listing *listing)
{
	view_free(&listing->view);
	free(listing->attachments.items);
}

static const struct source *macro_source(const struct listing *listing, const struct expansion *use)
{
	return &listing->context->macros
	                ->items[use->function->parts[use->region->expanded_part].file->index];
}

static bool attach_expansions(struct listing *listing)
{
	for (size_t i = 0; i < listing->view.expansions.len; i++) {
		const struct expansion *use = &listing->view.expansions.items[i];
		const struct position at = use->region->range.start;
		if (part_regions(use->function, use->region->expanded_part).len &&
		    macro_source(listing, use)->is_read &&
		    !VECTOR_PUSH(&listing->attachments,
		                 (struct attachment){ at.line, ATTACHED_EXPANSION, at.column, i,
		                                      i + 1 }))
			return false;
	}
	return true;
}

static bool attach_instantiations(struct listing *listing)
{
	const struct source_file *file = listing->file;

	for (size_t first = 0, end; first < file->definitions.len; first = end) {
		end = file_instantiations_end(file, first);
		for (size_t i = first; end - first > 1 && i < end; i++)
			if (!VECTOR_PUSH(&listing->attachments,
			                 (struct attachment){
						 function_last_line(file->definitions.items[i]),
						 ATTACHED_INSTANTIATION, 0, i, i + 1 }))
				return false;
	}
	return true;
}

// Neighbours in the list that are on one line share a box.
static bool attach_to_line(struct listing *listing, enum attachment_kind kind, size_t index,
                           uint32_t line)
{
	struct attachment *last =
		index ? &listing->attachments.items[listing->attachments.len - 1] : NULL;

	if (!last || last->line != line)
		return VECTOR_PUSH(&listing->attachments,
		                   (struct attachment){ line, kind, 0, index, index + 1 });
	last->end++;
	return true;
}

static int compare_attachments(const void *left, const void *right)
{
	const struct attachment *a = left, *b = right;

	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	return a->column != b->column ? COMPARE(a->column, b->column) : COMPARE(a->first, b->first);
}

static bool list_attachments(struct listing *listing)
{
	const struct show_options *options = listing->context->options;
	const struct view *view = &listing->view;

	if ((options->shows_expansions && !attach_expansions(listing)) ||
	    (options->shows_instantiations && listing->file && !attach_instantiations(listing)))
		return false;
	for (size_t i = 0; options->branches != BRANCHES_HIDDEN && i < view->branches.len; i++)
		if (!attach_to_line(listing, ATTACHED_BRANCHES, i,
		                    view->branches.items[i].range.start.line))
			return false;
	for (size_t i = 0; options->shows_decisions && i < view->decisions.len; i++)
		if (!attach_to_line(listing, ATTACHED_DECISIONS, i,
		                    view->decisions.items[i]->range.end.line))
			return false;
	mem_sort(listing->attachments.items, listing->attachments.len, sizeof(struct attachment),
	         compare_attachments);
	return true;
}

static size_t margin_width(const struct show_options *options)
{
	return NUMBER_WIDTH + 1 + (options->shows_line_counts ? COUNT_WIDTH + 1 : 0);
}

static void write_margin(const struct listing *listing, uint32_t number,
                         const struct line_coverage *line)
{
	const struct show_options *options = listing->context->options;
	struct buffer *out = listing->context->out;
	char digits[16];
	size_t len = (size_t)(put_number(digits, number, '|') - digits);

	if (number > LISTING_MAX_WHOLE_NUMBER && !options->has_whole_line_numbers) {
		digits[NUMBER_WIDTH] = '|';
		len = NUMBER_WIDTH + 1;
	}
	write_nesting(listing->depth, out);
	buffer_fill(out, ' ', NUMBER_WIDTH + 1 - min_u64(len, NUMBER_WIDTH + 1));
	buffer_bytes(out, digits, len);
	if (!options->shows_line_counts)
		return;
	const struct short_count count =
		shorten_count(options->has_binary_counts ? line->count != 0 : line->count);
	const char *color = options->has_colors && line->has_several_regions ? COLOR_MAGENTA : NULL;
	const size_t width = line->is_code ? count.len : 0;
	buffer_fill(out, ' ', COUNT_WIDTH - width);
	color_start(out, color);
	buffer_bytes(out, count.text, width);
	color_end(out, color);
	buffer_char(out, '|');
}

static void write_colored(struct str text, const char *color, struct buffer *out)
{
	color_start(out, color);
	buffer_str(out, text);
	color_end(out, color);
}

// Code that never ran is on red, and the macro that starts at `macro_column` is on cyan. A gap is
// red only after red code.
static void write_source(const struct listing *listing, uint32_t number,
                         const struct line_coverage *line, uint32_t macro_column)
{
	const struct str text = source_line(listing->source, number);
	const struct segment *carried = line->carried;
	const bool has_colors = listing->context->options->has_colors;
	struct buffer *out = listing->context->out;
	bool is_missed =
		has_colors && carried && !carried->is_gap && carried->is_counted && !carried->count;
	const char *color = is_missed ? COLOR_ON_RED : NULL;
	size_t written = 0;

	for (size_t i = 0; has_colors && i < line->segment_count; i++) {
		const struct segment *segment = &line->segments[i];
		const size_t end = min_u64(max_u64(segment->at.column, 1) - 1, text.len);
		write_colored((struct str){ text.data + written, end - written }, color, out);
		written = end;
		is_missed =
			(!segment->is_gap || is_missed) && segment->is_counted && !segment->count;
		color = is_missed                     ? COLOR_ON_RED
		        : written + 1 == macro_column ? COLOR_ON_CYAN
		                                      : NULL;
	}
	write_colored(str_skip(text, written), color, out);
	buffer_char(out, '\n');
}

static void write_divider(const struct listing *listing)
{
	struct buffer *out = listing->context->out;

	write_nesting(listing->depth, out);
	buffer_text(out, "  ");
	buffer_fill(out, '-', margin_width(listing->context->options) + 4);
	buffer_char(out, '\n');
}

static void write_heading(const struct listing_context *context, struct str name)
{
	const char *color = context->options->has_colors ? COLOR_CYAN : NULL;

	color_start(context->out, color);
	write_tidy_path(context->out, name);
	buffer_text(context->out, ":\n");
	color_end(context->out, color);
}

static struct pgokit_error *write_lines(struct listing *listing);

static struct pgokit_error *write_part(const struct listing_context *context,
                                       const struct source *source,
                                       const struct covered_function *function, uint32_t part,
                                       unsigned depth)
{
	AUTO(listing_free) struct listing listing = { .context = context,
		                                      .source = source,
		                                      .depth = depth };
	struct pgokit_error *err = view_part(&listing.view, function, part);

	return err ? err : write_lines(&listing);
}

static struct pgokit_error *write_instantiation(const struct listing *listing,
                                                const struct covered_function *function)
{
	const struct listing_context *context = listing->context;
	const char *color = context->options->has_colors ? COLOR_RED : NULL;
	struct buffer *out = context->out;

	write_nesting(listing->depth + 1, out);
	buffer_char(out, ' ');
	if (function->count) {
		write_heading(context, function->shown_name);
		return write_part(context, listing->source, function, function->body,
		                  listing->depth + 1);
	}
	color_start(out, color);
	buffer_text(out, "Unexecuted instantiation: ");
	buffer_str(out, function->shown_name);
	buffer_char(out, '\n');
	color_end(out, color);
	return NULL;
}

static struct pgokit_error *write_attachment(const struct listing *listing,
                                             const struct attachment *attachment)
{
	const struct listing_context *context = listing->context;
	const struct view *view = &listing->view;

	if (attachment->kind == ATTACHED_INSTANTIATION)
		return write_instantiation(listing,
		                           listing->file->definitions.items[attachment->first]);
	if (attachment->kind == ATTACHED_EXPANSION) {
		const struct expansion *use = &view->expansions.items[attachment->first];
		return write_part(context, macro_source(listing, use), use->function,
		                  use->region->expanded_part, listing->depth + 2);
	}
	for (size_t i = attachment->first; i < attachment->end; i++) {
		if (attachment->kind == ATTACHED_BRANCHES)
			write_branch(context->options, &view->branches.items[i], listing->depth + 1,
			             context->out);
		else
			write_decision(context->options, view->decisions.items[i],
			               listing->depth + 1, context->out);
		buffer_checkpoint(context->out);
	}
	return NULL;
}

// `*next` is the first attachment that has not been written.
static struct pgokit_error *write_line(const struct listing *listing, uint32_t number,
                                       const struct line_coverage *line, size_t *next)
{
	const struct show_options *options = listing->context->options;
	const struct attachment *attachments = listing->attachments.items;
	struct buffer *out = listing->context->out;
	const size_t first = *next;
	struct pgokit_error *err;

	while (*next < listing->attachments.len && attachments[*next].line == number)
		++*next;
	write_margin(listing, number, line);
	write_source(listing, number, line, first < *next ? attachments[first].column : 0);
	if (options->shows_region_counts)
		write_region_counts(line, listing->depth, margin_width(options), out);
	for (size_t i = first; i < *next; i++) {
		write_divider(listing);
		// The line comes again for each further macro, with that one in colour.
		if (i > first && attachments[i].kind == ATTACHED_EXPANSION) {
			write_nesting(listing->depth, out);
			buffer_fill(out, ' ', margin_width(options) + (listing->depth != 0));
			write_source(listing, number, line, attachments[i].column);
			write_divider(listing);
		}
		if ((err = write_attachment(listing, &attachments[i])))
			return err;
	}
	if (first < *next)
		write_divider(listing);
	buffer_checkpoint(out);
	return NULL;
}

static struct pgokit_error *write_lines(struct listing *listing)
{
	struct line_walk walk = line_walk_start(&listing->view.segments);
	struct pgokit_error *err = list_attachments(listing) ? NULL : error_no_memory();
	size_t next_attachment = 0;

	for (uint32_t number = listing->file || line_walk_has_ended(&walk) ? 1 : walk.next->at.line;
	     !err && number <= source_line_count(listing->source) &&
	     (listing->file || !line_walk_has_ended(&walk));
	     number++) {
		const struct line_coverage line = line_walk_take(&walk, number);
		err = write_line(listing, number, &line, &next_attachment);
	}
	return err;
}

struct pgokit_error *write_file_listing(const struct listing_context *context,
                                        const struct source_file *file, const char *heading)
{
	AUTO(listing_free) struct listing listing = { .context = context,
		                                      .source = context->source,
		                                      .file = file };
	struct pgokit_error *err = view_file(&listing.view, context->coverage, file);

	if (!err && heading)
		write_heading(context, str_from(heading));
	return err ? err : write_lines(&listing);
}

struct pgokit_error *write_function_listing(const struct listing_context *context,
                                            const struct covered_function *function)
{
	write_heading(context, function->shown_name);
	return write_part(context, context->source, function, function->body, 0);
}
