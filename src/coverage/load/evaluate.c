// Candidates with one shape and the same counters are twins, and have the same regions with the
// same counts. Nine in ten of a Rust project's are twins of another. So only the first of each
// kind, its original, is decoded and evaluated, and the others share its arrays.

#include "coverage/load/evaluate.h"

#include "base/threads/ordered_output.h"
#include "coverage/load/decisions.h"
#include "coverage/load/expressions.h"

enum {
	ORIGINALS_PER_TASK = 512,
	PREFETCH_DISTANCE = 8,
};

struct worker {
	struct mapping mapping;
	struct calculator calculator;
	struct arena scratch, *arena;
	bool has_decisions; // in the mapping
};

struct original {
	size_t candidate;
	const struct function_counts *counts; // NULL if the profile has no record that fits
	bool is_known;                        // The profile has the name.
};

struct job {
	const struct gathering *gathering;
	const struct profile_counts *profile;
	struct coverage *coverage;
	struct evaluation *evaluations;
	VECTOR(struct original) originals;
	struct worker *workers;
};

static void job_free(struct job *job)
{
	for (unsigned i = 0; job->workers && i < job->coverage->threads; i++) {
		mapping_free(&job->workers[i].mapping);
		calculator_free(&job->workers[i].calculator);
		arena_free(&job->workers[i].scratch);
	}
	free(job->workers);
	free(job->originals.items);
}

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
static bool count_regions(struct worker *worker, const struct shape *shape,
                          struct covered_function *out)
{
	const struct mapping *mapping = &worker->mapping;
	struct function_part *next_part = out->parts;
	uint32_t regions = 0, branches = 0;
	uint64_t any_count = 0;

	FOR_EACH(part, &mapping->parts) {
		*next_part++ =
			(struct function_part){ shape->files[part->file], regions, branches };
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

static struct pgokit_error *evaluate(const struct job *job, struct worker *worker,
                                     const struct original *original)
{
	const struct candidate *candidate = &job->gathering->candidates.items[original->candidate];
	const struct mapping_record *record = &candidate->shape->record;
	struct covered_function *function = &job->coverage->functions.items[original->candidate];
	struct evaluation *evaluation = &job->evaluations[original->candidate];
	struct pgokit_error *err = mapping_decode(record, &worker->mapping);

	if (err)
		return err;
	if (!calculator_start(&worker->calculator, &worker->mapping, original->counts) ||
	    !allocate_arrays(worker, function))
		return error_no_memory();
	*evaluation = (struct evaluation){
		.verdict = VERDICT_NO_REGIONS,
		.is_placeholder = mapping_is_placeholder(
			&(struct mapping_record){ .hash = candidate->hash }, &worker->mapping),
		.has_run = count_regions(worker, candidate->shape, function),
	};
	if (worker->calculator.has_cycle)
		return place_error(record,
		                   error_new(ERROR_INVALID, "counter expressions form a cycle"));
	if (!function->part_count)
		return NULL;
	function->body = worker->mapping.top_down.items[0];
	if (!part_regions(function, function->body).len)
		return NULL;
	if (!function_index_parts(function, worker->arena))
		return error_no_memory();
	function->file = function->parts[function->body].file;
	function->start = part_regions(function, function->body).items[0].range.start;
	function->count = function->regions[0].count;
	evaluation->has_negative = worker->calculator.has_negative;
	evaluation->verdict = judge(worker, evaluation, original->is_known);
	if (evaluation->verdict != VERDICT_COUNTED || !worker->has_decisions)
		return NULL;
	return place_error(record, evaluate_decisions(job, worker, function, evaluation));
}

static struct pgokit_error *evaluate_some(void *context, const struct output_part *task)
{
	const struct job *job = context;
	const size_t first = task->index * ORIGINALS_PER_TASK;
	struct pgokit_error *err;

	for (size_t i = first; i < min_u64(first + ORIGINALS_PER_TASK, job->originals.len); i++) {
		const struct original *original = &job->originals.items[i];
		if ((err = evaluate(job, &job->workers[task->worker], original)))
			return error_suffix(
				err, ", in %.*s",
				STR_ARGS(job->coverage->functions.items[original->candidate].name));
	}
	return NULL;
}

static uint64_t twin_key(const struct candidate *candidate, const struct original *found)
{
	const struct function_counts *counts = found->counts;
	const uint64_t key =
		mix_u64((uintptr_t)candidate->shape + 2U * found->is_known + !candidate->hash);

	if (!counts)
		return key;
	return mix_u64(key + str_hash((struct str){ (const char *)counts->counters,
	                                            counts->counter_count * sizeof(uint64_t) })) ^
	       (counts->bitmap_bytes ? str_hash((struct str){ (const char *)counts->bitmap,
	                                                      counts->bitmap_bytes })
	                             : 0);
}

// The profile and the names are in the order of their hashes, so each look-up would wait for
// memory.
static void prefetch_after(const struct job *job, size_t index)
{
	const struct candidate *candidates = job->gathering->candidates.items;

	if (index + 2 * PREFETCH_DISTANCE >= job->gathering->candidates.len)
		return;
	const uint64_t far = candidates[index + 2 * PREFETCH_DISTANCE].name_hash;
	table_prefetch(&job->profile->by_name, far);
	index_table_prefetch(&job->coverage->names.by_hash, far);
	name_pool_prefetch_name(&job->coverage->names,
	                        candidates[index + PREFETCH_DISTANCE].name_hash);
	__builtin_prefetch(
		table_get(&job->profile->by_name, candidates[index + PREFETCH_DISTANCE].name_hash));
}

// Gives each function its name and its `twin_group`, which is the index of its original.
static struct pgokit_error *find_originals(struct job *job)
{
	AUTO(table_free) struct table by_key = { 0 };

	for (size_t i = 0; i < job->gathering->candidates.len; i++) {
		const struct candidate *candidate = &job->gathering->candidates.items[i];
		struct original found = { .candidate = i };
		size_t group = job->originals.len;

		prefetch_after(job, i);
		const struct name *name =
			name_pool_find_hash(&job->coverage->names, candidate->name_hash);
		if (!name || !name->len)
			return error_new(ERROR_INVALID,
			                 "%s: __llvm_prf_names lacks the function whose name has "
			                 "the hash 0x%016llx",
			                 candidate->origin->object,
			                 (unsigned long long)candidate->name_hash);
		found.counts = profile_counts_find(job->profile, candidate->name_hash,
		                                   candidate->hash, &found.is_known);
		const uint64_t key = twin_key(candidate, &found);
		if (!table_get_index(&by_key, key, &group) &&
		    (!table_add_index(&by_key, key, group) || !VECTOR_PUSH(&job->originals, found)))
			return error_no_memory();
		job->coverage->functions.items[i] =
			(struct covered_function){ .name = name_str(name),
			                           .twin_group = (uint32_t)group };
	}
	job->coverage->twin_group_count = job->originals.len;
	return NULL;
}

static void complete_functions(const struct job *job)
{
	struct covered_function *functions = job->coverage->functions.items;

	for (size_t i = 0; i < job->coverage->functions.len; i++) {
		const size_t original = job->originals.items[functions[i].twin_group].candidate;
		const struct str name = functions[i].name;
		functions[i] = functions[original];
		functions[i].shown_name = functions[i].name = name;
		job->evaluations[i] = job->evaluations[original];
		job->evaluations[i].name_key = job->gathering->candidates.items[i].name_hash;
		if (functions[i].part_count)
			remove_file_prefix(&functions[i], &job->evaluations[i]);
	}
}

struct pgokit_error *evaluate_candidates(const struct gathering *gathering,
                                         const struct profile_counts *profile,
                                         struct coverage *coverage, struct evaluation *out)
{
	AUTO(job_free) struct job job = {
		.gathering = gathering, .profile = profile, .coverage = coverage, .evaluations = out
	};
	struct pgokit_error *err;

	if (!(job.workers = mem_array(coverage->threads, sizeof(*job.workers))) ||
	    !VECTOR_RESERVE(&coverage->functions, gathering->candidates.len))
		return error_no_memory();
	coverage->functions.len = gathering->candidates.len;
	for (unsigned i = 0; i < coverage->threads; i++)
		job.workers[i].arena = &coverage->arenas.items[i];
	if ((err = find_originals(&job)) ||
	    (err = write_in_order(&(struct ordered_output){
		     .threads = coverage->threads,
		     .part_count =
			     (job.originals.len + ORIGINALS_PER_TASK - 1) / ORIGINALS_PER_TASK,
		     .write_part = evaluate_some,
		     .context = &job,
	     })))
		return err;
	complete_functions(&job);
	return NULL;
}
