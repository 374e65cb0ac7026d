// Adds machine code counts to a pseudo-probe sample profile. When the optimiser duplicates a probe,
// each execution passes through just one copy, so the counts of the copies are summed.
#include "perf/sorted.h"
#include "perf/source/source_profile.h"

// Adds `count` to the totals of an owner and of its callers, and sets `*out` to the owner's
// profile. `*out` is NULL if any of them has no descriptor. A function inlined at a call without a
// probe is treated as top-level, because the compiler could not look it up under its caller.
static struct pgokit_error *descend(const struct pseudo_probes *probes, size_t index,
                                    uint64_t count, struct sample_profile *profile,
                                    struct sample_function **out)
{
	const struct probe_owner *owner = &probes->owners.items[index];
	const struct probe_descriptor *descriptor = pseudo_probes_describe(probes, owner->guid);
	struct sample_function *caller = NULL;
	struct pgokit_error *err = NULL;

	*out = NULL;
	if (!descriptor ||
	    (owner->call_index &&
	     ((err = descend(probes, owner->caller - 1, count, profile, &caller)) || !caller)))
		return err;
	const struct name *name = sample_name(profile, descriptor->name);
	if (name && caller)
		*out = sample_get_inlinee(profile, caller,
		                          (struct sample_location){ owner->call_index, 0 }, name);
	else if (name)
		*out = sample_get_function(profile, name, SAMPLE_NO_CALLERS);
	if (!*out)
		return error_no_memory();
	(*out)->checksum = descriptor->checksum;
	sample_add_count(profile, &(*out)->total, count, 1);
	return NULL;
}

// Returns the name that the function's own probes give it, since its symbol can be an alias or have
// a suffix. The symbol's name is the fallback.
static struct str callee_name(const struct program *program, uint64_t address)
{
	const struct binary_symbol *symbol = program_function_at(program, address);
	const struct pseudo_probes *probes = &program->probes;
	size_t first = FIRST_FROM(probes, address);

	if (first == probes->len || probes->items[first].address - address >= symbol->size)
		return str_from(symbol->name);
	const struct probe_owner *owner = &probes->owners.items[probes->items[first].owner];
	while (owner->caller)
		owner = &probes->owners.items[owner->caller - 1];
	const struct probe_descriptor *descriptor = pseudo_probes_describe(probes, owner->guid);
	return descriptor ? descriptor->name : str_from(symbol->name);
}

static bool add_target(const struct program *callee, const struct pair_count *call,
                       struct sample_profile *profile, struct sample_line *line)
{
	const struct name *name = sample_name(profile, callee_name(callee, call->to));
	struct sample_target *target = name ? sample_get_target(profile, line, name) : NULL;

	if (target)
		sample_add_count(profile, &target->count, call->count, 1);
	return target != NULL;
}

static bool add_targets(const struct profiled_binary *binary, uint64_t address,
                        struct sample_profile *profile, struct sample_line *line)
{
	const struct pair_counts *calls = &binary->counts.calls;
	const struct foreign_calls *foreign = &binary->foreign_calls;

	for (size_t i = FIRST_FROM(calls, address);
	     i < calls->len && calls->items[i].from == address; i++)
		if (!add_target(binary->program, &calls->items[i], profile, line))
			return false;
	for (size_t i = FIRST_FROM(foreign, address);
	     i < foreign->len && foreign->items[i].call.from == address; i++)
		if (!add_target(foreign->items[i].callee, &foreign->items[i].call, profile, line))
			return false;
	return true;
}

struct pgokit_error *profile_add_by_probe(const struct profiled_binary *binary,
                                          struct function_code *code,
                                          struct sample_profile *profile)
{
	const struct program *program = binary->program;
	const struct pseudo_probes *probes = &program->probes;

	for (size_t i = FIRST_FROM(probes, code->symbol->address); i < probes->len; i++) {
		const struct pseudo_probe *probe = &probes->items[i];
		const struct instruction *instruction = function_code_find(code, probe->address);
		struct sample_function *function;
		if (!instruction)
			break;
		struct pgokit_error *err =
			descend(probes, probe->owner, instruction->count, profile, &function);
		if (err)
			return err;
		if (!function)
			continue;
		code->is_described = true;
		struct sample_location location = { probe->index, probe->discriminator };
		struct sample_line *line = sample_get_line(profile, &function->lines, location);
		if (!line ||
		    (probe->is_call && !add_targets(binary, probe->address, profile, line)))
			return error_no_memory();
		sample_add_count(profile, &line->count, instruction->count, 1);
		// Probe 1 is in the entry block, so its count gives a top-level function's head
		// samples.
		if (probe->index == 1 && !probes->owners.items[probe->owner].call_index)
			sample_add_count(profile, &function->head, instruction->count, 1);
	}
	return NULL;
}
