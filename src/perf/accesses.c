#include "perf/accesses.h"

#include "base/numbers.h"
#include "memprof/merge.h"

static const struct binary_symbol *variable_at(const struct program *program, uint64_t address)
{
	const struct binary_symbol *variable = binary_find_symbol(&program->variables, 0, address);

	return variable && variable->size ? variable : NULL;
}

static bool holds(struct binary_section section, uint64_t address)
{
	return address - section.address < section.size;
}

static void add_up(const struct program *program, const struct code_counts *counts, uint64_t *sums)
{
	struct binary_section got = binary_find_section(program->binary, ".got");

	FOR_EACH(code, counts)
		FOR_EACH(instruction, code) {
			uint64_t address = instruction->data;
			if (!instruction->count || !address)
				continue;
			const struct binary_symbol *variable = variable_at(
				program, holds(got, address) ? program_pointer_at(program, address)
							     : address);
			if (variable) {
				uint64_t *sum = &sums[variable - program->variables.items];
				*sum = saturating_add(*sum, instruction->count);
			}
		}
}

// Static variables can share a name, and that name is not cold if one of them is used.
static bool list_cold(const struct program *program, struct memprof_profile *profile)
{
	AUTO(table_free) struct table used = { 0 };

	FOR_EACH(access, &profile->accesses)
		if (!table_add(&used, str_hash(access->symbol), access))
			return false;
	FOR_EACH(variable, &program->variables) {
		struct str name = memprof_symbol_name(str_from(variable->name));
		if (variable->size && name.len && !table_get(&used, str_hash(name)) &&
		    !memprof_add_cold_symbol(profile, name))
			return false;
	}
	return true;
}

struct pgokit_error *accesses_build(const struct program *program, const struct code_counts *counts,
                                    bool lists_cold, struct memprof_profile *profile)
{
	AUTO_FREE uint64_t *sums = mem_array(program->variables.len, sizeof(*sums));

	if (!sums)
		return error_no_memory();
	add_up(program, counts, sums);
	FOR_EACH(variable, &program->variables) {
		// An alias has the count of the first name for its address.
		const struct binary_symbol *first = variable_at(program, variable->address);
		struct memprof_access access = {
			.symbol = str_from(variable->name),
			.count = first ? sums[first - program->variables.items] : 0
		};
		if (access.count && access.symbol.len && !memprof_add_access(profile, access))
			return error_no_memory();
	}
	if (lists_cold && !list_cold(program, profile))
		return error_no_memory();
	if (!memprof_has_data_accesses(profile))
		return error_new(ERROR_INVALID,
		                 "%s: the sampled code addresses no named variable, so the data "
		                 "access profile would be empty",
		                 program->binary->path);
	return memprof_finish(profile);
}
