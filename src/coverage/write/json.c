#include "base/threads/ordered_output.h"
#include "coverage/write/export.h"
#include "coverage/write/json_items.h"

enum {
	FUNCTIONS_PER_TASK = 512
};

// The entries of twins differ only in the name. This is the text around it.
struct twin_text {
	struct str before, after;
};

struct worker {
	struct view view;
	// Each expansion repeats the files and all the regions of its function, which is most of
	// the output. So they are formatted once, for the function that `repeated` names.
	const struct covered_function *repeated;
	struct buffer files, regions;
	struct twin_text *twins; // by group; empty until one is written
	struct arena arena;
};

struct job {
	const struct coverage *coverage;
	const struct export_options *options;
	struct source_files files; // the chosen ones, by path
	struct buffer *paths;      // of each file, as an item of a list
	struct worker *workers;
};

static void job_free(struct job *job)
{
	for (size_t i = 0; job->paths && i < job->coverage->files.len; i++)
		buffer_free(&job->paths[i]);
	for (size_t i = 0; job->workers && i < job->coverage->threads; i++) {
		view_free(&job->workers[i].view);
		buffer_free(&job->workers[i].files);
		buffer_free(&job->workers[i].regions);
		free(job->workers[i].twins);
		arena_free(&job->workers[i].arena);
	}
	free((void *)job->files.items);
	free(job->paths);
	free(job->workers);
}

static void write_files_of(const struct job *job, const struct covered_function *function,
                           struct buffer *out)
{
	buffer_text(out, ",\"filenames\":[");
	for (uint32_t part = 0; part < function->part_count; part++)
		buffer_str(out, buffer_contents(&job->paths[function->parts[part].file->index]));
	json_close_list(out);
}

static void write_regions_of(const struct covered_function *function, struct buffer *out)
{
	buffer_char(out, '[');
	for (uint32_t part = 0; part < function->part_count; part++) {
		const struct region_slice regions = part_regions(function, part);
		FOR_EACH(region, &regions)
			if (!region->is_excluded)
				json_region(out, region, part);
	}
	json_close_list(out);
}

// llvm-cov lists constant branches only for a file.
static void write_variable_branches(struct branch_slice branches, struct buffer *out)
{
	FOR_EACH(branch, &branches)
		if (!branch_is_constant(branch))
			json_branch(out, branch);
}

// Those of inner macros come first.
static void write_branches_below(const struct covered_function *function, uint32_t part,
                                 struct buffer *out)
{
	const struct region_slice regions = part_regions(function, part);
	const struct branch_slice branches = part_branches(function, part);

	FOR_EACH(region, &regions)
		if (region_is_expansion(region))
			write_branches_below(function, region->expanded_part, out);
	write_variable_branches(branches, out);
}

static void write_expansion(const struct job *job, struct worker *worker,
                            const struct expansion *use, struct buffer *out)
{
	if (!worker->repeated || worker->repeated->twin_group != use->function->twin_group) {
		worker->repeated = use->function;
		worker->files.len = worker->regions.len = 0;
		write_files_of(job, use->function, &worker->files);
		write_regions_of(use->function, &worker->regions);
		out->failed |= worker->files.failed || worker->regions.failed;
	}
	buffer_text(out, "{\"branches\":[");
	write_branches_below(use->function, use->region->expanded_part, out);
	json_close_list(out);
	buffer_str(out, buffer_contents(&worker->files));
	buffer_text(out, ",\"source_region\":");
	json_region(out, use->region, use->part);
	buffer_text(out, "\"target_regions\":");
	buffer_str(out, buffer_contents(&worker->regions));
	buffer_text(out, "},");
}

static void write_details_before_name(const struct job *job, struct worker *worker,
                                      struct buffer *out)
{
	buffer_text(out, "\"branches\":[");
	FOR_EACH(branch, &worker->view.branches) {
		buffer_checkpoint(out);
		json_branch(out, branch);
	}
	json_close_list(out);
	if (!job->options->skips_expansions) {
		buffer_text(out, ",\"expansions\":[");
		FOR_EACH(use, &worker->view.expansions) {
			buffer_checkpoint(out);
			write_expansion(job, worker, use, out);
		}
		json_close_list(out);
	}
	buffer_char(out, ',');
}

static void write_details_after_name(const struct view *view, struct buffer *out)
{
	buffer_text(out, "\"mcdc_records\":[");
	FOR_EACH(decision, &view->decisions) {
		buffer_checkpoint(out);
		json_decision(out, *decision);
	}
	json_close_list(out);
	buffer_text(out, ",\"segments\":[");
	FOR_EACH(segment, &view->segments) {
		buffer_checkpoint(out);
		json_segment(out, segment);
	}
	json_close_list(out);
	buffer_char(out, ',');
}

static struct pgokit_error *write_file(void *context, const struct output_part *task)
{
	const struct job *job = context;
	const struct source_file *file = job->files.items[task->index];
	const bool has_details = !job->options->is_summary_only;
	struct worker *worker = &job->workers[task->worker];
	struct buffer *out = task->out;
	struct pgokit_error *err;

	if (has_details && (err = view_file(&worker->view, job->coverage, file)))
		return err;
	buffer_text(out, task->index ? ",{" : "{");
	if (has_details)
		write_details_before_name(job, worker, out);
	buffer_text(out, "\"filename\":");
	buffer_str(out, buffer_contents(&job->paths[file->index]));
	if (has_details)
		write_details_after_name(&worker->view, out);
	buffer_text(out, "\"summary\":");
	json_tallies(out, &file->tallies);
	buffer_char(out, '}');
	return NULL;
}

static void write_before_name(const struct job *job, const struct covered_function *function,
                              struct buffer *out)
{
	buffer_text(out, "{\"branches\":[");
	write_variable_branches(
		(struct branch_slice){ function->branches,
	                               function->parts[function->part_count].first_branch },
		out);
	json_close_list(out);
	buffer_text(out, ",\"count\":");
	json_count(out, function->count);
	write_files_of(job, function, out);
	buffer_text(out, ",\"mcdc_records\":[");
	for (uint32_t i = 0; i < function->decision_count; i++)
		json_decision(out, &function->decisions[i]);
	json_close_list(out);
	buffer_text(out, ",\"name\":");
}

static struct str keep_text(struct worker *worker, struct buffer *out, size_t start)
{
	const struct str text = str_skip(buffer_contents(out), start);
	const char *copy = arena_copy(&worker->arena, text.data, text.len, 1);

	out->failed |= !copy;
	return (struct str){ copy, copy ? text.len : 0 };
}

static void write_function(const struct job *job, struct worker *worker,
                           const struct covered_function *function, struct buffer *out)
{
	struct twin_text *twin = &worker->twins[function->twin_group];
	const bool has_twins = function->weight != 1;
	size_t start = out->len;

	if (twin->after.len) {
		buffer_str(out, twin->before);
		json_text(out, function->name);
		buffer_str(out, twin->after);
		return;
	}
	write_before_name(job, function, out);
	if (has_twins)
		twin->before = keep_text(worker, out, start);
	json_text(out, function->name);
	start = out->len;
	buffer_text(out, ",\"regions\":");
	write_regions_of(function, out);
	buffer_char(out, '}');
	if (has_twins)
		twin->after = keep_text(worker, out, start);
}

// As in llvm-cov, these are the functions of all files, chosen or not.
static struct pgokit_error *write_functions(void *context, const struct output_part *task)
{
	const struct job *job = context;
	const size_t first = task->index * FUNCTIONS_PER_TASK;
	struct worker *worker = &job->workers[task->worker];

	if (!worker->twins &&
	    !(worker->twins = mem_array(job->coverage->twin_group_count, sizeof(*worker->twins))))
		return error_no_memory();
	for (size_t i = first;
	     i < min_u64(first + FUNCTIONS_PER_TASK, job->coverage->functions.len); i++) {
		if (i)
			buffer_char(task->out, ',');
		write_function(job, worker, &job->coverage->functions.items[i], task->out);
		buffer_checkpoint(task->out);
	}
	return NULL;
}

static bool prepare(struct job *job)
{
	const struct coverage *coverage = job->coverage;

	if (!(job->paths = mem_array(coverage->files.len, sizeof(*job->paths))) ||
	    !(job->workers = mem_array(coverage->threads, sizeof(*job->workers))))
		return false;
	FOR_EACH(file, &coverage->files) {
		struct buffer *path = &job->paths[(*file)->index];
		json_text(path, str_from((*file)->path));
		buffer_char(path, ',');
		if (path->failed)
			return false;
	}
	return source_files_sorted(&coverage->chosen, &job->files);
}

struct pgokit_error *export_json(const struct coverage *coverage,
                                 const struct export_options *options, struct buffer *out)
{
	AUTO(job_free) struct job job = { .coverage = coverage, .options = options };
	struct ordered_output parts = {
		coverage->threads, coverage->chosen.len, write_file, &job, out, NULL
	};
	struct pgokit_error *err;

	if (!prepare(&job))
		return error_no_memory();
	buffer_text(out, "{\"data\":[{\"files\":[");
	if ((err = write_in_order(&parts)))
		return err;
	if (!options->is_summary_only && !options->skips_functions) {
		buffer_text(out, "],\"functions\":[");
		parts.part_count =
			(coverage->functions.len + FUNCTIONS_PER_TASK - 1) / FUNCTIONS_PER_TASK;
		parts.write_part = write_functions;
		if ((err = write_in_order(&parts)))
			return err;
	}
	buffer_text(out, "],\"totals\":");
	json_tallies(out, &coverage->totals);
	buffer_text(out, "}],\"type\":\"llvm.coverage.json.export\",\"version\":\"3.1.0\"}");
	return NULL;
}
