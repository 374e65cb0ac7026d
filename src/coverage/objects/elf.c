#include "coverage/objects/elf.h"

#include <elf.h>

static const char *const section_names[] = {
	[SECTION_FILE_LISTS] = "__llvm_covmap",
	[SECTION_RECORDS] = "__llvm_covfun",
	[SECTION_NAMES] = "__llvm_prf_names",
};

// Loads a member of Elf32_TYPE or Elf64_TYPE.
#define FIELD(object, bytes, type, member)                                                         \
	((object)->is_64_bit ? load_field(object, (bytes) + offsetof(Elf64_##type, member),        \
	                                  sizeof((Elf64_##type){ 0 }.member))                      \
	                     : load_field(object, (bytes) + offsetof(Elf32_##type, member),        \
	                                  sizeof((Elf32_##type){ 0 }.member)))

static uint64_t load_field(const struct elf_object *object, const char *bytes, size_t size)
{
	if (size == 2)
		return load_u16(bytes, object->big_endian);
	return size == 4 ? load_u32(bytes, object->big_endian)
	                 : load_u64(bytes, object->big_endian);
}

bool elf_has_magic(struct str head)
{
	return str_starts_with(head, ELFMAG);
}

static struct pgokit_error *check_range(const struct elf_object *object, const char *what,
                                        uint64_t offset, uint64_t size)
{
	if (offset > object->size)
		return error_truncated_before(object->name, what, offset, object->size);
	if (size > object->size - offset)
		return error_truncated(object->name, what, offset, size, object->size - offset);
	return NULL;
}

static struct pgokit_error *view(const struct elf_object *object, const char *what, uint64_t offset,
                                 uint64_t size, struct str *out)
{
	struct pgokit_error *err = check_range(object, what, offset, size);

	return err ? err : input_view(object->input, object->start + offset, (size_t)size, out);
}

static struct pgokit_error *copy(const struct elf_object *object, const char *what, uint64_t offset,
                                 uint64_t size, struct buffer *out)
{
	struct str bytes;
	struct pgokit_error *err = view(object, what, offset, size, &bytes);

	if (err)
		return err;
	buffer_str(out, bytes);
	buffer_char(out, '\0'); // ends the last name of a damaged table
	return buffer_error(out);
}

static struct pgokit_error *read_build_id(struct elf_object *object, uint64_t offset, uint64_t size)
{
	const size_t id_offset = sizeof(Elf32_Nhdr) + sizeof(ELF_NOTE_GNU);
	struct str note;
	struct pgokit_error *err = view(object, "build ID", offset, size, &note);

	if (err || note.len < id_offset || object->build_id.len)
		return err;
	buffer_bytes(
		&object->build_id, note.data + id_offset,
		(size_t)min_u64(FIELD(object, note.data, Nhdr, n_descsz), note.len - id_offset));
	return buffer_error(&object->build_id);
}

static struct pgokit_error *add_section(struct elf_object *object, const char *header,
                                        const char *name)
{
	const uint64_t offset = FIELD(object, header, Shdr, sh_offset);
	const uint64_t size = FIELD(object, header, Shdr, sh_size);
	const bool has_contents = FIELD(object, header, Shdr, sh_type) != SHT_NOBITS;
	enum coverage_section kind = 0;
	struct pgokit_error *err;

	if (strcmp(name, ".note.gnu.build-id") == 0)
		return has_contents ? read_build_id(object, offset, size) : NULL;
	if (strcmp(name, "__llvm_covnames") == 0) {
		object->is_correlated = true;
		name = section_names[SECTION_NAMES];
	}
	while (kind < ARRAY_LEN(section_names) && strcmp(name, section_names[kind]) != 0)
		kind++;
	if (kind == ARRAY_LEN(section_names) || !size || !has_contents)
		return NULL;
	if ((err = check_range(object, name, offset, size)))
		return err;
	object->has_file_lists |= kind == SECTION_FILE_LISTS;
	object->has_names |= kind == SECTION_NAMES;
	object->has_records |= kind == SECTION_RECORDS;
	return VECTOR_PUSH(&object->sections,
	                   (struct elf_section){ kind, object->start + offset, size })
	               ? NULL
	               : error_no_memory();
}

static struct pgokit_error *damaged(const struct elf_object *object, const char *reason)
{
	return error_new(ERROR_INVALID, "%s: the ELF section table is damaged: %s", object->name,
	                 reason);
}

// Sections that share bytes would let a small file ask for any amount of work.
static struct pgokit_error *check_total_size(const struct elf_object *object)
{
	uint64_t total = 0;

	FOR_EACH(section, &object->sections)
		total = saturating_add(total, section->size);
	return total > object->size ? damaged(object, "its coverage sections overlap") : NULL;
}

static struct pgokit_error *read_sections(struct elf_object *object, uint64_t offset,
                                          uint64_t count, uint64_t names_index)
{
	const size_t size = object->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	const char *const what = "section table";
	AUTO(buffer_free) struct buffer table = { 0 };
	AUTO(buffer_free) struct buffer names = { 0 };
	struct pgokit_error *err;
	struct str first;

	// Numbers that are too large for the file's header are in the first section's.
	if ((err = view(object, what, offset, size, &first)))
		return err;
	if (!count)
		count = FIELD(object, first.data, Shdr, sh_size);
	if (names_index == SHN_XINDEX)
		names_index = FIELD(object, first.data, Shdr, sh_link);
	if (names_index >= count)
		return damaged(object, "it has no section of names");
	if ((err = copy(object, what, offset, saturating_multiply(count, size), &table)))
		return err;
	const char *header = table.data + names_index * size;
	if ((err = copy(object, "section names", FIELD(object, header, Shdr, sh_offset),
	                FIELD(object, header, Shdr, sh_size), &names)))
		return err;
	for (header = table.data; !err && count; count--, header += size) {
		const uint64_t name = FIELD(object, header, Shdr, sh_name);
		err = name < names.len ? add_section(object, header, names.data + name)
		                       : damaged(object, "a section's name is out of range");
	}
	return err ? err : check_total_size(object);
}

struct pgokit_error *elf_open(struct elf_object *object)
{
	struct pgokit_error *err;
	struct str header;

	if ((err = view(object, "ELF header", 0, sizeof(Elf64_Ehdr), &header)))
		return err;
	object->is_64_bit = header.data[EI_CLASS] == ELFCLASS64;
	object->big_endian = header.data[EI_DATA] == ELFDATA2MSB;
	object->type = (uint16_t)FIELD(object, header.data, Ehdr, e_type);
	object->machine = (uint16_t)FIELD(object, header.data, Ehdr, e_machine);
	const uint64_t table = FIELD(object, header.data, Ehdr, e_shoff);
	return table ? read_sections(object, table, FIELD(object, header.data, Ehdr, e_shnum),
	                             FIELD(object, header.data, Ehdr, e_shstrndx))
	             : NULL;
}

struct pgokit_error *elf_copy_section(const struct elf_object *object,
                                      const struct elf_section *section, struct arena *arena,
                                      struct cursor *out)
{
	const size_t size = (size_t)section->size;
	char *bytes = arena_array(arena, size, 1);

	if (!bytes)
		return error_no_memory();
	*out = cursor_new((struct str){ bytes, size }, object->name, section_names[section->kind]);
	out->start_offset = section->offset - object->start;
	out->big_endian = object->big_endian;
	return input_read(object->input, section->offset, size, bytes);
}

struct pgokit_error *elf_check_architecture(const struct elf_object *object, const char *name)
{
	// The first prefix that fits decides.
	static const struct {
		const char *prefix;
		uint16_t machine;
	} known[] = {
		{ "x86_64", EM_X86_64 }, { "amd64", EM_X86_64 },    { "i386", EM_386 },
		{ "i486", EM_386 },      { "i586", EM_386 },        { "i686", EM_386 },
		{ "arm64", EM_AARCH64 }, { "aarch64", EM_AARCH64 }, { "arm", EM_ARM },
		{ "thumb", EM_ARM },     { "powerpc64", EM_PPC64 }, { "ppc64", EM_PPC64 },
		{ "powerpc", EM_PPC },   { "ppc", EM_PPC },         { "riscv", EM_RISCV },
		{ "s390x", EM_S390 },    { "systemz", EM_S390 },    { "mips", EM_MIPS },
	};

	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (str_starts_with(str_from(name), known[i].prefix))
			return object->machine == known[i].machine
			               ? NULL
			               : error_new(ERROR_USAGE, "%s: it is not built for %s",
			                           object->name, name);
	return error_new(ERROR_USAGE, "unknown architecture '%s'; an ELF file needs no --arch",
	                 name);
}

void elf_free(struct elf_object *object)
{
	free(object->sections.items);
	buffer_free(&object->build_id);
}
