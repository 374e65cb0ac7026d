// The object has these members, which page/listing.js reads:
//
//   text       the lines of the source
//   view       [runs of lines, segments, branches, decisions] of the whole file
//   pieces     what the other members and later pieces refer to by index. A piece is the text of a
//              macro, as [path, first line, lines], or the view of a macro's use or of an
//              instantiation, which has two more items: its uses of macros, and its text or null.
//   functions  for each: [name, first line, column, last line, count, view or null, uses of macros]
//
// A use of a macro is its range and its view. Equal pieces are written once, which matters where a
// test framework's macros are used thousands of times.
#include "coverage/html/file_data.h"

#include "coverage/html/items.h"
#include "coverage/views/line_branches.h"

struct writer {
	const struct file_context *context;
	const struct show_options *options;
	struct json_writer json;
	struct table pieces; // from the hash of each to its index
	struct view view;
	uint64_t *stamp;
	uint64_t stamped; // the offset in the output up to which `stamp` covers it
};

static void writer_free(struct writer *w)
{
	table_free(&w->pieces);
	view_free(&w->view);
}

static void update_stamp(struct writer *w)
{
	const struct buffer *out = w->json.out;

	if (w->stamp && !out->failed)
		*w->stamp =
			mix_u64(*w->stamp) ^
			str_hash(str_skip(buffer_contents(out), (size_t)(w->stamped - out->start)));
	w->stamped = buffer_offset(out);
}

static void checkpoint(struct writer *w)
{
	if (buffer_offset(w->json.out) - w->stamped < BUFFER_DRAIN_SIZE)
		return;
	update_stamp(w);
	buffer_checkpoint(w->json.out);
}

static struct pgokit_error *add_piece(struct writer *w, const struct buffer *piece, size_t *index)
{
	const uint64_t hash = str_hash(buffer_contents(piece));

	if (piece->failed)
		return error_no_memory();
	if (table_get_index(&w->pieces, hash, index))
		return NULL;
	*index = w->pieces.len;
	buffer_str(json_value(&w->json, NULL), buffer_contents(piece));
	checkpoint(w);
	return table_add_index(&w->pieces, hash, *index) ? NULL : error_no_memory();
}

static void put_lines(struct writer *w, struct json_writer *json, const char *key,
                      const struct source *source, struct line_span span)
{
	json_begin(json, key, '[');
	for (uint64_t line = max_u64(span.first, 1);
	     line <= min_u64(span.last, source_line_count(source)); line++) {
		put_source_line(json, source_line(source, (uint32_t)line));
		checkpoint(w);
	}
	json_end(json, ']');
}

// Writes the first two items of a view, from `w->view`.
static void put_counts(struct writer *w, struct json_writer *json)
{
	struct line_walk walk = line_walk_start(&w->view.segments);

	json_begin(json, NULL, '[');
	for (struct line_run run; line_walk_next_run(&walk, &run); checkpoint(w))
		put_line_run(json, w->options, &run);
	json_end(json, ']');
	json_begin(json, NULL, '[');
	FOR_EACH(segment, &w->view.segments) {
		put_segment(json, w->options, segment);
		checkpoint(w);
	}
	json_end(json, ']');
}

static struct pgokit_error *put_file_branches(struct writer *w)
{
	AUTO(line_branches_free) struct line_branches branches = { 0 };
	struct pgokit_error *err = line_branches_list(&branches, w->context->file, LIST_MERGED);

	if (err)
		return err;
	json_begin(&w->json, NULL, '[');
	FOR_EACH(listed, &branches) {
		put_branch(&w->json, w->options, &listed->branch,
		           listed->is_in_macro ? &listed->at : NULL);
		checkpoint(w);
	}
	json_end(&w->json, ']');
	return NULL;
}

// The branches of the part and of the macros that it uses. `use` is NULL outside those macros.
static void put_part_branches(const struct writer *w, struct json_writer *json,
                              const struct covered_function *function, uint32_t part,
                              const struct position *use)
{
	const struct branch_slice branches = part_branches(function, part);
	const struct region_slice regions = part_regions(function, part);

	FOR_EACH(branch, &branches)
		if (!branch_is_constant(branch))
			put_branch(json, w->options, branch, use);
	FOR_EACH(region, &regions)
		if (region_is_expansion(region))
			put_part_branches(w, json, function, region->expanded_part,
			                  use ? use : &region->range.start);
}

static struct pgokit_error *put_file_view(struct writer *w)
{
	const struct source_file *file = w->context->file;
	struct pgokit_error *err;

	json_begin(&w->json, "view", '[');
	if ((err = view_file_segments(&w->view, file)))
		return err;
	put_counts(w, &w->json);
	if ((err = put_file_branches(w)))
		return err;
	// Each decision names the instantiation that it is from, which view_file() does not tell.
	json_begin(&w->json, NULL, '[');
	FOR_EACH(item, &file->functions) {
		const struct covered_function *function = *item;
		if (!w->options->shows_decisions || function->is_filtered_out)
			continue;
		for (size_t i = 0; i < function->decision_count; i++)
			if (function->parts[function->decisions[i].part].file == file)
				put_decision(&w->json, &function->decisions[i], function);
		checkpoint(w);
	}
	json_end(&w->json, ']');
	json_end(&w->json, ']');
	return NULL;
}

static struct pgokit_error *add_macro_text(struct writer *w, const struct source_file *file,
                                           struct region_slice regions, size_t *index)
{
	AUTO(buffer_free) struct buffer piece = { 0 };
	struct json_writer json = page_json(&piece);
	struct line_span span = { UINT32_MAX, 0 };

	FOR_EACH(region, &regions) {
		span.first = (uint32_t)min_u64(span.first, max_u64(region->range.start.line, 1));
		span.last = (uint32_t)max_u64(span.last, region->range.end.line);
	}
	json_begin(&json, NULL, '[');
	json_string(&json, NULL, str_from(file->path));
	json_number(&json, NULL, span.first);
	put_lines(w, &json, NULL, &w->context->macros->items[file->index], span);
	json_end(&json, ']');
	return add_piece(w, &piece, index);
}

static struct pgokit_error *add_part(struct writer *w, const struct covered_function *function,
                                     uint32_t part, size_t *index);

static struct pgokit_error *put_uses(struct writer *w, struct json_writer *json,
                                     const struct covered_function *function, uint32_t part)
{
	const struct region_slice regions = part_regions(function, part);
	struct pgokit_error *err;
	size_t index = 0;

	json_begin(json, NULL, '[');
	FOR_EACH(region, &regions) {
		if (!w->options->shows_expansions || !region_is_expansion(region) ||
		    !part_regions(function, region->expanded_part).len)
			continue;
		if ((err = add_part(w, function, region->expanded_part, &index)))
			return err;
		json_begin(json, NULL, '[');
		put_range(json, region->range);
		json_number(json, NULL, index);
		json_end(json, ']');
	}
	json_end(json, ']');
	return NULL;
}

static struct pgokit_error *add_part(struct writer *w, const struct covered_function *function,
                                     uint32_t part, size_t *index)
{
	AUTO(buffer_free) struct buffer piece = { 0 };
	struct json_writer json = page_json(&piece);
	struct pgokit_error *err;
	size_t text = 0;

	json_begin(&json, NULL, '[');
	if ((err = view_part_segments(&w->view, function, part)))
		return err;
	put_counts(w, &json);
	json_begin(&json, NULL, '[');
	put_part_branches(w, &json, function, part, NULL);
	json_end(&json, ']');
	json_begin(&json, NULL, '[');
	for (size_t i = 0; w->options->shows_decisions && i < function->decision_count; i++)
		if (function->decisions[i].part == part)
			put_decision(&json, &function->decisions[i], NULL);
	json_end(&json, ']');
	if ((err = put_uses(w, &json, function, part)))
		return err;
	if (part == function->body)
		json_null(&json, NULL);
	else if ((err = add_macro_text(w, function->parts[part].file, part_regions(function, part),
	                               &text)))
		return err;
	else
		json_number(&json, NULL, text);
	json_end(&json, ']');
	return add_piece(w, &piece, index);
}

static struct pgokit_error *put_function(struct writer *w, struct json_writer *json,
                                         const struct covered_function *function, bool has_view)
{
	struct pgokit_error *err;
	size_t view = 0;

	json_begin(json, NULL, '[');
	put_function_name(json, function);
	json_number(json, NULL, function->start.line);
	json_number(json, NULL, function->start.column);
	json_number(json, NULL, function_last_line(function));
	put_count(json, w->options, function->count);
	if (!has_view)
		json_null(json, NULL);
	else if ((err = add_part(w, function, function->body, &view)))
		return err;
	else
		json_number(json, NULL, view);
	err = put_uses(w, json, function, function->body);
	json_end(json, ']');
	return err;
}

// The pieces go out as they are made, while the list that refers to them waits.
static struct pgokit_error *put_pieces_and_functions(struct writer *w)
{
	const struct source_file *file = w->context->file;
	AUTO(buffer_free) struct buffer functions = { 0 };
	struct json_writer json = page_json(&functions);
	struct pgokit_error *err;

	json_begin(&w->json, "pieces", '[');
	json_begin(&json, NULL, '[');
	for (size_t first = 0, end; first < file->definitions.len; first = end) {
		end = file_instantiations_end(file, first);
		for (size_t i = first; i < end; i++)
			if (!file->definitions.items[i]->is_filtered_out &&
			    (err = put_function(w, &json, file->definitions.items[i],
			                        w->options->shows_instantiations &&
			                                end - first > 1)))
				return err;
	}
	json_end(&json, ']');
	json_end(&w->json, ']');
	buffer_str(json_value(&w->json, "functions"), buffer_contents(&functions));
	return buffer_error(&functions);
}

struct pgokit_error *write_file_data(const struct file_context *context, struct buffer *out,
                                     uint64_t *stamp)
{
	AUTO(writer_free) struct writer w = { .context = context,
		                              .options = context->options,
		                              .json = page_json(out),
		                              .stamp = stamp,
		                              .stamped = buffer_offset(out) };
	struct pgokit_error *err;

	if (stamp)
		*stamp = str_hash(str_from(context->file->path));
	json_begin(&w.json, NULL, '{');
	put_lines(&w, &w.json, "text", context->source, (struct line_span){ 1, UINT32_MAX });
	if ((err = put_file_view(&w)) || (err = put_pieces_and_functions(&w)))
		return err;
	json_end(&w.json, '}');
	update_stamp(&w);
	return buffer_error(out);
}
