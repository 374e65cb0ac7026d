#include "coverage/write/show.h"

#include "base/io/output_stream.h"
#include "base/threads/ordered_output.h"
#include "coverage/write/listing.h"
#include "coverage/write/terminal.h"
#include "coverage/write/text_folder.h"

struct job {
	const struct coverage *coverage;
	const struct show_options *options;
	const struct source_files *files;
	struct source_files sorted;
	struct macro_sources macros;
};

static void job_free(struct job *job)
{
	free((void *)job->sorted.items);
	macro_sources_free(&job->macros);
}

static void write_title_line(const struct show_options *options, const char *text,
                             struct buffer *out)
{
	const char *color = options->has_colors ? COLOR_CYAN : NULL;

	color_start(out, color);
	buffer_printf(out, "%s\n", text);
	color_end(out, color);
}

static void write_title(const struct job *job, struct buffer *out)
{
	const struct show_options *options = job->options;
	char created[64];
	struct tm time;

	if (options->title && *options->title)
		write_title_line(options, options->title, out);
	write_title_line(options, "Coverage Report", out);
	if (options->shows_time && job->coverage->profile_time &&
	    localtime_r(&job->coverage->profile_time, &time) &&
	    strftime(created, sizeof(created), "Created: %Y-%m-%d %H:%M", &time))
		write_title_line(options, created, out);
}

static bool is_listed_in(const struct covered_function *function, const struct source_file *file)
{
	return !function->is_filtered_out && function->file == file;
}

static bool has_listing(const struct job *job, const struct source_file *file)
{
	FOR_EACH(function, &file->functions) {
		if (job->options->is_by_function && is_listed_in(*function, file))
			return true;
		const struct part_list parts = function_parts_in(*function, file);
		FOR_EACH(part, &parts)
			if (!job->options->is_by_function &&
			    part_regions(*function, part->index).len)
				return true;
	}
	return false;
}

static struct pgokit_error *write_listings(const struct job *job, const struct source_file *file,
                                           const struct source *source, struct buffer *out)
{
	const struct show_options *options = job->options;
	const struct listing_context context = { job->coverage, options, &job->macros, source,
		                                 out };
	struct pgokit_error *err = NULL;

	if (options->folder)
		write_title(job, out);
	if (!options->is_by_function)
		err = write_file_listing(&context, file,
		                         options->folder || job->files->len != 1 ? file->path
		                                                                 : NULL);
	for (size_t i = 0; options->is_by_function && !err && i < file->functions.len; i++)
		if (is_listed_in(file->functions.items[i], file))
			err = write_function_listing(&context, file->functions.items[i]);
	buffer_char(out, '\n');
	return err;
}

static struct pgokit_error *show_file(void *context, const struct output_part *task)
{
	const struct job *job = context;
	struct source_file *file = job->files->items[task->index];
	AUTO(source_free) struct source source = { 0 };
	AUTO_FREE char *path = NULL;
	struct pgokit_error *err;

	if (!has_listing(job, file))
		return NULL;
	if ((err = source_read(&source, file, task->warnings)) || !source.is_read)
		return err;
	if (source_line_count(&source) > LISTING_MAX_WHOLE_NUMBER &&
	    !job->options->has_whole_line_numbers)
		warning(task->warnings,
		        "%s: line numbers above %d are cut to five digits, as llvm-cov cuts them; "
		        "--whole-line-numbers keeps them",
		        file->path, LISTING_MAX_WHOLE_NUMBER);
	if (!job->options->folder)
		return write_listings(job, file, &source, task->out);
	if ((err = text_folder_prepare(job->options->folder, str_from(file->path), "", &path)))
		return err;
	AUTO(output_stream_free) struct output_stream stream = OUTPUT_STREAM(path);
	err = write_listings(job, file, &source, &stream.buffer);
	return err ? err : output_stream_finish(&stream);
}

struct pgokit_error *show_as_text(const struct coverage *coverage,
                                  const struct show_options *options,
                                  const struct warnings *warnings, struct buffer *out)
{
	AUTO(job_free) struct job job = { .coverage = coverage, .options = options };
	struct pgokit_error *err;

	if (options->is_by_function && !source_files_sorted(&coverage->chosen, &job.sorted))
		return error_no_memory();
	// Whole files come in the order in which they were named.
	job.files = options->is_by_function ? &job.sorted : &coverage->chosen;
	if ((options->shows_expansions &&
	     (err = macro_sources_read(&job.macros, coverage, warnings))) ||
	    (options->folder && (err = text_folder_write_indexes(coverage, options))))
		return err;
	return write_in_order(&(struct ordered_output){ coverage->threads, job.files->len,
	                                                show_file, &job, out, warnings });
}
