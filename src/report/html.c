// Every report is the same HTML page with different JSON embedded in it, which page/model.js reads.
// Each list in the JSON is an array of rows. In a row, symbols and most other strings are indexes
// into the tables "names" and "texts".
#include "report/html.h"

#include <inttypes.h>
#include <stdio.h>

#include "report/demangle.h"
#include "report/page.h"
#include "report/trim.h"

static const unsigned char page[] = {
#include "report_page.inc"
	0
};

struct text_table {
	VECTOR(struct str) texts;
	struct table index;
};

struct writer {
	struct json_writer json;
	const struct report *report;
	struct text_table names, texts;
	struct arena arena;
};

static void writer_free(struct writer *w)
{
	free(w->names.texts.items);
	free(w->texts.texts.items);
	table_free(&w->names.index);
	table_free(&w->texts.index);
	arena_free(&w->arena);
}

static void begin_list(struct writer *w, const char *key)
{
	json_begin(&w->json, key, '[');
}

static void begin(struct writer *w)
{
	begin_list(w, NULL);
}

static void end(struct writer *w)
{
	json_end(&w->json, ']');
}

static void put_number(struct writer *w, uint64_t value)
{
	page_count(&w->json, value);
}

static void put_if_known(struct writer *w, uint64_t value)
{
	if (value == REPORT_UNKNOWN)
		json_null(&w->json, NULL);
	else
		put_number(w, value);
}

static void put_string(struct writer *w, struct str text)
{
	json_string(&w->json, NULL, text);
}

static void put_index(struct writer *w, struct text_table *table, struct str text)
{
	struct table_search search = table_search(str_hash(text));
	size_t index;

	while (table_next_index(&table->index, &search, &index)) {
		if (str_equal(table->texts.items[index], text)) {
			put_number(w, index);
			return;
		}
	}
	index = table->texts.len;
	if (!VECTOR_PUSH(&table->texts, text) || !table_add_index(&table->index, search.key, index))
		w->json.out->failed = true;
	put_number(w, index);
}

static void put_name(struct writer *w, struct str name)
{
	put_index(w, &w->names, name);
}

static void put_text(struct writer *w, struct str text)
{
	put_index(w, &w->texts, text);
}

static void put_hash_as_name(struct writer *w, uint64_t hash)
{
	size_t size = sizeof("0x0123456789abcdef");
	char *digits = arena_array(&w->arena, size, 1);

	if (!digits) {
		w->json.out->failed = true;
		return;
	}
	snprintf(digits, size, "0x%016" PRIx64, hash);
	put_name(w, str_from(digits));
}

static void put_place(struct writer *w, struct report_place place)
{
	put_text(w, place.file);
	put_number(w, place.line);
}

static void put_function(struct writer *w, const struct report_function *function)
{
	put_name(w, function->name);
	put_place(w, function->place);
	put_number(w, function->total);
	put_number(w, function->max);
	put_if_known(w, function->entries);
	put_if_known(w, function->applied);
	put_number(w, function->hottest_line);
	put_number(w, report_is_hot(w->report, function));
	put_number(w, function->inlined);
}

static void put_functions(struct writer *w, const char *key, bool only_inlined)
{
	begin_list(w, key);
	FOR_EACH(function, &w->report->functions) {
		if (function->is_only_inlined != only_inlined)
			continue;
		begin(w);
		put_function(w, function);
		end(w);
		buffer_checkpoint(w->json.out);
	}
	end(w);
}

static void put_problem(struct writer *w, const struct report_problem *problem)
{
	put_string(w, problem->title);
	put_string(w, problem->detail);
	put_string(w, problem->fix);
}

static void put_omissions(struct writer *w)
{
	begin_list(w, "omitted");
	for (enum report_list list = 0; list < REPORT_LIST_COUNT; list++) {
		const struct report_omission *omitted = &w->report->omitted[list];
		begin(w);
		put_number(w, omitted->rows);
		put_number(w, omitted->weight);
		put_number(w, omitted->weighted_rows);
		put_number(w, omitted->marked);
		end(w);
	}
	end(w);
}

static void put_loss(struct writer *w, const struct report_loss *loss)
{
	put_name(w, loss->function);
	put_place(w, loss->place);
	put_number(w, loss->count);
	put_text(w, loss->cause);
	put_text(w, loss->detail);
	put_text(w, loss->fix);
}

static void put_gap(struct writer *w, const struct report_gap *gap)
{
	put_text(w, gap->file);
	put_number(w, gap->functions);
	put_number(w, gap->unprofiled);
}

static void put_source(struct writer *w, struct report_source *const *item)
{
	const struct report_source *source = *item;

	put_text(w, source->path);
	put_string(w, source->text);
	begin(w);
	FOR_EACH(heat, &source->heat) {
		begin(w);
		put_number(w, heat->line);
		put_number(w, heat->count);
		end(w);
	}
	end(w);
	begin(w);
	FOR_EACH(remark, &source->remarks) {
		begin(w);
		put_number(w, remark->line);
		put_number(w, remark->kind);
		put_text(w, remark->text);
		end(w);
	}
	end(w);
}

// These are in the order of the source's counts.
static void put_owners(struct writer *w, struct report_source *const *source)
{
	FOR_EACH(heat, &(*source)->heat)
		put_number(w, heat->function_line);
}

static void put_frame(struct writer *w, const struct report_frame *frame)
{
	put_name(w, frame->name);
	put_number(w, frame->depth);
	put_number(w, frame->offset);
	put_number(w, frame->discriminator);
	put_number(w, frame->total);
	put_number(w, frame->self);
}

static void put_call(struct writer *w, const struct report_call *call)
{
	put_name(w, call->function);
	put_number(w, call->offset);
	put_number(w, call->discriminator);
	begin(w);
	for (size_t i = 0; i < call->target_count; i++) {
		begin(w);
		put_name(w, call->targets[i].name);
		put_number(w, call->targets[i].count);
		end(w);
	}
	end(w);
}

static void put_datum(struct writer *w, const struct report_datum *datum)
{
	if (datum->name.len)
		put_name(w, datum->name);
	else
		put_hash_as_name(w, datum->hash);
	put_number(w, !datum->name.len);
	put_place(w, datum->place);
	put_number(w, datum->accesses);
}

static void put_allocation(struct writer *w, const struct report_allocation *allocation)
{
	put_number(w, allocation->stack);
	put_number(w, allocation->count);
	put_number(w, allocation->bytes);
	put_number(w, allocation->lifetime_ms);
	put_if_known(w, allocation->accesses);
	put_number(w, allocation->is_cold);
}

static void put_stack(struct writer *w, const struct report_stack *stack)
{
	if (stack->name.len)
		put_name(w, stack->name);
	else
		put_hash_as_name(w, stack->hash);
	put_number(w, stack->offset);
	put_number(w, stack->column);
	put_number(w, stack->is_inline);
	put_number(w, stack->callers);
}

#define PUT_ROWS(w, key, rows, put_row)                                                            \
	do {                                                                                       \
		begin_list(w, key);                                                                \
		FOR_EACH(row_, rows) {                                                             \
			begin(w);                                                                  \
			put_row(w, row_);                                                          \
			end(w);                                                                    \
			buffer_checkpoint((w)->json.out);                                          \
		}                                                                                  \
		end(w);                                                                            \
	} while (0)

// Writes the symbol, and then its demangled form if that differs.
static void put_spellings(struct writer *w, const struct str *name)
{
	AUTO(buffer_free) struct buffer readable = { 0 };

	demangle(*name, &readable);
	w->json.out->failed |= readable.failed;
	put_string(w, *name);
	if (!str_equal(*name, buffer_contents(&readable)))
		put_string(w, buffer_contents(&readable));
}

static void put_summary(struct writer *w)
{
	const struct report *report = w->report;

	begin_list(w, "summary");
	put_string(w, report->title);
	put_number(w, report->kind);
	put_number(w, report->total);
	put_number(w, report->hot_threshold);
	put_number(w, report->is_judged);
	put_number(w, report->applied);
	put_number(w, report->judged);
	put_number(w, report->recovered);
	put_number(w, report->program_functions);
	put_number(w, report->functions_run);
	end(w);
	begin_list(w, "notes");
	FOR_EACH(note, &report->notes)
		put_string(w, *note);
	end(w);
}

static void put_report(struct writer *w)
{
	const struct report *report = w->report;

	json_begin(&w->json, NULL, '{');
	put_summary(w);
	put_omissions(w);
	put_functions(w, "functions", false);
	put_functions(w, "inlined", true);
	PUT_ROWS(w, "problems", &report->problems, put_problem);
	PUT_ROWS(w, "losses", &report->losses, put_loss);
	PUT_ROWS(w, "gaps", &report->gaps, put_gap);
	PUT_ROWS(w, "sources", &report->sources, put_source);
	PUT_ROWS(w, "owners", &report->sources, put_owners);
	PUT_ROWS(w, "frames", &report->frames, put_frame);
	PUT_ROWS(w, "calls", &report->calls, put_call);
	PUT_ROWS(w, "data", &report->data, put_datum);
	PUT_ROWS(w, "allocations", &report->allocations, put_allocation);
	PUT_ROWS(w, "stacks", &report->stacks, put_stack);
	PUT_ROWS(w, "names", &w->names.texts, put_spellings);
	begin_list(w, "texts");
	FOR_EACH(text, &w->texts.texts)
		put_string(w, *text);
	end(w);
	json_end(&w->json, '}');
}

static void warn_of_omissions(const struct report *report, const struct warnings *warnings)
{
	static const char *const nouns[REPORT_LIST_COUNT] = {
		[REPORT_FUNCTIONS] = "functions",   [REPORT_LOSSES] = "losses",
		[REPORT_GAPS] = "unprofiled files", [REPORT_SOURCES] = "source files",
		[REPORT_FRAMES] = "inline frames",  [REPORT_CALLS] = "call sites",
		[REPORT_DATA] = "data objects",     [REPORT_ALLOCATIONS] = "heap contexts",
	};

	for (enum report_list list = 0; list < REPORT_LIST_COUNT; list++)
		if (report->omitted[list].rows)
			warning(warnings,
			        "to stay small enough for a browser, the page leaves out %" PRIu64
			        " of the %s, those with the lowest counts",
			        report->omitted[list].rows, nouns[list]);
}

struct pgokit_error *report_write_html(struct report *report, const struct warnings *warnings,
                                       struct buffer *out)
{
	AUTO(writer_free) struct writer w = { .json = page_json(out), .report = report };

	w.json.multiline_levels = 1;
	if (!report_trim(report))
		return error_no_memory();
	warn_of_omissions(report, warnings);
	page_write_start(page, out);
	page_begin_data(PAGE_MAIN_DATA, out);
	put_report(&w);
	page_end_data(out);
	page_write_end(page, out);
	return buffer_error(out);
}
