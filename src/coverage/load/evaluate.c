#include "coverage/load/evaluate.h"

#include "base/threads/ordered_output.h"
#include "coverage/load/decisions.h"
#include "coverage/load/expressions.h"

enum {
	CANDIDATES_PER_TASK = 2048
};

struct worker {
	struct mapping mapping;
	struct calculator calculator;
	struct arena scratch, *arena;
	bool has_decisions; // in the mapping
};

struct job {
	const struct gathering *gathering;
	const struct profile_counts *profile;
	struct coverage *coverage;
	struct evaluation *evaluations;
	struct worker *workers;
};

static bool is_branch(const struct mapped_region *region)
{
	return region->kind == REGION_BRANCH || region->kind == REGION_CONDITION;
}

static bool allocate_arrays(struct worker *worker, struct covered_function *out)
{
	const struct mapping *mapping = &worker->mapping;
	size_t branches = 0, decisions = 0;

	FOR_EACH(region, &mapping->regions) {
		branches += is_branch(region);
		decisions += region->kind == REGION_DECISION;
	}
	worker->has_decisions = decisions;
	out->part_count = (uint32_t)mapping->parts.len;
	out->parts = arena_array(worker->arena, mapping->parts.len + 1, sizeof(*out->parts));
	out->regions = arena_array(worker->arena, mapping->regions.len - branches - decisions,
	                           sizeof(*out->regions));
	out->branches = arena_array(worker->arena, branches, sizeof(*out->branches));
	return out->parts && out->regions && out->branches;
}

static struct branch count_branch(struct calculator *calculator, const struct mapped_region *region)
{
	const uint32_t if_true = region->operands[0], if_false = region->operands[1];

	return (struct branch){
		.range = region->range,
		.counts = { calculator_count(calculator, if_false),
		            calculator_count(calculator, if_true) },
		.part = region->part,
		.is_condition = region->kind == REGION_CONDITION,
		.is_folded = { !if_false, !if_true },
	};
}

// Returns whether any count is not zero.
static bool count_regions(struct worker *worker, const struct candidate *candidate,
                          struct covered_function *out)
{
	const struct mapping *mapping = &worker->mapping;
	struct function_part *next_part = out->parts;
	uint32_t regions = 0, branches = 0;
	uint64_t any_count = 0;

	FOR_EACH(part, &mapping->parts) {
		*next_part++ =
			(struct function_part){ candidate->files[part->file], regions, branches };
		for (uint32_t i = part->first; i < part->end; i++) {
			const struct mapped_region *region = &mapping->regions.items[i];
			if (is_branch(region)) {
				out->branches[branches++] =
					count_branch(&worker->calculator, region);
			} else if (region->kind != REGION_DECISION) {
				const uint64_t count =
					calculator_count(&worker->calculator, region->operands[0]);
				any_count |= count;
				out->regions[regions++] = (struct region){
					.range = region->range,
					.count = count,
					.expanded_part = region->kind == REGION_EXPANSION
					                         ? region->expanded_part
					                         : 0,
					.kind = (uint8_t)region->kind,
				};
			}
		}
	}
	*next_part = (struct function_part){ NULL, regions, branches };
	return any_count;
}

// A static function's name starts with its unit's file. That goes if it is the function's own path.
static void remove_file_prefix(struct covered_function *function, struct evaluation *evaluation)
{
	const char *path = function->parts[0].file->mapped_path;
	const size_t len = strlen(path);

	if (!len || function->name.len <= len || memcmp(function->name.data, path, len) != 0 ||
	    (function->name.data[len] != ':' && function->name.data[len] != ';'))
		return;
	function->shown_name = function->name = str_skip(function->name, len + 1);
	evaluation->name_key = name_hash(function->name);
}

static enum verdict judge(const struct worker *worker, const struct evaluation *evaluation,
                          bool is_known)
{
	const struct function_counts *counts = worker->calculator.counts;
	const struct mapping *mapping = &worker->mapping;

	if (is_known && !counts)
		return evaluation->is_placeholder ? VERDICT_SUPERSEDED : VERDICT_MISMATCHED;
	// A function without control flow has the hash of a placeholder.
	if (counts && counts->counters[0] &&
	    (evaluation->is_placeholder ||
	     (mapping->regions.len == 1 && !mapping->regions.items[0].operands[0])))
		return VERDICT_SUPERSEDED;
	return worker->calculator.lacks_counter ? VERDICT_MISMATCHED : VERDICT_COUNTED;
}

static struct pgokit_error *evaluate_decisions(const struct job *job, struct worker *worker,
                                               struct covered_function *function,
                                               struct evaluation *evaluation)
{
	const struct decision_input input = { &worker->mapping, worker->calculator.counts,
		                              job->profile->is_of_llvm_18, &worker->scratch };
	bool is_whole = true;

	arena_reset(&worker->scratch);
	struct pgokit_error *err = decisions_evaluate(&input, worker->arena, function, &is_whole);
	evaluation->lacks_decisions = !is_whole;
	return err;
}

static struct pgokit_error *place_error(const struct mapping_record *record,
                                        struct pgokit_error *err)
{
	const struct cursor at = mapping_record_cursor(record);

	if (!err || err->code == ERROR_NO_MEMORY)
		return err;
	struct pgokit_error *placed = cursor_error(&at, "%s", err->message);
	error_free(err);
	return placed;
}

static struct pgokit_error *evaluate(const struct job *job, struct worker *worker, size_t index)
{
	const struct candidate *candidate = &job->gathering->candidates.items[index];
	const struct mapping_record *record = &candidate->record;
	struct covered_function *function = &job->coverage->functions.items[index];
	struct evaluation *evaluation = &job->evaluations[index];
	struct pgokit_error *err = mapping_decode(record, &worker->mapping);
	bool is_known;

	if (err)
		return err;
	const struct function_counts *counts =
		profile_counts_find(job->profile, record->name_hash, record->hash, &is_known);
	if (!calculator_start(&worker->calculator, &worker->mapping, counts) ||
	    !allocate_arrays(worker, function))
		return error_no_memory();
	*evaluation = (struct evaluation){
		.verdict = VERDICT_NO_REGIONS,
		.name_key = record->name_hash,
		.is_placeholder = mapping_is_placeholder(record, &worker->mapping),
		.has_run = count_regions(worker, candidate, function),
	};
	if (worker->calculator.has_cycle)
		return place_error(record,
		                   error_new(ERROR_INVALID, "counter expressions form a cycle"));
	if (!function->part_count)
		return NULL;
	function->body = worker->mapping.top_down.items[0];
	if (!part_regions(function, function->body).len)
		return NULL;
	function->count = function->regions[0].count;
	remove_file_prefix(function, evaluation);
	evaluation->has_negative = worker->calculator.has_negative;
	evaluation->verdict = judge(worker, evaluation, is_known);
	if (evaluation->verdict != VERDICT_COUNTED || !worker->has_decisions)
		return NULL;
	return place_error(record, evaluate_decisions(job, worker, function, evaluation));
}

static struct pgokit_error *evaluate_some(void *context, const struct output_part *task)
{
	const struct job *job = context;
	const size_t first = task->index * CANDIDATES_PER_TASK;
	const size_t end = min_u64(first + CANDIDATES_PER_TASK, job->gathering->candidates.len);
	struct pgokit_error *err;

	for (size_t i = first; i < end; i++) {
		const struct mapping_record *record = &job->gathering->candidates.items[i].record;
		const struct name *name =
			name_pool_find_hash(&job->coverage->names, record->name_hash);
		if (!name || !name->len)
			return place_error(
				record,
				error_new(
					ERROR_INVALID,
					"the name of a function is missing from __llvm_prf_names"));
		job->coverage->functions.items[i] =
			(struct covered_function){ .name = name_str(name),
			                           .shown_name = name_str(name) };
		if ((err = evaluate(job, &job->workers[task->worker], i)))
			return error_suffix(err, ", in %.*s", STR_ARGS(name_str(name)));
	}
	return NULL;
}

struct pgokit_error *evaluate_candidates(const struct gathering *gathering,
                                         const struct profile_counts *profile,
                                         struct coverage *coverage, struct evaluation *out)
{
	const size_t count = gathering->candidates.len;
	AUTO_FREE struct worker *workers = mem_array(coverage->threads, sizeof(*workers));
	struct job job = { gathering, profile, coverage, out, workers };

	if (!workers || !VECTOR_RESERVE(&coverage->functions, count))
		return error_no_memory();
	coverage->functions.len = count;
	for (unsigned i = 0; i < coverage->threads; i++)
		workers[i].arena = &coverage->arenas.items[i];
	struct pgokit_error *err = write_in_order(&(struct ordered_output){
		.threads = coverage->threads,
		.part_count = (count + CANDIDATES_PER_TASK - 1) / CANDIDATES_PER_TASK,
		.write_part = evaluate_some,
		.context = &job,
	});
	for (unsigned i = 0; i < coverage->threads; i++) {
		mapping_free(&workers[i].mapping);
		calculator_free(&workers[i].calculator);
		arena_free(&workers[i].scratch);
	}
	return err;
}
