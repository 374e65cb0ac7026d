#include "perf/pseudo_probes.h"

#include "base/cursor.h"
#include "sample/model.h"

// The bits of the flag byte that follows a probe's index.
enum {
	KIND_MASK = 0x0f,   // 0 is a block probe; other kinds are call probes
	IS_SENTINEL = 0x20, // not a real probe: it gives the GUID of the symbol to count from
	HAS_DISCRIMINATOR = 0x40,
	IS_RELATIVE = 0x80, // the address is a delta from the previous probe's
};

struct reader {
	struct cursor in;
	struct pseudo_probes *probes;
	struct table symbols; // the function symbols by GUID, which is the hash of the name
	uint64_t address;     // the previous probe's address, or the function's start
	bool is_placed;       // whether `address` is known
	// An absolute address has been seen. LLVM 15 and older write those, and continue the deltas
	// from one function to the next.
	bool is_absolute;
	const char
		*shared_name; // set if several functions have the name that `address` counts from
	bool has_claim;       // The last claim is for the probes that are being read.
};

static void start_at_symbol(struct reader *r, uint64_t guid)
{
	struct table_search search = table_search(guid);
	const struct binary_symbol *symbol = table_next(&r->symbols, &search), *other;

	r->is_placed = symbol != NULL;
	r->address = symbol ? symbol->address : 0;
	r->shared_name = NULL;
	r->has_claim = false;
	while (symbol && (other = table_next(&r->symbols, &search)))
		if (other->address != symbol->address) {
			r->address = 0;
			r->shared_name = symbol->name;
		}
}

static bool add_probe(struct reader *r, struct pseudo_probe probe)
{
	struct pseudo_probes *probes = r->probes;

	if (!r->shared_name)
		return VECTOR_PUSH(probes, probe);
	if (!r->has_claim &&
	    !VECTOR_PUSH(&probes->claims,
	                 (struct probe_claim){ r->shared_name, probes->unplaced.len, 0 }))
		return false;
	r->has_claim = true;
	probes->claims.items[probes->claims.len - 1].count++;
	return VECTOR_PUSH(&probes->unplaced, probe);
}

static struct pgokit_error *read_probe(struct reader *r, size_t owner)
{
	uint64_t index, place, discriminator = 0;
	struct pgokit_error *err;
	uint8_t flags;

	if ((err = cursor_leb(&r->in, &index)) || (err = cursor_u8(&r->in, &flags)) ||
	    (err = flags & IS_RELATIVE ? cursor_signed_leb(&r->in, &place)
	                               : cursor_u64(&r->in, &place)) ||
	    ((flags & HAS_DISCRIMINATOR) && (err = cursor_leb(&r->in, &discriminator))))
		return err;
	if (flags & IS_RELATIVE) {
		r->address += place;
	} else if (flags & IS_SENTINEL) {
		start_at_symbol(r, place);
	} else {
		r->address = place;
		r->is_absolute = true;
		r->is_placed = place != 0;
		r->shared_name = NULL;
	}
	if ((flags & IS_SENTINEL) || !r->is_placed || index > SAMPLE_MAX_LINE)
		return NULL;
	struct pseudo_probe probe = { r->address, owner, (uint32_t)index, (uint32_t)discriminator,
		                      flags & KIND_MASK };
	return add_probe(r, probe) ? NULL : error_no_memory();
}

// Reads one node of the inline tree: its header, its probes, and then its inlinees.
static struct pgokit_error *read_owner(struct reader *r, size_t caller, unsigned depth)
{
	uint64_t call_index = 0, guid, probe_count, inlinee_count;
	size_t index = r->probes->owners.len;
	struct pgokit_error *err;

	if (depth > SAMPLE_MAX_DEPTH)
		return cursor_error(&r->in, "inlining nests more than %d deep", SAMPLE_MAX_DEPTH);
	if ((caller && (err = cursor_leb(&r->in, &call_index))) ||
	    (err = cursor_u64(&r->in, &guid)) || (err = cursor_leb(&r->in, &probe_count)) ||
	    (err = cursor_leb(&r->in, &inlinee_count)))
		return err;
	if (call_index > SAMPLE_MAX_LINE)
		return cursor_error(&r->in, "a call's probe number exceeds %d", SAMPLE_MAX_LINE);
	if (!VECTOR_PUSH(&r->probes->owners,
	                 (struct probe_owner){ guid, caller, (uint32_t)call_index }))
		return error_no_memory();
	if (!caller && !r->is_absolute)
		start_at_symbol(r, guid);
	for (uint64_t i = 0; !err && i < probe_count; i++)
		err = read_probe(r, index);
	for (uint64_t i = 0; !err && i < inlinee_count; i++)
		err = read_owner(r, index + 1, depth + 1);
	return err;
}

static struct pgokit_error *read_descriptor(struct cursor *in, struct pseudo_probes *probes)
{
	struct probe_descriptor descriptor;
	struct pgokit_error *err;
	uint64_t guid, len;

	if ((err = cursor_u64(in, &guid)) || (err = cursor_u64(in, &descriptor.checksum)) ||
	    (err = cursor_leb(in, &len)) || (err = cursor_bytes(in, len, &descriptor.name)))
		return err;
	if (!pseudo_probes_describe(probes, guid) &&
	    (!VECTOR_PUSH(&probes->descriptors, descriptor) ||
	     !table_add_index(&probes->descriptor_index, guid, probes->descriptors.len - 1)))
		return error_no_memory();
	return NULL;
}

static struct pgokit_error *read_section(struct reader *r, struct binary *binary,
                                         const struct section_header *header)
{
	bool has_descriptors = strcmp(header->name, ".pseudo_probe_desc") == 0;
	struct pgokit_error *err;
	struct str bytes;

	if (!has_descriptors && strcmp(header->name, ".pseudo_probe") != 0)
		return NULL;
	if ((err = binary_read_section(binary, header->section, &bytes)))
		return err;
	r->in = cursor_new(bytes, binary->path, header->name);
	r->in.big_endian = binary->big_endian;
	while (!err && cursor_left(&r->in))
		err = has_descriptors ? read_descriptor(&r->in, r->probes) : read_owner(r, 0, 0);
	return err;
}

struct pgokit_error *pseudo_probes_read(struct binary *binary,
                                        const struct binary_symbols *functions,
                                        struct pseudo_probes *out)
{
	struct reader r = { .probes = out };
	struct pgokit_error *err = NULL;

	if (!binary_find_section(binary, ".pseudo_probe").exists)
		return NULL;
	FOR_EACH(symbol, functions)
		if (!err && !table_add(&r.symbols, name_hash(str_from(symbol->name)), symbol))
			err = error_no_memory();
	for (struct section_header header = { 0 }; !err && binary_next_section(binary, &header);)
		err = read_section(&r, binary, &header);
	table_free(&r.symbols);
	mem_sort(out->items, out->len, sizeof(*out->items), compare_u64_items);
	return err;
}

const struct probe_descriptor *pseudo_probes_describe(const struct pseudo_probes *probes,
                                                      uint64_t guid)
{
	size_t index;

	if (!table_get_index(&probes->descriptor_index, guid, &index))
		return NULL;
	return &probes->descriptors.items[index];
}

void pseudo_probes_free(struct pseudo_probes *probes)
{
	free(probes->items);
	free(probes->owners.items);
	free(probes->unplaced.items);
	free(probes->claims.items);
	free(probes->descriptors.items);
	table_free(&probes->descriptor_index);
	*probes = (struct pseudo_probes){ 0 };
}
