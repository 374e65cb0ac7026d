#include "binary/block_map.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/table.h"
#include "binary/contents.h"
#include "binary/line_table.h"

enum {
	SECTION_TYPE = 0x6fff4c0a,        // SHT_LLVM_BB_ADDR_MAP
	COMPACT_RELOCATIONS = 0x40000014, // SHT_CREL
	NEWEST_VERSION = 5,
};

enum feature {
	ENTRY_COUNT = 1 << 0,
	FREQUENCIES = 1 << 1,
	SUCCESSORS = 1 << 2,
	SEVERAL_RANGES = 1 << 3,
	NO_BLOCKS = 1 << 4,
	CALL_OFFSETS = 1 << 5,
	HASHES = 1 << 6,
	POST_LINK_COUNTS = 1 << 7,
	ALL_FEATURES = (1 << 8) - 1,
};

struct reader {
	struct binary *binary;
	struct block_map *map;
	struct cursor in;
	struct binary_relocations relocations;
	uint8_t version;
	uint16_t features;
};

static struct pgokit_error *read_number(struct reader *r, uint32_t *out)
{
	uint64_t value = 0;
	struct pgokit_error *err = cursor_leb(&r->in, &value);

	*out = (uint32_t)value;
	return err || value == *out ? err : cursor_error(&r->in, "a number exceeds 32 bits");
}

static struct pgokit_error *skip_number_if(struct reader *r, enum feature feature)
{
	uint64_t unused;

	return r->features & feature ? cursor_leb(&r->in, &unused) : NULL;
}

static struct pgokit_error *read_address(struct reader *r, uint64_t *out)
{
	const struct binary_relocation *relocation =
		binary_find_relocation(&r->relocations, cursor_offset(&r->in));
	struct pgokit_error *err;
	uint32_t narrow;

	if (r->binary->is_object && !relocation)
		return cursor_error(&r->in, "an address has no relocation");
	if (r->binary->pointer_size == 8) {
		err = cursor_u64(&r->in, out);
	} else {
		err = cursor_u32(&r->in, &narrow);
		*out = narrow;
	}
	*out += relocation ? relocation->value : 0;
	if (r->binary->machine == EM_ARM)
		*out &= ~UINT64_C(1); // The low bit marks Thumb code.
	return err;
}

// `*end` is where the previous block ended.
static struct pgokit_error *read_block(struct reader *r, uint32_t position, uint64_t *end)
{
	struct mapped_block block = { .id = position };
	uint32_t gap, calls = 0, flags;
	struct pgokit_error *err;

	if ((r->version >= 2 && (err = read_number(r, &block.id))) ||
	    (err = read_number(r, &gap)) ||
	    ((r->features & CALL_OFFSETS) && (err = read_number(r, &calls))))
		return err;
	// The size is encoded in pieces: one up to each call site, and one for the rest of the
	// block.
	for (uint64_t i = 0; i <= calls; i++) {
		uint32_t piece;
		if ((err = read_number(r, &piece)))
			return err;
		block.size += piece;
	}
	if ((err = read_number(r, &flags)) ||
	    ((r->features & HASHES) && (err = cursor_skip(&r->in, sizeof(uint64_t)))))
		return err;
	block.address = *end + gap;
	*end = block.address + block.size;
	return VECTOR_PUSH(&r->map->blocks, block) ? NULL : error_no_memory();
}

static struct pgokit_error *read_pgo_analysis(struct reader *r, struct mapped_block *block)
{
	struct pgokit_error *err;
	uint32_t count = 0;

	if (((r->features & FREQUENCIES) && (err = cursor_leb(&r->in, &block->frequency))) ||
	    (err = skip_number_if(r, POST_LINK_COUNTS)) ||
	    ((r->features & SUCCESSORS) && (err = read_number(r, &count))))
		return err;
	block->first_successor = r->map->successors.len;
	block->successor_count = count;
	for (uint32_t i = 0; i < count; i++) {
		struct block_successor successor;
		if ((err = read_number(r, &successor.id)) ||
		    (err = read_number(r, &successor.probability)) ||
		    (err = skip_number_if(r, POST_LINK_COUNTS)))
			return err;
		if (!VECTOR_PUSH(&r->map->successors, successor))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *read_version(struct reader *r)
{
	struct pgokit_error *err = cursor_u8(&r->in, &r->version);
	uint8_t narrow;

	if (err)
		return err;
	if (!r->version || r->version > NEWEST_VERSION)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: the block address map has version %u; pgokit reads 1 to %d",
		                 r->binary->path, r->version, NEWEST_VERSION);
	if (r->version >= 5) {
		err = cursor_u16(&r->in, &r->features);
	} else {
		err = cursor_u8(&r->in, &narrow);
		r->features = narrow;
	}
	if (!err && (r->features & ~ALL_FEATURES))
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: the block address map has unknown features (%#x)",
		                 r->binary->path, r->features);
	return err;
}

static struct pgokit_error *read_function(struct reader *r, size_t code_section)
{
	struct block_map *map = r->map;
	struct mapped_function function = { .section = code_section,
		                            .first_block = map->blocks.len };
	struct pgokit_error *err;
	uint32_t ranges = 1;

	if ((err = read_version(r)) ||
	    ((r->features & SEVERAL_RANGES) && (err = read_number(r, &ranges))))
		return err;
	for (uint32_t range = 0; range < ranges; range++) {
		uint64_t end = 0;
		uint32_t count;
		if ((err = read_address(r, &end)) || (err = read_number(r, &count)))
			return err;
		function.address = range ? function.address : end;
		for (uint32_t i = 0; i < count && !(r->features & NO_BLOCKS); i++)
			if ((err = read_block(r, i, &end)))
				return err;
	}
	function.block_count = map->blocks.len - function.first_block;
	function.has_frequencies = r->features & FREQUENCIES;
	function.has_successors = r->features & SUCCESSORS;
	if ((err = skip_number_if(r, ENTRY_COUNT)))
		return err;
	if (function.has_frequencies || function.has_successors)
		for (size_t i = function.first_block; i < map->blocks.len; i++)
			if ((err = read_pgo_analysis(r, &map->blocks.items[i])))
				return err;
	// A linker may keep the entry of a function that it discarded.
	bool is_live = r->binary->is_object || binary_is_code_address(r->binary, function.address);
	if (function.block_count && is_live && !VECTOR_PUSH(&map->functions, function))
		return error_no_memory();
	return NULL;
}

static struct pgokit_error *read_section(struct binary *binary, const struct section_header *header,
                                         const struct section_header *relocations,
                                         struct block_map *map)
{
	struct reader r = { .binary = binary, .map = map };
	struct pgokit_error *err;
	struct str bytes;

	if (relocations && relocations->type == COMPACT_RELOCATIONS)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: pgokit does not read compact relocations; link the file, or "
		                 "build it without --crel",
		                 binary->path);
	if ((err = binary_read_section(binary, header->section, &bytes)))
		return err;
	r.in = cursor_new(bytes, binary->path, header->name);
	r.in.big_endian = binary->big_endian;
	if (relocations)
		err = binary_read_relocations(binary, relocations, &r.relocations);
	while (!err && cursor_left(&r.in))
		err = read_function(&r, binary->is_object ? header->link : 0);
	free(r.relocations.items);
	return err;
}

struct pgokit_error *block_map_read(struct binary *binary, struct block_map *out)
{
	AUTO_VECTOR(struct section_header) headers = { 0 };
	AUTO(table_free) struct table relocations = { 0 }; // by the section that they apply to
	struct pgokit_error *err;

	for (struct section_header header = { 0 }; binary_next_section(binary, &header);)
		if (!VECTOR_PUSH(&headers, header))
			return error_no_memory();
	FOR_EACH(header, &headers) {
		bool relocates = header->type == SHT_REL || header->type == SHT_RELA ||
		                 header->type == COMPACT_RELOCATIONS;
		if (binary->is_object && relocates &&
		    !table_add(&relocations, header->info, header))
			return error_no_memory();
	}
	FOR_EACH(header, &headers)
		if (header->type == SECTION_TYPE &&
		    (err = read_section(binary, header,
		                        table_get(&relocations, header->section.index), out)))
			return err;
	return NULL;
}

void block_map_free(struct block_map *map)
{
	free(map->functions.items);
	free(map->blocks.items);
	free(map->successors.items);
	*map = (struct block_map){ 0 };
}
