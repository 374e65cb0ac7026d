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

struct job {
	const struct gathering *gathering;
	const struct profile_counts *profile;
	struct coverage *coverage;
	struct evaluation *out;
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

static enum verdict judge(const struct worker *worker, const struct original *original)
{
	const struct function_counts *counts = worker->calculator.counts;
	const struct mapping *mapping = &worker->mapping;

	if (original->is_known && !counts)
		return original->is_placeholder ? VERDICT_SUPERSEDED : VERDICT_MISMATCHED;
	// A function without control flow has the hash of a placeholder.
	if (counts && counts->counters[0] &&
	    (original->is_placeholder ||
	     (mapping->regions.len == 1 && !mapping->regions.items[0].operands[0])))
		return VERDICT_SUPERSEDED;
	return worker->calculator.lacks_counter ? VERDICT_MISMATCHED : VERDICT_COUNTED;
}

static struct pgokit_error *evaluate_decisions(const struct job *job, struct worker *worker,
                                               struct original *original)
{
	const struct decision_input input = { &worker->mapping, worker->calculator.counts,
		                              job->profile->is_of_llvm_18, &worker->scratch };
	bool is_whole = true;

	arena_reset(&worker->scratch);
	struct pgokit_error *err =
		decisions_evaluate(&input, worker->arena, &original->function, &is_whole);
	original->lacks_decisions = !is_whole;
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
                                     struct original *original)
{
	const struct candidate *candidate = &job->gathering->candidates.items[original->candidate];
	const struct mapping_record *record = &candidate->shape->record;
	struct covered_function *function = &original->function;
	struct pgokit_error *err = mapping_decode(record, &worker->mapping);

	if (err)
		return err;
	if (!calculator_start(&worker->calculator, &worker->mapping, original->counts) ||
	    !allocate_arrays(worker, function))
		return error_no_memory();
	original->verdict = VERDICT_NO_REGIONS;
	original->is_placeholder = mapping_is_placeholder(candidate->hash, &worker->mapping);
	original->has_run = count_regions(worker, candidate->shape, function);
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
	original->has_negative = worker->calculator.has_negative;
	original->verdict = judge(worker, original);
	if (original->verdict != VERDICT_COUNTED || !worker->has_decisions)
		return NULL;
	return place_error(record, evaluate_decisions(job, worker, original));
}

static struct pgokit_error *evaluate_some(void *context, const struct output_part *task)
{
	const struct job *job = context;
	const size_t first = task->index * ORIGINALS_PER_TASK;
	struct pgokit_error *err;

	for (size_t i = first; i < min_u64(first + ORIGINALS_PER_TASK, job->out->originals.len);
	     i++) {
		struct original *original = &job->out->originals.items[i];
		if ((err = evaluate(job, &job->workers[task->worker], original))) {
			original->has_failed = true;
			return err;
		}
	}
	return NULL;
}

static uint64_t twin_key(const struct candidate *candidate, const struct function_counts *counts,
                         bool is_known)
{
	const uint64_t key =
		mix_u64((uintptr_t)candidate->shape + 2U * is_known + !candidate->hash);

	if (!counts)
		return key;
	return mix_u64(key + str_hash((struct str){ (const char *)counts->counters,
	                                            counts->counter_count * sizeof(uint64_t) })) ^
	       (counts->bitmap_bytes ? str_hash((struct str){ (const char *)counts->bitmap,
	                                                      counts->bitmap_bytes })
	                             : 0);
}

// The profile is in the order of its hashes, so each look-up would wait for memory.
static void prefetch_after(const struct job *job, size_t index)
{
	const struct candidate *candidates = job->gathering->candidates.items;

	if (index + 2 * PREFETCH_DISTANCE >= job->gathering->candidates.len)
		return;
	const uint64_t far = candidates[index + 2 * PREFETCH_DISTANCE].name_hash;
	table_prefetch(&job->profile->by_name, far);
	__builtin_prefetch(
		table_get(&job->profile->by_name, candidates[index + PREFETCH_DISTANCE].name_hash));
}

static struct pgokit_error *find_originals(const struct job *job)
{
	AUTO(table_free) struct table by_key = { 0 };
	struct evaluation *out = job->out;

	// Each shape has an original, and few have several.
	if (!table_reserve(&by_key, 2 * job->gathering->shapes.len) ||
	    !VECTOR_RESERVE(&out->originals, 2 * job->gathering->shapes.len))
		return error_no_memory();
	for (size_t i = 0; i < job->gathering->candidates.len; i++) {
		const struct candidate *candidate = &job->gathering->candidates.items[i];
		size_t index = out->originals.len;
		bool is_known;

		prefetch_after(job, i);
		const struct function_counts *counts = profile_counts_find(
			job->profile, candidate->name_hash, candidate->hash, &is_known);
		const uint64_t key = twin_key(candidate, counts, is_known);
		if (!table_get_index(&by_key, key, &index) &&
		    (!table_add_index(&by_key, key, index) ||
		     !VECTOR_PUSH(&out->originals, (struct original){ .candidate = i,
		                                                      .counts = counts,
		                                                      .is_known = is_known })))
			return error_no_memory();
		out->original_of[i] = (uint32_t)index;
	}
	return NULL;
}

struct pgokit_error *evaluate_candidates(const struct gathering *gathering,
                                         const struct profile_counts *profile,
                                         struct coverage *coverage, struct evaluation *out)
{
	AUTO(job_free) struct job job = {
		.gathering = gathering, .profile = profile, .coverage = coverage, .out = out
	};
	struct pgokit_error *err;

	if (!(job.workers = mem_array(coverage->threads, sizeof(*job.workers))) ||
	    !(out->original_of = mem_array(gathering->candidates.len, sizeof(*out->original_of))))
		return error_no_memory();
	for (unsigned i = 0; i < coverage->threads; i++)
		job.workers[i].arena = &coverage->arenas.items[i];
	if ((err = find_originals(&job)))
		return err;
	return write_in_order(&(struct ordered_output){
		.threads = coverage->threads,
		.part_count = (out->originals.len + ORIGINALS_PER_TASK - 1) / ORIGINALS_PER_TASK,
		.write_part = evaluate_some,
		.context = &job,
	});
}

void evaluation_free(struct evaluation *evaluation)
{
	free(evaluation->originals.items);
	free(evaluation->original_of);
}
