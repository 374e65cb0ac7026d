#include "binary/contents.h"

#include <gelf.h>
#include <limits.h>

#include "base/numbers.h"
#include "base/search.h"

static struct pgokit_error *damaged(const struct binary *binary, const char *part)
{
	return error_new(ERROR_INVALID, "%s: damaged ELF %s: %s", binary->path, part,
	                 elf_errmsg(-1));
}

bool binary_next_section(const struct binary *binary, struct section_header *header)
{
	size_t index = header->section.index + 1, names = 0;
	GElf_Shdr raw;

	if (!gelf_getshdr(elf_getscn(binary->elf, index), &raw))
		return false;
	elf_getshdrstrndx(binary->elf, &names);
	const char *name = elf_strptr(binary->elf, names, raw.sh_name);
	*header = (struct section_header){
		.section = { true, raw.sh_addr, raw.sh_size, index },
		.name = name ? name : "",
		.type = raw.sh_type,
		.link = raw.sh_link,
		.info = raw.sh_info,
		.is_loaded = raw.sh_flags & SHF_ALLOC,
		.is_code = raw.sh_flags & SHF_EXECINSTR,
	};
	return true;
}

static struct section_header find_by_type(const struct binary *binary, uint32_t type)
{
	for (struct section_header header = { 0 }; binary_next_section(binary, &header);)
		if (header.type == type)
			return header;
	return (struct section_header){ 0 };
}

static Elf_Data *section_data(const struct binary *binary, size_t index)
{
	return index ? elf_getdata(elf_getscn(binary->elf, index), NULL) : NULL;
}

static int count_items(const struct binary *binary, const Elf_Data *data)
{
	size_t size = gelf_fsize(binary->elf, data->d_type, 1, EV_CURRENT);

	return size ? (int)min_u64(data->d_size / size, INT_MAX) : 0;
}

static int compare_place(const struct binary_symbol *symbol, size_t section, uint64_t address)
{
	return symbol->section != section ? COMPARE(symbol->section, section)
	                                  : COMPARE(symbol->address, address);
}

static int compare_symbols(const void *a, const void *b)
{
	const struct binary_symbol *x = a, *y = b;
	int order = compare_place(x, y->section, y->address);

	order = order ? order : COMPARE(y->size, x->size);
	order = order ? order : COMPARE(y->is_global, x->is_global);
	return order ? order : strcmp(x->name, y->name);
}

struct pgokit_error *binary_read_symbols(struct binary *binary, struct binary_symbols *functions,
                                         struct binary_symbols *variables)
{
	struct section_header table = find_by_type(binary, SHT_SYMTAB);

	if (!table.section.exists && !(table = find_by_type(binary, SHT_DYNSYM)).section.exists)
		return NULL;
	Elf_Data *data = section_data(binary, table.section.index);
	Elf_Data *extended_indexes =
		section_data(binary, find_by_type(binary, SHT_SYMTAB_SHNDX).section.index);
	if (!data)
		return damaged(binary, "symbol table");
	const char *file = NULL;
	for (int i = 0, count = count_items(binary, data); i < count; i++) {
		Elf32_Word section = 0;
		GElf_Sym raw;
		if (!gelf_getsymshndx(data, extended_indexes, i, &raw, &section))
			return damaged(binary, "symbol table");
		int type = GELF_ST_TYPE(raw.st_info);
		struct binary_symbols *list = type == STT_FUNC     ? functions
		                              : type == STT_OBJECT ? variables
		                                                   : NULL;
		if (type == STT_FILE)
			file = elf_strptr(binary->elf, table.link, raw.st_name);
		if (!list || raw.st_shndx == SHN_UNDEF)
			continue;
		struct binary_symbol symbol = {
			.name = elf_strptr(binary->elf, table.link, raw.st_name),
			.file = file && GELF_ST_BIND(raw.st_info) == STB_LOCAL ? file : "",
			.address = raw.st_value,
			.size = min_u64(raw.st_size, UINT64_MAX - raw.st_value),
			.is_global = GELF_ST_BIND(raw.st_info) != STB_LOCAL,
			.is_weak = GELF_ST_BIND(raw.st_info) == STB_WEAK,
		};
		if (!symbol.name)
			return damaged(binary, "symbol table");
		if (binary->is_object)
			symbol.section = raw.st_shndx == SHN_XINDEX ? section : raw.st_shndx;
		if (binary->machine == EM_ARM && type == STT_FUNC)
			symbol.address &= ~UINT64_C(1); // The bit marks Thumb code.
		if (!VECTOR_PUSH(list, symbol))
			return error_no_memory();
	}
	mem_sort(functions->items, functions->len, sizeof(*functions->items), compare_symbols);
	if (variables)
		mem_sort(variables->items, variables->len, sizeof(*variables->items),
		         compare_symbols);
	return NULL;
}

// Returns how many symbols start before the address or, if `inclusive`, at or before it.
static size_t count_before(const struct binary_symbols *symbols, size_t section, uint64_t address,
                           bool inclusive)
{
	return LOWER_BOUND(symbols->items, symbols->len,
	                   compare_place(item, section, address) < inclusive);
}

const struct binary_symbol *binary_find_symbol(const struct binary_symbols *symbols, size_t section,
                                               uint64_t address)
{
	size_t count = count_before(symbols, section, address, true);

	if (!count || symbols->items[count - 1].section != section)
		return NULL;
	const struct binary_symbol *symbol = &symbols->items[count_before(
		symbols, section, symbols->items[count - 1].address, false)];
	return address - symbol->address < max_u64(symbol->size, 1) ? symbol : NULL;
}

struct pgokit_error *binary_read_relocations(struct binary *binary,
                                             const struct section_header *header,
                                             struct binary_relocations *out)
{
	Elf_Data *data = section_data(binary, header->section.index);
	Elf_Data *symbols = section_data(binary, header->link);

	if (!data)
		return damaged(binary, "relocations");
	for (int i = 0, count = count_items(binary, data); i < count; i++) {
		GElf_Sym symbol = { 0 };
		GElf_Rela entry;
		GElf_Rel plain;
		if (header->type == SHT_REL && gelf_getrel(data, i, &plain))
			entry = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
		else if (!gelf_getrela(data, i, &entry))
			return damaged(binary, "relocations");
		int index = (int)GELF_R_SYM(entry.r_info);
		if (index && !gelf_getsym(symbols, index, &symbol))
			return damaged(binary, "relocations");
		struct binary_relocation found = { entry.r_offset,
			                           symbol.st_value + (uint64_t)entry.r_addend };
		if ((!index || symbol.st_shndx != SHN_UNDEF) && !VECTOR_PUSH(out, found))
			return error_no_memory();
	}
	mem_sort(out->items, out->len, sizeof(*out->items), compare_u64_items);
	return NULL;
}

const struct binary_relocation *binary_find_relocation(const struct binary_relocations *relocations,
                                                       uint64_t offset)
{
	if (!relocations->len)
		return NULL;
	return bsearch(&offset, relocations->items, relocations->len, sizeof(*relocations->items),
	               compare_u64_items);
}
