// Cobertura's format was made for Java: a folder is a package, and a file is a class. Each element
// starts with its totals, so the files are gone through twice, first to count and then to write.

#include <inttypes.h>

#include "base/io/path.h"
#include "base/search.h"
#include "base/threads/ordered_output.h"
#include "coverage/views/line_branches.h"
#include "coverage/views/summary.h"
#include "coverage/write/export.h"

struct job {
	const struct coverage *coverage;
	const struct export_options *options;
	struct source_files files; // by folder, then by name
	size_t root_len;           // of the folder that all paths start with
	struct tallies *tallies;   // of the lines and branches that each file lists
	struct views views;
};

static void job_free(struct job *job)
{
	free((void *)job->files.items);
	free(job->tallies);
	views_free(&job->views);
}

// XML 1.0 has no way to write most control characters, or bytes that are not UTF-8. They become
// the visible text \xNN, so that different names stay different.
static void write_text(struct str text, struct buffer *out)
{
	while (text.len) {
		uint32_t code = 0;
		size_t len = str_decode_utf8(text, &code);
		if (len && code && code < 0x80 && strchr("&<>\"'\t\n\r", (int)code))
			buffer_printf(out, "&#%u;", code);
		else if (!len || code < ' ' || code == 0xfffe || code == 0xffff)
			buffer_printf(out, "\\x%02X", (uint8_t)text.data[len = 0]);
		else
			buffer_bytes(out, text.data, len);
		text = str_skip(text, len ? len : 1);
	}
}

static void write_attribute(const char *name, struct str value, struct buffer *out)
{
	buffer_printf(out, " %s=\"", name);
	write_text(value, out);
	buffer_char(out, '"');
}

// A rate rounds down, so that only full coverage shows as 1. With nothing to cover it is 1 too.
static void write_rates(const struct tallies *tallies, struct buffer *out)
{
	static const struct {
		const char *name;
		enum metric metric;
	} rates[] = { { "line-rate", METRIC_LINES }, { "branch-rate", METRIC_BRANCHES } };

	for (size_t i = 0; i < ARRAY_LEN(rates); i++) {
		const struct tally tally = tallies->of[rates[i].metric];
		const uint64_t millionths =
			tally.total ? tally.covered * 1000000 / tally.total : 1000000;
		buffer_printf(out, " %s=\"%g\"", rates[i].name, (double)millionths / 1e6);
	}
	buffer_text(out, " complexity=\"0\"");
}

// The lines and branches of one file.
struct listing {
	struct view *view;
	struct line_branches branches;
};

static void listing_free(struct listing *listing)
{
	line_branches_free(&listing->branches);
}

static struct pgokit_error *list_file(const struct job *job, const struct output_part *task,
                                      struct listing *out)
{
	const struct source_file *file = job->files.items[task->index];
	struct pgokit_error *err =
		view_file_segments(out->view = &job->views.items[task->worker], file);

	return err || job->options->skips_branches
	               ? err
	               : line_branches_list(&out->branches, file, LIST_MERGED);
}

static struct tally branches_on(const struct line_branches *branches, uint32_t line)
{
	struct tally tally = { 0 };

	for (size_t i = LOWER_BOUND(branches->items, branches->len, item->at.line < line);
	     i < branches->len && branches->items[i].at.line == line; i++)
		tally_branch(&tally, &branches->items[i].branch);
	return tally;
}

// Counts the lines, and writes them if `out` is not NULL.
static struct tallies pass_lines(const struct listing *listing, struct buffer *out)
{
	struct line_walk walk = line_walk_start(&listing->view->segments);
	struct tallies sum = { 0 };

	for (struct line_run run; line_walk_next_run(&walk, &run);) {
		for (uint32_t line = run.first; line <= run.last; line++) {
			const struct tally branches = branches_on(&listing->branches, line);
			tallies_add(&sum,
			            &(struct tallies){ .of[METRIC_LINES] = { run.count != 0, 1 },
			                               .of[METRIC_BRANCHES] = branches });
			if (!out)
				continue;
			buffer_printf(out, "<line number=\"%u\" hits=\"%" PRIu64 "\" branch=\"%s\"",
			              line, min_u64(run.count, INT64_MAX),
			              branches.total ? "true" : "false");
			if (branches.total)
				buffer_printf(out,
				              " condition-coverage=\"%" PRIu64 "%% (%" PRIu64
				              "/%" PRIu64 ")\"",
				              100 * branches.covered / branches.total,
				              branches.covered, branches.total);
			buffer_text(out, "/>\n");
			buffer_checkpoint(out);
		}
	}
	return sum;
}

static struct pgokit_error *count_file(void *context, const struct output_part *task)
{
	const struct job *job = context;
	AUTO(listing_free) struct listing listing = { 0 };
	struct pgokit_error *err = list_file(job, task, &listing);

	if (!err)
		job->tallies[task->index] = pass_lines(&listing, NULL);
	return err;
}

// A method has the rates of its instantiation, and lists only its first line, with its count.
static struct pgokit_error *write_methods(const struct job *job, const struct source_file *file,
                                          struct view *scratch, struct buffer *out)
{
	struct pgokit_error *err;
	struct tallies tallies;

	buffer_text(out, "<methods>\n");
	for (size_t i = 0; !job->options->skips_functions && i < file->definitions.len; i++) {
		const struct covered_function *function = file->definitions.items[i];
		if ((err = summarize_function(function, scratch, &tallies)))
			return err;
		if (job->options->skips_branches)
			tallies.of[METRIC_BRANCHES] = (struct tally){ 0 };
		buffer_text(out, "<method");
		write_attribute("name", function->shown_name, out);
		buffer_text(out, " signature=\"\"");
		write_rates(&tallies, out);
		buffer_printf(out,
		              "><lines><line number=\"%u\" hits=\"%" PRIu64
		              "\" branch=\"false\"/></lines></method>\n",
		              function->start.line, min_u64(function->count, INT64_MAX));
		buffer_checkpoint(out);
	}
	buffer_text(out, "</methods>\n");
	return NULL;
}

static struct str folder_of(const struct job *job, size_t index)
{
	return str_skip(path_folder(job->files.items[index]->path), job->root_len);
}

static void open_package(const struct job *job, size_t first, struct buffer *out)
{
	const struct str folder = folder_of(job, first);
	struct tallies sum = { 0 };

	for (size_t i = first; i < job->files.len && str_equal(folder_of(job, i), folder); i++)
		tallies_add(&sum, &job->tallies[i]);
	buffer_text(out, "<package");
	write_attribute(
		"name",
		folder.len > 1 ? (struct str){ folder.data, folder.len - 1 } : str_from("."), out);
	write_rates(&sum, out);
	buffer_text(out, ">\n<classes>\n");
}

static struct pgokit_error *write_file(void *context, const struct output_part *task)
{
	const struct job *job = context;
	const size_t index = task->index;
	const struct source_file *file = job->files.items[index];
	AUTO(listing_free) struct listing listing = { 0 };
	struct buffer *out = task->out;
	struct pgokit_error *err;

	if (!index || !str_equal(folder_of(job, index - 1), folder_of(job, index)))
		open_package(job, index, out);
	buffer_text(out, "<class");
	write_attribute("name", str_from(file->path + job->root_len), out);
	write_attribute("filename", str_from(file->path + job->root_len), out);
	write_rates(&job->tallies[index], out);
	buffer_text(out, ">\n");
	if ((err = write_methods(job, file, &job->views.items[task->worker], out)) ||
	    (err = list_file(job, task, &listing)))
		return err;
	buffer_text(out, "<lines>\n");
	pass_lines(&listing, out);
	buffer_text(out, "</lines>\n</class>\n");
	if (index + 1 == job->files.len ||
	    !str_equal(folder_of(job, index), folder_of(job, index + 1)))
		buffer_text(out, "</classes>\n</package>\n");
	return NULL;
}

static void write_header(const struct job *job, struct buffer *out)
{
	struct tallies sum = { 0 };

	for (size_t i = 0; i < job->files.len; i++)
		tallies_add(&sum, &job->tallies[i]);
	buffer_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage");
	write_rates(&sum, out);
	buffer_printf(out,
	              " lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64
	              "\" branches-covered=\"%" PRIu64 "\" branches-valid=\"%" PRIu64
	              "\" version=\"pgokit\" timestamp=\"%lld\">\n<sources><source>",
	              sum.of[METRIC_LINES].covered, sum.of[METRIC_LINES].total,
	              sum.of[METRIC_BRANCHES].covered, sum.of[METRIC_BRANCHES].total,
	              (long long)job->coverage->profile_time);
	write_text(job->root_len ? (struct str){ job->files.items[0]->path,
	                                         max_u64(1, job->root_len - 1) }
	                         : str_from("."),
	           out);
	buffer_text(out, "</source></sources>\n<packages>\n");
}

static int compare_by_folder(const void *left, const void *right)
{
	const struct source_file *a = *(struct source_file *const *)left,
				 *b = *(struct source_file *const *)right;
	const int order = str_compare(path_folder(a->path), path_folder(b->path));

	return order ? order : COMPARE(a->index, b->index);
}

struct pgokit_error *export_cobertura(const struct coverage *coverage,
                                      const struct export_options *options, struct buffer *out)
{
	AUTO(job_free) struct job job = { .coverage = coverage, .options = options };
	struct ordered_output parts = {
		coverage->threads, coverage->chosen.len, count_file, &job, out, NULL
	};
	struct pgokit_error *err;

	if (!source_files_sorted(&coverage->chosen, &job.files) ||
	    !(job.tallies = mem_array(job.files.len, sizeof(*job.tallies))))
		return error_no_memory();
	// Readers join the root to each name. Relative paths are as the user wants them already.
	if (job.files.len && job.files.items[0]->path[0] == '/')
		job.root_len = common_folder_length(job.files.items, job.files.len);
	mem_sort((void *)job.files.items, job.files.len, sizeof(*job.files.items),
	         compare_by_folder);
	if ((err = views_create(&job.views, coverage->threads)) || (err = write_in_order(&parts)))
		return err;
	write_header(&job, out);
	parts.write_part = write_file;
	if ((err = write_in_order(&parts)))
		return err;
	buffer_text(out, "</packages>\n</coverage>\n");
	return NULL;
}
