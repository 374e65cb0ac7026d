#include "perf/program.h"

#include <elf.h>

#include "binary/debug_file.h"
#include "binary/producer.h"
#include "perf/probe_claims.h"
#include "perf/sorted.h"
#include "perf/unique_names.h"

#define PROBE_FLAGS                                                                                \
	"-gline-tables-only -fpseudo-probe-for-profiling -funique-internal-linkage-names"

bool program_is_decoded(const struct program *program)
{
	return program->binary->machine == EM_X86_64;
}

const char *clang_sampling_flags(bool is_decoded)
{
	return is_decoded ? PROBE_FLAGS
	                  : PROBE_FLAGS
	               " -fbasic-block-address-map -mllvm -pgo-analysis-map=br-prob";
}

const char *program_compiler_flags(const struct program *program)
{
	switch (binary_find_producer(program->binary)) {
	case PRODUCER_RUSTC:
		return "-Cdebuginfo=1 -Cstrip=none -Zdebug-info-for-profiling (which stable Rust "
		       "allows with RUSTC_BOOTSTRAP=1; see 'pgokit record --print-rustflags')";
	case PRODUCER_GCC:
		return "-g";
	default:
		return clang_sampling_flags(program_is_decoded(program));
	}
}

static struct pgokit_error *read_loaded_sections(struct program *program)
{
	struct binary *binary = program->binary;
	struct pgokit_error *err;

	for (struct section_header header = { 0 }; binary_next_section(binary, &header);) {
		struct loaded_section section = { .address = header.section.address };
		if (header.is_code && header.type == SHT_NOBITS)
			return error_new(
				ERROR_INVALID,
				"%s: a debug file holds no code; name the program with --binary, "
				"and this file with --debug-file",
				binary->path);
		if (header.is_loaded && header.type == SHT_RELA &&
		    (err = binary_read_relocations(binary, &header, &program->relocations)))
			return err;
		if (!header.is_loaded || header.type != SHT_PROGBITS || !header.section.size)
			continue;
		if ((err = binary_read_section(binary, header.section, &section.bytes)))
			return err;
		if (!VECTOR_PUSH(&program->sections, section))
			return error_no_memory();
	}
	SORT_BY_ADDRESS(&program->sections);
	return NULL;
}

// Returns the separate debug file if it has the section, and otherwise the program itself.
static struct binary *holder_of(const struct program *program, const char *section)
{
	bool is_separate =
		program->debug_file && binary_find_section(program->debug_file, section).exists;

	return is_separate ? program->debug_file : program->binary;
}

static struct pgokit_error *read_symbols(struct program *program)
{
	const char *path = program->binary->path;
	struct pgokit_error *err;

	struct binary *symbols = holder_of(program, ".symtab");
	if (!binary_find_section(symbols, ".symtab").exists)
		return error_new(
			ERROR_INVALID,
			"%s: it is stripped; name the unstripped file with --binary, or its "
			"debug file with --debug-file. It must have been built with %s",
			path, program_compiler_flags(program));
	if ((err = binary_read_symbols(symbols, &program->functions, &program->variables)))
		return err;
	if (!program_is_decoded(program))
		err = block_map_read(holder_of(program, ".llvm_bb_addr_map"), &program->map);
	SORT_BY_ADDRESS(&program->map.functions);
	return err;
}

struct pgokit_error *program_read_code(struct program *program, const char *debug_path)
{
	struct pgokit_error *err = read_loaded_sections(program);

	if (!err && !program->debug_file &&
	    (debug_path || !binary_find_section(program->binary, ".debug_info").exists))
		err = binary_open_debug_file(program->binary, debug_path, &program->debug_file);
	return err ? err : read_symbols(program);
}

struct pgokit_error *program_open(struct program *program, const char *path, const char *debug_path)
{
	struct pgokit_error *err = binary_open(path, &program->binary);

	return err ? err : program_read_code(program, debug_path);
}

bool program_has_flow_discriminators(const struct program *program)
{
	FOR_EACH(variable, &program->variables)
		if (strcmp(variable->name, "__llvm_fs_discriminator__") == 0)
			return true;
	return false;
}

static struct pgokit_error *check_probes(const struct program *program,
                                         const struct warnings *warnings)
{
	const struct pseudo_probes *probes = &program->probes;
	bool has_calls =
		binary_find_section(holder_of(program, ".debug_line"), ".debug_line").exists;

	FOR_EACH(probe, probes)
		has_calls |= probe->is_call || probes->owners.items[probe->owner].caller;
	// LLVM keeps call probes and inline stacks in debug locations, so a build without debug
	// information has neither.
	if (!has_calls)
		return error_new(ERROR_INVALID,
		                 "%s: its pseudo-probes lack calls and inlining; build it with %s",
		                 program->binary->path, program_compiler_flags(program));
	if (probes->ambiguous_count)
		warning(warnings,
		        "%s: %zu functions, such as %s, share their name with another and are left "
		        "out; "
		        "build with -funique-internal-linkage-names",
		        program->binary->path, probes->ambiguous_count, probes->ambiguous_name);
	return NULL;
}

struct pgokit_error *program_read_sources(struct program *program, const struct warnings *warnings)
{
	struct binary *dwarf = holder_of(program, ".debug_info");
	struct pgokit_error *err = pseudo_probes_read(holder_of(program, ".pseudo_probe"),
	                                              &program->functions, &program->probes);

	if (err || (err = probe_claims_settle(&program->probes, &program->functions, dwarf)) ||
	    (err = unique_names_check(program, warnings)))
		return err;
	if (program->probes.len)
		return check_probes(program, warnings);
	if (!binary_find_section(dwarf, ".debug_info").exists)
		return error_new(
			ERROR_INVALID,
			"%s: no debug information and no pseudo-probes; build it with %s, or "
			"name its debug file with --debug-file",
			program->binary->path, program_compiler_flags(program));
	return symbolizer_new(dwarf, &program->symbolizer);
}

struct str program_bytes_at(const struct program *program, uint64_t address)
{
	size_t next = FIRST_FROM(&program->sections, address + 1);
	const struct loaded_section *section = next ? &program->sections.items[next - 1] : NULL;

	if (!section || address - section->address >= section->bytes.len)
		return str_from("");
	return str_skip(section->bytes, address - section->address);
}

uint64_t program_pointer_at(const struct program *program, uint64_t address)
{
	const struct binary_relocation *relocation =
		binary_find_relocation(&program->relocations, address);
	struct str bytes = program_bytes_at(program, address);

	if (relocation)
		return relocation->value;
	return bytes.len >= 8 ? load_u64(bytes.data, program->binary->big_endian) : 0;
}

const struct binary_symbol *program_function_at(const struct program *program, uint64_t address)
{
	const struct binary_symbol *symbol = binary_find_symbol(&program->functions, 0, address);

	return symbol && symbol->address == address ? symbol : NULL;
}

void program_free(struct program *program)
{
	symbolizer_free(&program->symbolizer);
	pseudo_probes_free(&program->probes);
	block_map_free(&program->map);
	free(program->functions.items);
	free(program->variables.items);
	free(program->sections.items);
	free(program->relocations.items);
	binary_close(&program->debug_file);
	binary_close(&program->binary);
	*program = (struct program){ 0 };
}
