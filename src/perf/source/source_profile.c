#include "perf/source/source_profile.h"

#include "perf/source/namesakes.h"
#include "sample/add.h"

// Raises each line's count to at least the sum of its call targets. The sum can be larger because a
// trace can begin with a call, and the call instruction is then in no run.
static void raise_to_call_counts(struct sample_function *function)
{
	FOR_EACH(line, &function->lines) {
		uint64_t calls = 0;
		FOR_EACH(target, &line->targets)
			calls = saturating_add(calls, target->count);
		line->count = max_u64(line->count, calls);
	}
	FOR_EACH(inlinee, &function->inlinees)
		raise_to_call_counts(inlinee->function);
}

static bool has_samples(void *context, const struct sample_function *function)
{
	(void)context;
	return function->total != 0;
}

static struct pgokit_error *build_one(const struct profiled_binary *binary, bool has_company,
                                      struct sample_profile *profile)
{
	const struct program *program = binary->program;
	const struct code_counts *counts = &binary->counts;
	bool has_probes = program->probes.len;
	struct pgokit_error *err;

	if (has_probes && counts->is_per_instruction)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: on this architecture pseudo-probes need the block address map; "
			"build it with %s",
			program->binary->path, program_compiler_flags(program));
	profile->flags |= has_probes ? SAMPLE_PROBES : 0;
	profile->flags |= program_has_flow_discriminators(program) ? SAMPLE_FS_DISCRIMINATORS : 0;
	FOR_EACH(code, counts)
		if ((err = has_probes ? profile_add_by_probe(binary, code, profile)
		                      : profile_add_by_line(binary, code, has_company, profile)))
			return err;
	sample_profile_filter(profile, has_samples, NULL);
	FOR_EACH(function, &profile->functions)
		raise_to_call_counts(*function);
	return NULL;
}

static struct pgokit_error *nothing_described(const struct program *program)
{
	return error_new(ERROR_INVALID,
	                 "%s: no sampled function has %s; build all of it with %s, or record for "
	                 "longer",
	                 program->binary->path,
	                 program->probes.len ? "pseudo-probes"
	                                     : "debug information that gives its first line",
	                 program_compiler_flags(program));
}

// Each binary gets a profile of its own first, so that functions of one name can be compared.
static struct pgokit_error *build_several(const struct profiled_binaries *binaries,
                                          const struct warnings *warnings,
                                          struct sample_profile *profile)
{
	AUTO(sample_profile_free) struct sample_profile part = { .names = profile->names };
	AUTO(table_free) struct table origins = { 0 };
	struct pgokit_error *err;

	FOR_EACH(binary, binaries) {
		sample_profile_reset(&part);
		if ((err = build_one(binary, true, &part)))
			return err;
		if (!part.functions.len) {
			err = nothing_described(binary->program);
			warning(warnings, "%s", err->message);
			error_free(err);
		}
		if (!namesakes_add(profile, &part, binary->program->binary->path, &origins))
			return error_no_memory();
	}
	return namesakes_choose(profile, &origins, warnings) ? NULL : error_no_memory();
}

struct pgokit_error *source_profile_build(const struct profiled_binaries *binaries,
                                          const struct warnings *warnings,
                                          struct sample_profile *profile)
{
	struct pgokit_error *err = binaries->len > 1 ? build_several(binaries, warnings, profile)
	                                             : build_one(binaries->items, false, profile);

	if (!err && !profile->functions.len)
		return nothing_described(binaries->items->program);
	return err ? err : sample_profile_settle(profile, warnings);
}
