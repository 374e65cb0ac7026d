// page/model.js reads the main data, and page/loader.js finds that of each file.
#include "coverage/html/report.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/output_stream.h"
#include "base/io/path.h"
#include "base/threads/ordered_output.h"
#include "coverage/html/file_data.h"
#include "report/page.h"

// The scripts in it are named by number, so that no source path has a say in where they go.
#define SCRIPT_FOLDER "pgokit-files"

static const unsigned char page[] = {
#include "coverage_page.inc"
	0
};

// In the order of SOURCE_STATES in page/model.js.
enum source_state {
	SOURCE_FINE,
	SOURCE_MISSING,
	SOURCE_NEWER,
};

struct listed_file {
	struct source_file *file;
	enum source_state state;
	uint64_t stamp; // by which the page tells its own script from that of another run
};

struct job {
	const struct coverage *coverage;
	const struct show_options *options;
	VECTOR(struct listed_file) files;
	struct macro_sources macros;
	char *script_folder; // NULL if the page holds everything
};

static void job_free(struct job *job)
{
	free(job->files.items);
	macro_sources_free(&job->macros);
	free(job->script_folder);
}

static bool list_files(struct job *job)
{
	AUTO_FREE struct source_files sorted = { 0 };

	if (!source_files_sorted(&job->coverage->chosen, &sorted))
		return false;
	FOR_EACH(file, &sorted)
		if ((!job->options->table.hides_empty_files ||
		     (*file)->tallies.of[METRIC_FUNCTIONS].total) &&
		    !VECTOR_PUSH(&job->files, (struct listed_file){ .file = *file }))
			return false;
	return true;
}

static bool is_script_name(const char *name)
{
	const size_t digits = strspn(name, "0123456789");

	return digits && strcmp(name + digits, ".js") == 0;
}

// An earlier report may have had more files, and their source must not be published with this one.
static struct pgokit_error *remove_old_scripts(const char *path)
{
	AUTO(folder_close) DIR *folder = opendir(path);
	const struct dirent *entry;

	while (folder && (errno = 0, entry = readdir(folder)))
		if (is_script_name(entry->d_name) &&
		    unlinkat(dirfd(folder), entry->d_name, 0) != 0 && errno != ENOENT)
			return error_system(errno, "cannot remove %s/%s", path, entry->d_name);
	return errno ? error_system(errno, "cannot read the folder %s", path) : NULL;
}

static struct pgokit_error *write_script(const struct job *job, size_t index,
                                         const struct file_context *context)
{
	struct listed_file *listed = &job->files.items[index];
	char name[32];

	snprintf(name, sizeof(name), "%zu.js", index);
	AUTO_FREE char *path = path_join(str_from(job->script_folder), name);
	if (!path)
		return error_no_memory();
	AUTO(output_stream_free) struct output_stream stream = OUTPUT_STREAM(path);
	buffer_text(&stream.buffer, "pgokitFile(");
	struct pgokit_error *err = write_file_data(context, &stream.buffer, &listed->stamp);
	buffer_printf(&stream.buffer, ",\"%" PRIx64 "\");\n", listed->stamp);
	return err ? err : output_stream_finish(&stream);
}

static struct pgokit_error *write_file(void *job_pointer, const struct output_part *part)
{
	const struct job *job = job_pointer;
	struct listed_file *listed = &job->files.items[part->index];
	struct source_file *file = listed->file;
	AUTO(source_free) struct source source = { 0 };
	const struct file_context context = { job->options, &job->macros, file, &source };
	struct pgokit_error *err = source_read(&source, file, part->warnings);
	char id[32];

	if (err)
		return err;
	if (!source.is_read)
		listed->state = SOURCE_MISSING;
	else if (source_is_newer(&source, file))
		listed->state = SOURCE_NEWER;
	if (job->script_folder)
		return write_script(job, part->index, &context);
	snprintf(id, sizeof(id), "file-%zu", part->index);
	page_begin_data(id, part->out);
	err = write_file_data(&context, part->out, NULL);
	page_end_data(part->out);
	return err;
}

static void put_options(struct json_writer *json, const struct show_options *options)
{
	json_bool(json, "showsLineCounts", options->shows_line_counts);
	json_bool(json, "showsRegionCounts", options->shows_region_counts);
	json_bool(json, "showsBranchShares", options->branches == BRANCHES_AS_PERCENT);
	json_bool(json, "hasBinaryCounts", options->has_binary_counts);
	json_bool(json, "hasColors", options->has_colors);
	json_bool(json, "isByFunction", options->is_by_function);
	json_bool(json, "closesFolders", options->has_folder_indexes);
	json_number(json, "tabSize", options->tab_size);
	buffer_printf(json_value(json, "highPercent"), "%.17g", options->high_percent);
	buffer_printf(json_value(json, "lowPercent"), "%.17g", options->low_percent);
	json_begin(json, "columns", '[');
	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		json_bool(json, NULL, options->table.shows[metric]);
	json_end(json, ']');
}

static void put_row(struct json_writer *json, const struct listed_file *listed)
{
	json_begin(json, NULL, '[');
	json_string(json, NULL, str_from(listed->file->path));
	json_number(json, NULL, listed->state);
	buffer_printf(json_value(json, NULL), "\"%" PRIx64 "\"", listed->stamp);
	for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
		json_number(json, NULL, listed->file->tallies.of[metric].covered);
		json_number(json, NULL, listed->file->tallies.of[metric].total);
	}
	json_end(json, ']');
	buffer_checkpoint(json->out);
}

static void write_main_data(const struct job *job, struct buffer *out)
{
	const struct show_options *options = job->options;
	struct json_writer json = page_json(out);

	page_begin_data(PAGE_MAIN_DATA, out);
	json_begin(&json, NULL, '{');
	json_string(&json, "title", str_from(options->title ? options->title : ""));
	if (options->shows_time && job->coverage->profile_time > 0)
		json_number(&json, "time", (uint64_t)job->coverage->profile_time);
	if (job->script_folder)
		json_string(&json, "scriptFolder", str_from(SCRIPT_FOLDER));
	json_bool(&json, "mergesInstantiations", job->coverage->merges_instantiations);
	size_t mismatches = 0;
	FOR_EACH(function, &job->coverage->left_out)
		mismatches += function->is_mismatched;
	json_number(&json, "mismatches", mismatches);
	put_options(&json, options);
	json_begin(&json, "files", '[');
	FOR_EACH(listed, &job->files)
		put_row(&json, listed);
	json_end(&json, ']');
	json_end(&json, '}');
	page_end_data(out);
}

static struct pgokit_error *write_page(struct job *job, const struct warnings *warnings,
                                       struct buffer *out)
{
	page_write_start(page, out);
	struct pgokit_error *err = write_in_order(&(struct ordered_output){
		job->coverage->threads, job->files.len, write_file, job, out, warnings });
	if (err)
		return err;
	write_main_data(job, out);
	page_write_end(page, out);
	return buffer_error(out);
}

struct pgokit_error *show_as_html(const struct coverage *coverage,
                                  const struct show_options *options,
                                  const struct warnings *warnings, struct buffer *out)
{
	AUTO(job_free) struct job job = { .coverage = coverage, .options = options };
	struct pgokit_error *err;

	if (!list_files(&job))
		return error_no_memory();
	if (options->shows_expansions &&
	    (err = macro_sources_read(&job.macros, coverage, warnings)))
		return err;
	if (!options->folder)
		return write_page(&job, warnings, out);

	AUTO_FREE char *path = path_join(str_from(options->folder), "index.html");
	if (!path || !(job.script_folder = path_join(str_from(options->folder), SCRIPT_FOLDER)))
		return error_no_memory();
	AUTO(output_stream_free) struct output_stream index = OUTPUT_STREAM(path);
	if ((err = folder_create_all(job.script_folder)) ||
	    (err = remove_old_scripts(job.script_folder)) ||
	    (err = write_page(&job, warnings, &index.buffer)))
		return err;
	return output_stream_finish(&index);
}
