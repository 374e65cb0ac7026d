#include "base/threads/ordered_output.h"
#include "coverage/views/line_branches.h"
#include "coverage/write/export.h"
#include "coverage/write/fields.h"

struct job {
	const struct coverage *coverage;
	const struct export_options *options;
	struct views views;
};

// The format has no escapes, so the rest of such a name would pass for records.
static struct pgokit_error *check_single_line(struct str name)
{
	return memchr(name.data, '\n', name.len) || memchr(name.data, '\r', name.len)
	               ? error_new(
				 ERROR_UNSUPPORTED,
				 "lcov's format cannot hold a name with a line break, as in '%.*s'",
				 STR_ARGS(name))
	               : NULL;
}

static inline void write_function_row(const char *key, uint64_t number, struct str name,
                                      struct buffer *out)
{
	char *at = buffer_extend(out, MAX_ROW_SIZE + name.len);

	if (at)
		row_end(out, put_text(mempcpy(put_number(put_text(at, key), number, ','), name.data,
		                              name.len),
		                      "\n"));
	buffer_checkpoint(out);
}

static struct pgokit_error *write_functions(const struct source_file *file, struct buffer *out)
{
	const struct function_list *functions = &file->functions;
	struct pgokit_error *err;

	for (size_t i = 0; i < functions->len; i++) {
		const struct covered_function *function = functions->items[i];
		function_list_prefetch(functions, i, true);
		if (function_first_file(function) != file)
			continue;
		if ((err = check_single_line(function->name)))
			return err;
		write_function_row(
			"FN:",
			(function->body ? function->regions[0].range.start : function->start).line,
			function->name, out);
	}
	for (size_t i = 0; i < functions->len; i++) {
		function_list_prefetch(functions, i, true);
		if (function_first_file(functions->items[i]) == file)
			write_function_row("FNDA:", functions->items[i]->count,
			                   functions->items[i]->name, out);
	}
	return NULL;
}

static void write_lines(const struct segments *segments, struct buffer *out)
{
	struct line_walk walk = line_walk_start(segments);
	char *at;

	for (struct line_run run; line_walk_next_run(&walk, &run);) {
		for (uint32_t line = run.first; line <= run.last && (at = row_start(out)); line++) {
			row_end(out, put_number(put_number(put_text(at, "DA:"), line, ','),
			                        run.count, '\n'));
			buffer_checkpoint(out);
		}
	}
}

// llvm-cov lists an outcome that is folded, although its totals leave that out.
static void write_branches(const struct line_branches *branches, bool lists_folded,
                           struct buffer *out)
{
	uint64_t pair = 0;

	FOR_EACH(listed, branches) {
		const struct branch *branch = &listed->branch;
		pair = listed != branches->items && listed[-1].at.line == listed->at.line ? pair + 1
		                                                                          : 0;
		for (unsigned side = 0; side < 2; side++) {
			const bool outcome = side == 0;
			char *at =
				lists_folded || !branch->is_folded[outcome] ? row_start(out) : NULL;
			if (!at)
				continue;
			at = put_number(put_text(at, "BRDA:"), listed->at.line, ',');
			at = put_number(put_number(at, pair, ','), 2 * pair + side, ',');
			row_end(out, branch->counts[false] || branch->counts[true]
			                     ? put_number(at, branch->counts[outcome], '\n')
			                     : put_text(at, "-\n"));
		}
		buffer_checkpoint(out);
	}
}

static void write_tally(const char *found_key, const char *hit_key, struct tally tally,
                        struct buffer *out)
{
	char *at = row_start(out);

	if (at)
		row_end(out,
		        put_number(put_text(put_number(put_text(at, found_key), tally.total, '\n'),
		                            hit_key),
		                   tally.covered, '\n'));
}

static struct pgokit_error *write_details(const struct job *job, const struct source_file *file,
                                          struct view *view, struct buffer *out)
{
	AUTO(line_branches_free) struct line_branches branches = { 0 };
	const enum branch_listing listing = job->coverage->merges_instantiations ? LIST_MERGED
	                                    : job->options->lists_instantiations
	                                            ? LIST_EACH_INSTANTIATION
	                                            : LIST_UNIFIED;
	struct pgokit_error *err;

	if ((err = view_file_segments(view, file)) ||
	    (!job->options->skips_branches && (err = line_branches_list(&branches, file, listing))))
		return err;
	write_lines(&view->segments, out);
	write_branches(&branches, listing != LIST_MERGED, out);
	return NULL;
}

static struct pgokit_error *write_file(void *context, const struct output_part *task)
{
	const struct job *job = context;
	const struct export_options *options = job->options;
	const struct source_file *file = job->coverage->chosen.items[task->index];
	struct buffer *out = task->out;
	struct pgokit_error *err;

	if ((err = check_single_line(str_from(file->path))))
		return err;
	buffer_printf(out, "SF:%s\n", file->path);
	if (!options->is_summary_only && !options->skips_functions &&
	    (err = write_functions(file, out)))
		return err;
	write_tally("FNF:", "FNH:", file->tallies.of[METRIC_FUNCTIONS], out);
	if (!options->is_summary_only &&
	    (err = write_details(job, file, &job->views.items[task->worker], out)))
		return err;
	if (!options->skips_branches)
		write_tally("BRF:", "BRH:", file->tallies.of[METRIC_BRANCHES], out);
	write_tally("LF:", "LH:", file->tallies.of[METRIC_LINES], out);
	buffer_text(out, "end_of_record\n");
	return NULL;
}

struct pgokit_error *export_lcov(const struct coverage *coverage,
                                 const struct export_options *options, struct buffer *out)
{
	AUTO(views_free) struct views views = { 0 };
	struct pgokit_error *err = views_create(&views, coverage->threads);

	return err ? err
	           : write_in_order(&(struct ordered_output){
			     coverage->threads, coverage->chosen.len, write_file,
			     &(struct job){ coverage, options, views }, out, NULL });
}
