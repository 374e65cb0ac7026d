#include "coverage/objects/container.h"

#include <ar.h>

#include "base/io/path.h"

// A thin archive holds only the paths of its members.
#define THIN_MAGIC "!<thin>\n"

// Returns a phrase for a format that can hold a coverage mapping but that we do not read, or NULL.
static const char *foreign_format(struct str head)
{
	static const struct {
		char magic[5];
		size_t len;
		const char *phrase;
	} formats[] = {
		{ "\xcf\xfa\xed\xfe", 4, "a Mach-O file" },
		{ "\xce\xfa\xed\xfe", 4, "a Mach-O file" },
		{ "\xfe\xed\xfa", 3, "a Mach-O file" },
		{ "\xca\xfe\xba", 3, "a universal Mach-O file" },
		{ "MZ", 2, "a Windows (PE/COFF) program" },
		{ "\x64\x86", 2, "a COFF object" },
		{ "\x4c\x01", 2, "a COFF object" },
		{ "\x64\xaa", 2, "a COFF object" },
		{ "\0\0\xff\xff", 4, "a COFF object" },
		{ "\x01\xdf", 2, "an XCOFF file" },
		{ "\x01\xf7", 2, "an XCOFF file" },
		{ "\0asm", 4, "a WebAssembly module" },
		{ "BC\xc0\xde", 4, "LLVM bitcode, as -flto makes it" },
		{ "\xde\xc0\x17\x0b", 4, "LLVM bitcode, as -flto makes it" },
	};

	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		if (head.len >= formats[i].len &&
		    memcmp(head.data, formats[i].magic, formats[i].len) == 0)
			return formats[i].phrase;
	return NULL;
}

static struct pgokit_error *refuse(const char *name, const char *phrase)
{
	return error_new(ERROR_UNSUPPORTED,
	                 "%s: this is %s; pgokit reads coverage only from ELF programs, libraries, "
	                 "objects and archives",
	                 name, phrase);
}

// A member that is no object at all, such as rustc's metadata, is passed over.
static struct pgokit_error *visit_range(struct input *file, const char *name, uint64_t start,
                                        uint64_t size, struct object_visitor visitor)
{
	AUTO(elf_free) struct elf_object object = {
		.input = file, .name = name, .start = start, .size = size
	};
	struct pgokit_error *err;
	struct str head;

	if ((err = input_view(file, start, (size_t)min_u64(size, 8), &head)))
		return err;
	if (foreign_format(head))
		return refuse(name, foreign_format(head));
	if (!elf_has_magic(head) || (err = elf_open(&object)))
		return err;
	return visitor.visit(visitor.context, &object);
}

struct archive {
	struct input *file;
	bool is_thin;
	struct buffer long_names;
	struct buffer member_name;
	uint64_t next; // the offset of the next header
};

static void archive_free(struct archive *archive)
{
	buffer_free(&archive->long_names);
	buffer_free(&archive->member_name);
}

static struct pgokit_error *damaged(const struct archive *archive, uint64_t offset)
{
	return error_new(ERROR_INVALID, "%s: the archive is damaged or cut short at offset %llu",
	                 archive->file->path, (unsigned long long)offset);
}

static struct pgokit_error *visit_thin_member(const struct archive *archive, struct str name,
                                              struct object_visitor visitor)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO(input_free) struct input member = { 0 };
	const char *path = arena_text(&arena, name);
	struct pgokit_error *err;

	if (!path || !(path = path_resolve_in(&arena, path_folder(archive->file->path), path)))
		return error_no_memory();
	if ((err = input_open(&member, path)))
		return error_prefix(err, "%s: ", archive->file->path);
	return visit_range(&member, path, 0, member.size, visitor);
}

// GNU ar ends a name with a slash, and writes a long one as "/OFFSET" into a table. BSD ar writes
// "#1/LENGTH", and puts the name before the member's contents.
static struct pgokit_error *read_member_name(const struct archive *archive, struct str *name,
                                             uint64_t *start, uint64_t *size)
{
	struct str rest;
	uint64_t number;

	if (str_starts_with(*name, "#1/") && !archive->is_thin) {
		if (!str_to_u64(str_skip(*name, 3), 10, &number) || number > *size)
			return damaged(archive, *start);
		*start += number;
		*size -= number;
		return input_view(archive->file, *start - number, (size_t)number, name);
	}
	if (str_starts_with(*name, "/")) {
		if (!str_to_u64(str_skip(*name, 1), 10, &number) ||
		    number >= archive->long_names.len)
			return damaged(archive, *start);
		str_split(str_skip(buffer_contents(&archive->long_names), (size_t)number), '\n',
		          name, &rest);
	}
	if (name->len && name->data[name->len - 1] == '/')
		name->len--;
	return NULL;
}

static struct pgokit_error *visit_next_member(struct archive *archive,
                                              struct object_visitor visitor)
{
	struct input *file = archive->file;
	struct pgokit_error *err;
	struct ar_hdr header;
	uint64_t start = archive->next + sizeof(header), size;
	struct str bytes;

	if (start > file->size)
		return damaged(archive, archive->next);
	if ((err = input_read(file, archive->next, sizeof(header), &header)))
		return err;
	struct str name = str_trim((struct str){ header.ar_name, sizeof(header.ar_name) });
	const bool is_name_table = str_equal(name, str_from("//"));
	const bool is_index =
		str_equal(name, str_from("/")) || str_equal(name, str_from("/SYM64/"));
	const bool is_stored = !archive->is_thin || is_name_table || is_index;
	if (memcmp(header.ar_fmag, ARFMAG, sizeof(header.ar_fmag)) != 0 ||
	    !str_to_u64(str_trim((struct str){ header.ar_size, sizeof(header.ar_size) }), 10,
	                &size) ||
	    (is_stored && size > file->size - start))
		return damaged(archive, archive->next);
	archive->next = is_stored ? start + size + size % 2 : start;

	if (is_name_table && !(err = input_view(file, start, (size_t)size, &bytes))) {
		buffer_str(&archive->long_names, bytes);
		return buffer_error(&archive->long_names);
	}
	if (err || is_index || (err = read_member_name(archive, &name, &start, &size)))
		return err;
	if (!is_stored)
		return visit_thin_member(archive, name, visitor);
	archive->member_name.len = 0;
	buffer_printf(&archive->member_name, "%s(%.*s)%c", file->path, STR_ARGS(name), '\0');
	if ((err = buffer_error(&archive->member_name)))
		return err;
	return visit_range(file, archive->member_name.data, start, size, visitor);
}

struct pgokit_error *container_visit(struct input *file, struct object_visitor visitor)
{
	const struct str head = buffer_contents(&file->head);
	AUTO(archive_free) struct archive archive = { .file = file,
		                                      .is_thin = str_starts_with(head, THIN_MAGIC),
		                                      .next = SARMAG };
	struct pgokit_error *err = NULL;

	if (elf_has_magic(head) || foreign_format(head))
		return visit_range(file, file->path, 0, file->size, visitor);
	if (str_starts_with(head, "#!"))
		return refuse(file->path, "a script, which may stand in for the real program");
	if (str_starts_with(head, "\x81rforpl") || str_starts_with(head, "\xfflprof"))
		return refuse(file->path, "a profile, which belongs after --instr-profile");
	if (!archive.is_thin && !str_starts_with(head, ARMAG))
		return refuse(file->path, head.len ? "not an object file" : "an empty file");
	while (!err && archive.next < file->size)
		err = visit_next_member(&archive, visitor);
	return err;
}
