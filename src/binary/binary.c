#include "binary/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

// This is ELFCOMPRESS_ZSTD, which older versions of elf.h lack.
enum {
	COMPRESSED_WITH_ZSTD = 2
};

static struct pgokit_error *elf_failure(const struct binary *binary)
{
	return error_new(ERROR_INVALID, "%s: damaged ELF file: %s", binary->path, elf_errmsg(-1));
}

// Only an executable has a place in which the dynamic linker leaves word for debuggers.
static bool has_debugger_entry(const struct binary *binary, const GElf_Phdr *dynamic)
{
	Elf_Data *data = elf_getdata_rawchunk(binary->elf, (int64_t)dynamic->p_offset,
	                                      dynamic->p_filesz, ELF_T_DYN);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_DEBUG)
			return true;
	return false;
}

static struct pgokit_error *read_segments(struct binary *binary)
{
	size_t count;

	if (elf_getphdrnum(binary->elf, &count) != 0)
		return elf_failure(binary);
	if (!(binary->segments.items = mem_array(count, sizeof(*binary->segments.items))))
		return error_no_memory();
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;
		if (!gelf_getphdr(binary->elf, (int)i, &header))
			return elf_failure(binary);
		if (header.p_type == PT_DYNAMIC && !binary->is_program)
			binary->is_program = has_debugger_entry(binary, &header);
		if (header.p_type == PT_LOAD)
			binary->segments.items[binary->segments.len++] = (struct binary_segment){
				.address = header.p_vaddr,
				.memory_size = header.p_memsz,
				.file_offset = header.p_offset,
				.file_size = header.p_filesz,
				.is_executable = header.p_flags & PF_X,
			};
	}
	return NULL;
}

static void read_build_id(struct binary *binary)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &id);

	binary->build_id = size > 0 ? (struct str){ id, (size_t)size } : str_from("");
}

static struct pgokit_error *read_headers(struct binary *binary, bool accepts_objects)
{
	GElf_Ehdr header;
	size_t section_count;

	if (elf_kind(binary->elf) != ELF_K_ELF)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: not an ELF file; pgokit reads no other kind of executable",
		                 binary->path);
	if (!gelf_getehdr(binary->elf, &header) || elf_getshdrnum(binary->elf, &section_count) != 0)
		return elf_failure(binary);
	if (header.e_shoff && !section_count)
		return error_new(ERROR_TRUNCATED, "%s: truncated before the ELF section headers",
		                 binary->path);
	binary->is_object = accepts_objects && header.e_type == ET_REL;
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN && !binary->is_object)
		return error_new(ERROR_UNSUPPORTED, "%s: not a linked program or shared library",
		                 binary->path);
	binary->is_program = header.e_type == ET_EXEC;
	binary->entry = header.e_entry;
	binary->machine = header.e_machine;
	binary->pointer_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	binary->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	read_build_id(binary);
	return read_segments(binary);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct pgokit_error *open_file(const char *path, bool accepts_objects, struct binary **out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	AUTO(binary_close) struct binary *binary = mem_array(1, sizeof(*binary));
	struct pgokit_error *err;
	struct stat status;

	if (!binary)
		return error_no_memory();
	binary->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (binary->fd < 0 || fstat(binary->fd, &status) != 0)
		return error_system(errno, "%s", path);
	if (!S_ISREG(status.st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s: not a regular file", path);
	if (!(binary->path = strdup(path)))
		return error_no_memory();
	binary->size = (uint64_t)status.st_size;
	binary->modified = status.st_mtim;
	pthread_once(&once, start_libelf);
	// The file is read, not mapped, so that a rebuild that overwrites it cannot cause SIGBUS.
	if (!(binary->elf = elf_begin(binary->fd, ELF_C_READ, NULL)))
		return elf_failure(binary);
	if ((err = read_headers(binary, accepts_objects)))
		return err;
	*out = TAKE(binary);
	return NULL;
}

struct pgokit_error *binary_open(const char *path, struct binary **out)
{
	return open_file(path, false, out);
}

struct pgokit_error *binary_open_object(const char *path, struct binary **out)
{
	return open_file(path, true, out);
}

struct binary_section binary_find_section(const struct binary *binary, const char *name)
{
	size_t names = 0;

	elf_getshdrstrndx(binary->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		GElf_Shdr header;
		const char *found = gelf_getshdr(section, &header)
		                            ? elf_strptr(binary->elf, names, header.sh_name)
		                            : NULL;
		if (found && strcmp(found, name) == 0)
			return (struct binary_section){ true, header.sh_addr, header.sh_size,
				                        elf_ndxscn(section) };
	}
	return (struct binary_section){ 0 };
}

static struct pgokit_error *inflate_section(const struct binary *binary, Elf_Scn *section)
{
	GElf_Chdr header;

	if (elf_compress(section, 0, 0) >= 0)
		return NULL;
	if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_WITH_ZSTD)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: the installed elfutils cannot read sections compressed with "
		                 "zstd; run llvm-objcopy --decompress-debug-sections on a copy",
		                 binary->path);
	return elf_failure(binary);
}

struct pgokit_error *binary_read_section(struct binary *binary, struct binary_section section,
                                         struct str *out)
{
	Elf_Scn *handle = elf_getscn(binary->elf, section.index);
	struct pgokit_error *err;
	GElf_Shdr header;

	if (!handle || !gelf_getshdr(handle, &header))
		return elf_failure(binary);
	if (header.sh_type == SHT_NOBITS)
		return error_new(ERROR_INVALID, "%s: a section that is needed has been stripped",
		                 binary->path);
	if ((header.sh_flags & SHF_COMPRESSED) && (err = inflate_section(binary, handle)))
		return err;

	Elf_Data *data = elf_getdata(handle, NULL);
	if (!data)
		return elf_failure(binary);
	*out = data->d_size ? (struct str){ data->d_buf, data->d_size } : str_from("");
	return NULL;
}

bool binary_has_changed(const struct binary *binary)
{
	struct stat status;

	return fstat(binary->fd, &status) != 0 || (uint64_t)status.st_size != binary->size ||
	       status.st_mtim.tv_sec != binary->modified.tv_sec ||
	       status.st_mtim.tv_nsec != binary->modified.tv_nsec;
}

bool binary_is_intact(const struct binary *binary)
{
	return binary->is_in_memory || !binary_has_changed(binary);
}

// This starts again with a new handle, because libelf leaks the sections that a handle has read if
// it is later made to read the whole file.
uint64_t binary_keep_in_memory(struct binary *binary, uint64_t limit)
{
	Elf *whole = binary->size <= limit ? elf_begin(binary->fd, ELF_C_READ, NULL) : NULL;

	if (!whole || !elf_rawfile(whole, NULL) || binary_has_changed(binary)) {
		elf_end(whole);
		return 0;
	}
	elf_end(binary->elf);
	binary->elf = whole;
	binary->is_in_memory = true;
	read_build_id(binary);
	return binary->size;
}

void binary_close(struct binary **binary)
{
	AUTO_FREE struct binary *closed = TAKE(*binary);

	if (!closed)
		return;
	dwarf_end(closed->dwarf);
	elf_end(closed->elf);
	if (closed->fd >= 0)
		close(closed->fd);
	free(closed->segments.items);
	free(closed->path);
}
