#include "perf/source/accesses.h"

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

struct usage {
	uint64_t count;
	// Some sampled function refers to the variable, even if `count` is 0. That keeps it from
	// being listed as cold: a loop's array is often referred to only before the loop, where no
	// sample falls.
	bool is_referenced;
};

static void add_up(const struct program *program, const struct code_counts *counts,
                   struct usage *usages)
{
	struct binary_section got = binary_find_section(program->binary, ".got");

	FOR_EACH(code, counts)
		FOR_EACH(instruction, code) {
			uint64_t address = instruction->data;
			if (!address)
				continue;
			const struct binary_symbol *variable = variable_at(
				program, holds(got, address) ? program_pointer_at(program, address)
							     : address);
			if (variable) {
				struct usage *usage = &usages[variable - program->variables.items];
				usage->count = saturating_add(usage->count, instruction->count);
				usage->is_referenced = true;
			}
		}
}

// Aliases share the usage of the first symbol at their address.
static struct usage usage_of(const struct program *program, const struct usage *usages,
                             const struct binary_symbol *variable)
{
	const struct binary_symbol *first = variable_at(program, variable->address);

	return first ? usages[first - program->variables.items] : (struct usage){ 0 };
}

// Adds the binary's accesses to the profile, and the names that it refers to to `used`.
static bool add_accesses(const struct profiled_binary *binary, struct table *used,
                         struct memprof_profile *profile)
{
	const struct program *program = binary->program;
	AUTO_FREE struct usage *usages = mem_array(program->variables.len, sizeof(*usages));

	if (!usages)
		return false;
	add_up(program, &binary->counts, usages);
	FOR_EACH(variable, &program->variables) {
		struct usage usage = usage_of(program, usages, variable);
		struct memprof_access access = { .symbol = str_from(variable->name),
			                         .count = usage.count };
		if ((access.count && access.symbol.len && !memprof_add_access(profile, access)) ||
		    (usage.is_referenced &&
		     !table_include(used, str_hash(memprof_symbol_name(access.symbol)))))
			return false;
	}
	return true;
}

// Variables can share a name, and that name is not cold if one of them is used.
static bool list_cold(const struct program *program, const struct table *used,
                      struct memprof_profile *profile)
{
	FOR_EACH(variable, &program->variables) {
		struct str name = memprof_symbol_name(str_from(variable->name));
		if (variable->size && name.len && !table_has(used, str_hash(name)) &&
		    !memprof_add_cold_symbol(profile, name))
			return false;
	}
	return true;
}

struct pgokit_error *accesses_build(const struct profiled_binaries *binaries, bool lists_cold,
                                    struct memprof_profile *profile)
{
	AUTO(table_free) struct table used = { 0 };

	FOR_EACH(binary, binaries)
		if (!add_accesses(binary, &used, profile))
			return error_no_memory();
	FOR_EACH(binary, binaries)
		if (lists_cold && !list_cold(binary->program, &used, profile))
			return error_no_memory();
	if (!memprof_has_data_accesses(profile))
		return error_new(ERROR_INVALID,
		                 "%s: the sampled code addresses no named variable, so the data "
		                 "access profile would be empty",
		                 binaries->items->program->binary->path);
	return memprof_finish(profile);
}
