#include "coverage/write/table.h"

#include <inttypes.h>

#include "coverage/views/summary.h"
#include "coverage/write/terminal.h"

enum {
	MIN_NAME_WIDTH = 25
};

#define GOOD_PERCENT 80.0

// Each metric has three columns: its total, how many are missed, and the covered share. A metric
// without titles is not in the table.
struct column_group {
	const char *titles[3];
	int widths[3];
};

static const struct column_group file_columns[METRIC_COUNT] = {
	[METRIC_REGIONS] = { { "Regions", "Missed Regions", "Cover" }, { 12, 18, 10 } },
	[METRIC_FUNCTIONS] = { { "Functions", "Missed Functions", "Executed" }, { 12, 18, 10 } },
	[METRIC_INSTANTIATIONS] = { { "Instantiations", "Missed Insts.", "Executed" },
	                            { 16, 16, 10 } },
	[METRIC_LINES] = { { "Lines", "Missed Lines", "Cover" }, { 12, 18, 10 } },
	[METRIC_BRANCHES] = { { "Branches", "Missed Branches", "Cover" }, { 12, 18, 10 } },
	[METRIC_CONDITIONS] = { { "MC/DC Conditions", "Missed Conditions", "Cover" },
	                        { 20, 21, 10 } },
};

static const struct column_group function_columns[METRIC_COUNT] = {
	[METRIC_REGIONS] = { { "Regions", "Miss", "Cover" }, { 10, 8, 8 } },
	[METRIC_LINES] = { { "Lines", "Miss", "Cover" }, { 10, 8, 8 } },
	[METRIC_BRANCHES] = { { "Branches", "Miss", "Cover" }, { 10, 8, 8 } },
	[METRIC_CONDITIONS] = { { "MC/DC Conditions", "Miss", "Cover" }, { 20, 8, 8 } },
};

struct printer {
	const struct table_style *style;
	const struct column_group *columns;
	struct buffer *out;
};

// The table of functions always has regions.
static bool is_shown(const struct printer *printer, size_t metric)
{
	return printer->columns[metric].titles[0] &&
	       (printer->style->shows[metric] ||
	        (printer->columns == function_columns && metric == METRIC_REGIONS));
}

static void pad_name(const struct printer *printer, size_t len)
{
	const size_t width = max_u64(printer->style->name_width, MIN_NAME_WIDTH);

	buffer_fill(printer->out, ' ', width - min_u64(len, width));
}

static void write_divider(const struct printer *printer)
{
	size_t width = max_u64(printer->style->name_width, MIN_NAME_WIDTH);

	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		for (size_t i = 0; i < 3 && is_shown(printer, metric); i++)
			width += (size_t)printer->columns[metric].widths[i];
	buffer_fill(printer->out, '-', width);
	buffer_char(printer->out, '\n');
}

static void write_titles(const struct printer *printer, const char *first)
{
	buffer_text(printer->out, first);
	pad_name(printer, strlen(first));
	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		for (size_t i = 0; i < 3 && is_shown(printer, metric); i++)
			buffer_printf(printer->out, "%*s", printer->columns[metric].widths[i],
			              printer->columns[metric].titles[i]);
	buffer_char(printer->out, '\n');
	write_divider(printer);
}

// In llvm-cov, the missed branches and conditions take the colour of the lines, and so do their
// shares in the table of files.
static const char *color_of(const struct printer *printer, const struct tallies *tallies,
                            size_t metric, bool is_share)
{
	const bool has_own =
		metric < METRIC_BRANCHES || (is_share && printer->columns == function_columns);
	const struct tally tally = tallies->of[has_own ? metric : METRIC_LINES];

	if (!printer->style->has_colors ||
	    (!is_share && (metric == METRIC_FUNCTIONS || metric == METRIC_INSTANTIATIONS)))
		return NULL;
	return tally.covered == tally.total           ? COLOR_GREEN
	       : tally_percent(tally) >= GOOD_PERCENT ? COLOR_YELLOW
	                                              : COLOR_RED;
}

static void write_cells(const struct printer *printer, const struct tallies *tallies, size_t metric)
{
	const int *widths = printer->columns[metric].widths;
	const struct tally tally = tallies->of[metric];
	const char *color = color_of(printer, tallies, metric, false);
	struct buffer *out = printer->out;

	buffer_printf(out, "%*" PRIu64, widths[0], tally.total);
	color_start(out, color);
	buffer_printf(out, "%*" PRIu64, widths[1], tally.total - tally.covered);
	color_end(out, color);
	if (!tally.total && printer->columns == file_columns) {
		buffer_printf(out, "%*s", widths[2], "-");
		return;
	}
	color_start(out, color = color_of(printer, tallies, metric, true));
	buffer_printf(out, "%*.2f%%", widths[2] - 1, tally_percent(tally));
	color_end(out, color);
}

static void write_row(const struct printer *printer, struct str name, const struct tallies *tallies)
{
	const size_t start = printer->out->len;

	if (printer->columns == file_columns)
		write_tidy_path(printer->out, name);
	else
		buffer_str(printer->out, name);
	pad_name(printer, printer->out->len - start);
	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		if (is_shown(printer, metric))
			write_cells(printer, tallies, metric);
	buffer_char(printer->out, '\n');
	buffer_checkpoint(printer->out);
}

void write_file_table(struct table_style *style, const struct table_row *rows, size_t len,
                      struct table_row total, struct buffer *out)
{
	const struct printer printer = { style, file_columns, out };
	size_t empty_count = 0;

	for (size_t i = 0; i < len; i++)
		style->name_width = max_u64(style->name_width, rows[i].name.len);
	write_titles(&printer, "Filename");
	for (size_t i = 0; i < len; i++)
		if (rows[i].tallies.of[METRIC_FUNCTIONS].total)
			write_row(&printer, rows[i].name, &rows[i].tallies);
	for (size_t i = 0; i < len && !style->hides_empty_files; i++) {
		if (rows[i].tallies.of[METRIC_FUNCTIONS].total)
			continue;
		if (!empty_count++)
			buffer_text(out, "\nFiles which contain no functions:\n");
		write_row(&printer, rows[i].name, &rows[i].tallies);
	}
	write_divider(&printer);
	write_row(&printer, total.name, &total.tallies);
}

struct pgokit_error *write_report(const struct coverage *coverage, struct table_style *style,
                                  struct buffer *out)
{
	const struct source_files *files = &coverage->chosen;
	const size_t skipped = files->len > 1 ? common_folder_length(files->items, files->len) : 0;
	AUTO_FREE struct table_row *rows = mem_array(files->len, sizeof(*rows));

	if (!rows)
		return error_no_memory();
	for (size_t i = 0; i < files->len; i++)
		rows[i] = (struct table_row){ str_from(files->items[i]->path + skipped),
			                      files->items[i]->tallies };
	write_file_table(style, rows, files->len,
	                 (struct table_row){ str_from("TOTAL"), coverage->totals }, out);
	return NULL;
}

static struct pgokit_error *write_function_table(const struct source_file *file,
                                                 struct table_style *style, struct view *scratch,
                                                 struct buffer *out)
{
	const struct printer printer = { style, function_columns, out };
	struct tallies total = { 0 }, one;
	struct pgokit_error *err;

	FOR_EACH(function, &file->functions)
		if (function_first_file(*function) == file)
			style->name_width = max_u64(style->name_width, (*function)->shown_name.len);
	buffer_printf(out, "File '%s':\n", file->path);
	write_titles(&printer, "Name");
	FOR_EACH(function, &file->functions) {
		if (function_first_file(*function) != file)
			continue;
		if ((err = summarize_function(*function, scratch, &one)))
			return err;
		write_row(&printer, (*function)->shown_name, &one);
		tallies_add(&total, &one);
	}
	if (total.of[METRIC_FUNCTIONS].total) {
		write_divider(&printer);
		write_row(&printer, str_from("TOTAL"), &total);
	}
	return NULL;
}

struct pgokit_error *write_function_report(const struct coverage *coverage,
                                           struct table_style *style, struct buffer *out)
{
	AUTO(view_free) struct view scratch = { 0 };
	struct pgokit_error *err = NULL;

	for (size_t i = 0; !err && i < coverage->chosen.len; i++) {
		if (i)
			buffer_char(out, '\n');
		err = write_function_table(coverage->chosen.items[i], style, &scratch, out);
	}
	return err;
}
