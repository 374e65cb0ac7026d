#include <ctype.h>

#include "base/io/lines.h"
#include "sample/order.h"
#include "sample/read/readers.h"
#include "sample/write/writers.h"

struct text_writer {
	struct sample_fitted *fitted;
	struct buffer *out;
	const struct name *unfit; // a name that would read back as something else
};

// Whether the text reader would parse the name correctly in any position. The format has no
// quoting.
static bool is_plain(const struct name *name)
{
	if (!name->len || str_trim(name_str(name)).len < name->len || strchr(name->text, '\n') ||
	    name->text[0] == '#' || sample_text_blank_fault(name_str(name)))
		return false;
	for (const char *at = name->text; (at = strchr(at, ':'));) {
		size_t digits = strspn(++at, "0123456789");
		if (!digits && at == name->text + 1)
			return false;
		if (digits && isblank((unsigned char)at[digits]))
			return false;
	}
	return true;
}

// An inlinee with such a name would be mistaken for a sample count.
static bool starts_like_count(const struct name *name)
{
	return isdigit((unsigned char)name->text[0]) && !sample_name_is_hash(name);
}

static bool fits_heading(const struct name *name)
{
	return name->text[0] != '!' && !str_starts_with(name_str(name), BYTE_ORDER_MARK);
}

static void write_count(struct buffer *out, uint64_t count)
{
	buffer_char(out, ':');
	buffer_decimal(out, count);
}

static void start_line(struct buffer *out, size_t depth, struct sample_location location)
{
	buffer_fill(out, ' ', depth);
	sample_print_location(out, location);
	buffer_text(out, ": ");
}

static void write_targets(struct buffer *out, struct sample_targets targets)
{
	FOR_EACH(target, &targets) {
		buffer_char(out, ' ');
		buffer_str(out, name_str(target->name));
		write_count(out, target->count);
	}
}

static void write_vtables(struct text_writer *w, const struct sample_line *site, size_t depth)
{
	if (!site || !w->fitted->vtables)
		return;
	start_line(w->out, depth, site->location);
	buffer_text(w->out, "vtables");
	write_targets(w->out, sample_sorted_types(site, &w->fitted->scratch, &w->out->failed));
	buffer_text(w->out, " \n");
}

static void write_metadata(struct buffer *out, size_t depth, const char *key, uint64_t value)
{
	buffer_fill(out, ' ', depth);
	buffer_text(out, key);
	buffer_decimal(out, value);
	buffer_char(out, '\n');
}

// The vtable counts of a location are written after its body line. If it has none, they follow its
// last inlinee, and if it has neither, they stand alone.
static void write_body(struct text_writer *w, const struct sample_function *function, size_t depth)
{
	struct sample_fitted *fitted = w->fitted;
	struct buffer *out = w->out;
	struct sample_inlinees inlinees =
		sample_sorted_inlinees(function, &fitted->scratch, &out->failed);

	FOR_EACH(line, &function->lines) {
		start_line(out, depth, line->location);
		buffer_decimal(out, line->count);
		write_targets(out, sample_sorted_targets(line, &fitted->scratch, &out->failed));
		buffer_char(out, '\n');
		write_vtables(w, sample_find_line(&function->vtables, line->location), depth);
	}
	FOR_EACH(site, &function->vtables)
		if (!sample_find_line(&function->lines, site->location) &&
		    !sample_find_inlinees(function, site->location).len)
			write_vtables(w, site, depth);
	FOR_EACH(inlinee, &inlinees) {
		const struct name *name = inlinee->function->name;
		struct sample_location location = inlinee->location;
		if (starts_like_count(name) || str_starts_with(name_str(name), "vtables "))
			w->unfit = name;
		start_line(out, depth, location);
		buffer_str(out, name_str(name));
		write_count(out, inlinee->function->total);
		buffer_char(out, '\n');
		write_body(w, inlinee->function, depth + 1);
		bool is_last = inlinee + 1 == inlinees.items + inlinees.len ||
		               sample_location_compare(inlinee[1].location, location);
		if (is_last && function->vtables.len &&
		    !sample_find_line(&function->lines, location))
			write_vtables(w, sample_find_line(&function->vtables, location), depth);
	}
	if (depth > 1 && !fitted->inlinee_metadata)
		return;
	if (fitted->flags & SAMPLE_PROBES)
		write_metadata(out, depth, "!CFGChecksum: ", function->checksum);
	if (fitted->attributes && function->attributes)
		write_metadata(out, depth, "!Attributes: ", function->attributes);
}

struct pgokit_error *sample_write_text(struct sample_fitted *fitted, struct buffer *out)
{
	struct text_writer w = { fitted, out, NULL };
	bool has_contexts = fitted->flags & SAMPLE_CONTEXTS;
	struct pgokit_error *err;

	FOR_EACH(name, &fitted->names.list)
		if (!is_plain(*name))
			w.unfit = *name;
	FOR_EACH(item, &fitted->functions) {
		const struct sample_function *function = *item;
		if (!has_contexts && !fits_heading(function->name))
			w.unfit = function->name;
		if (!has_contexts)
			buffer_str(out, name_str(function->name));
		else if ((err = sample_spell_context(fitted, function, out)))
			return err;
		write_count(out, function->total);
		write_count(out, function->head);
		buffer_char(out, '\n');
		write_body(&w, function, 1);
		if (fitted->options.split_layout && !function->inlinees.len)
			buffer_text(out, " !Flat\n");
		arena_reset(&fitted->scratch);
	}
	if (w.unfit)
		return error_new(ERROR_UNSUPPORTED,
		                 "the text format cannot hold the name '%.*s'; use --extbinary",
		                 STR_ARGS(name_str(w.unfit)));
	return NULL;
}
