#include "perf/source/source_profile.h"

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

struct pgokit_error *source_profile_build(const struct program *program, struct code_counts *counts,
                                          const struct warnings *warnings,
                                          struct sample_profile *profile)
{
	const char *flags = program_compiler_flags(program);
	bool has_probes = program->probes.len;
	struct pgokit_error *err;

	if (has_probes && counts->is_per_instruction)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: on this architecture pseudo-probes need the block address map; "
			"build it with %s",
			program->binary->path, flags);
	profile->flags |= has_probes ? SAMPLE_PROBES : 0;
	FOR_EACH(variable, &program->variables)
		if (strcmp(variable->name, "__llvm_fs_discriminator__") == 0)
			profile->flags |= SAMPLE_FS_DISCRIMINATORS;
	FOR_EACH(code, counts)
		if ((err = (has_probes ? profile_add_by_probe
		                       : profile_add_by_line)(program, counts, code, profile)))
			return err;
	sample_profile_filter(profile, has_samples, NULL);
	if (!profile->functions.len)
		return error_new(ERROR_INVALID,
		                 "%s: no sampled function has %s; build all of it with %s, or "
		                 "record for longer",
		                 program->binary->path,
		                 has_probes ? "pseudo-probes"
		                            : "debug information that gives its first line",
		                 flags);
	FOR_EACH(function, &profile->functions)
		raise_to_call_counts(*function);
	return sample_profile_settle(profile, warnings);
}
