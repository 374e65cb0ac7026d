#include "perf/machine/profiled_binaries.h"

#include "base/numbers.h"
#include "binary/producer.h"
#include "perf/data/left_out.h"

static bool is_taken(const struct recorded_binary *binary)
{
	return recorded_binary_has_samples(binary) && !binary->refusal;
}

static uint64_t size_of(const struct recorded_counts *recorded)
{
	return recorded->samples ? recorded->samples_inside : recorded->traces_inside;
}

static struct pgokit_error *read_found(struct program *program, struct recorded_binary *binary,
                                       const struct warnings *warnings)
{
	struct pgokit_error *err;

	program->binary = TAKE(binary->file);
	program->debug_file = TAKE(binary->debug_file);
	if (!is_taken(binary))
		return NULL;
	if (!binary_is_intact(program->binary) ||
	    (program->debug_file && !binary_is_intact(program->debug_file)))
		err = error_new(ERROR_INVALID, "%s: it was overwritten after it ran",
		                program->binary->path);
	else if (!(err = program_read_code(program, NULL)))
		err = program_read_sources(program, warnings);
	if (!err || err->code == ERROR_NO_MEMORY)
		return err;
	warning(warnings, "leaving out %s", err->message);
	error_free(err);
	binary->refusal = "see the warning";
	return NULL;
}

// Probes show that a file was built to be profiled. Debug information shows less, and least if it
// is from GCC, which does not read the profile.
static int intent_of(const struct program *program)
{
	struct binary *signed_file = program->binary;

	if (program->probes.len)
		return 2;
	if (program->debug_file && !binary_find_section(signed_file, ".comment").exists)
		signed_file = program->debug_file;
	return binary_find_producer(signed_file) != PRODUCER_GCC;
}

// Returns the found program that decides what kind of profile is made, or NULL if there is none.
static const struct program *find_leader(const struct program_list *programs,
                                         const struct mapped_files *files)
{
	const struct program *leader = NULL;
	uint64_t most = 0;

	for (size_t i = 0; i < programs->len; i++) {
		const struct recorded_binary *binary = &files->binaries.items[i];
		if (!is_taken(binary))
			continue;
		int lead = leader ? intent_of(&programs->items[i]) - intent_of(leader) : 1;
		if (lead > 0 || (!lead && size_of(&binary->recorded) > most)) {
			leader = &programs->items[i];
			most = size_of(&binary->recorded);
		}
	}
	return leader;
}

static struct pgokit_error *choose_found(struct program_list *programs, struct mapped_files *files,
                                         const struct warnings *warnings)
{
	struct pgokit_error *err;

	FOR_EACH(binary, &files->binaries) {
		if (!VECTOR_PUSH(programs, (struct program){ 0 }))
			return error_no_memory();
		if ((err = read_found(&programs->items[programs->len - 1], binary, warnings)))
			return err;
	}
	const struct program *leader = find_leader(programs, files);
	for (size_t i = 0; i < programs->len; i++) {
		const struct program *program = &programs->items[i];
		struct recorded_binary *binary = &files->binaries.items[i];
		if (!is_taken(binary))
			continue;
		if (!intent_of(program) && intent_of(leader)) {
			binary->refusal =
				"it was built by GCC; name it with --binary to profile it";
		} else if (!programs_share_profile(leader, program)) {
			warning(warnings,
			        "leaving out %s: one profile cannot hold both its %s and the %s of "
			        "%s; "
			        "build them with the same flags, or name it with --binary for a "
			        "profile of its own",
			        program->binary->path, program_profile_kind(program),
			        program_profile_kind(leader), leader->binary->path);
			binary->refusal = "it needs another kind of profile";
		}
	}
	return NULL;
}

static int compare_sizes(const void *a, const void *b)
{
	const struct profiled_binary *x = a, *y = b;
	int order = COMPARE(size_of(y->recorded), size_of(x->recorded));

	return order ? order : COMPARE(x->program, y->program);
}

static struct pgokit_error *count_code(struct profiled_binaries *binaries, struct trace_yield yield)
{
	struct pgokit_error *err = NULL;

	FOR_EACH(binary, binaries)
		if ((err = counts_compute(binary->program, binary->recorded, yield,
		                          &binary->counts)))
			break;
	return err;
}

struct pgokit_error *profiled_binaries_count(struct program_list *programs,
                                             struct mapped_files *files,
                                             const struct warnings *warnings,
                                             struct profiled_binaries *out)
{
	struct pgokit_error *err;

	if ((files->takes_all && (err = choose_found(programs, files, warnings))) ||
	    (err = left_out_check(files, warnings)))
		return err;
	AUTO_FREE const struct program **callees =
		(const struct program **)mem_array(programs->len, sizeof(*callees));
	if (!callees)
		return error_no_memory();
	for (size_t i = 0; i < programs->len; i++) {
		const struct recorded_counts *recorded = &files->binaries.items[i].recorded;
		if (!is_taken(&files->binaries.items[i]))
			continue;
		callees[i] = &programs->items[i];
		out->traces += recorded->traces_inside;
		if (!VECTOR_PUSH(out, (struct profiled_binary){ .program = callees[i],
		                                                .recorded = recorded }))
			return error_no_memory();
	}
	out->traces = min_u64(out->traces, files->traces_inside); // A trace may visit several.
	out->is_chosen = files->takes_all;
	mem_sort(out->items, out->len, sizeof(*out->items), compare_sizes);
	if ((err = count_code(out, trace_yield_of(files))))
		return err;
	FOR_EACH(binary, out)
		if (!foreign_calls_find(binary->program, binary->recorded, &binary->counts, callees,
		                        programs->len, &binary->foreign_calls))
			return error_no_memory();
	return NULL;
}

void profiled_binaries_free(struct profiled_binaries *binaries)
{
	FOR_EACH(binary, binaries) {
		counts_free(&binary->counts);
		free(binary->foreign_calls.items);
	}
	free(binaries->items);
	*binaries = (struct profiled_binaries){ 0 };
}
