// Reading the value profile data of a raw dump. The runtime records call targets and vtables as
// run-time addresses, which are translated here to name hashes.
#include <inttypes.h>

#include "base/search.h"
#include "instr/raw/addresses.h"
#include "instr/raw/read.h"
#include "instr/raw/record.h"
#include "instr/sections.h"

enum {
	VALUES_IN_STEP = 4096 // that stay in the cache while they are resolved
};

struct vtable_range {
	uint64_t start, size, name_hash;
};

struct vtables {
	struct vtable_range *items; // by start
	size_t len;
};

static int compare_vtables(const void *a, const void *b)
{
	const struct vtable_range *x = a, *y = b;

	return x->start != y->start ? COMPARE(x->start, y->start)
	                            : COMPARE(x->name_hash, y->name_hash);
}

static struct pgokit_error *read_vtables(struct raw_reader *reader, struct input *file,
                                         const struct raw_header *header, struct vtables *out)
{
	size_t record_size = raw_vtable_size(header);
	struct pgokit_error *err;
	struct str bytes;

	if (!header->sizes[RAW_VTABLES])
		return NULL;
	if ((err = input_view(file, header->offsets[RAW_VTABLES],
	                      (size_t)header->sizes[RAW_VTABLES], &bytes)))
		return err;
	if (!(out->items =
	              arena_array(&reader->arena, bytes.len / record_size, sizeof(*out->items))))
		return error_no_memory();
	for (; bytes.len; bytes = str_skip(bytes, record_size))
		out->items[out->len++] = (struct vtable_range){
			.name_hash = load_u64(bytes.data, header->big_endian),
			.start = raw_load_pointer(header, bytes.data + 8),
			.size = load_u32(bytes.data + 8 + header->pointer_size, header->big_endian),
		};
	mem_sort(out->items, out->len, sizeof(*out->items), compare_vtables);
	return NULL;
}

// Returns the name hash of the vtable that contains `address`, or 0. This is a range lookup,
// because an object's vtable pointer points into the vtable and not at its start.
static uint64_t resolve_vtable(const struct vtables *vtables, uint64_t address)
{
	size_t started = LOWER_BOUND(vtables->items, vtables->len, item->start <= address);

	if (!started ||
	    address - vtables->items[started - 1].start >= vtables->items[started - 1].size)
		return 0;
	return vtables->items[started - 1].name_hash;
}

// Replaces the addresses among the values with name hashes, or with 0 if they are unknown.
static struct pgokit_error *resolve_some(struct raw_reader *reader, const struct raw_header *header,
                                         struct raw_placement placement,
                                         const struct vtables *vtables, struct raw_dump *dump,
                                         struct listed_value *values, size_t len)
{
	struct pgokit_error *err;
	uint64_t count_bits = 0;
	size_t calls = 0;

	if (!VECTOR_RESERVE(&reader->call_targets, len) ||
	    !VECTOR_RESERVE(&reader->call_places, len))
		return error_no_memory();
	// The kinds come in no predictable order, so call targets are picked out without a branch.
	uint64_t *targets = reader->call_targets.items;
	size_t *places = reader->call_places.items;
	for (size_t i = 0; i < len; i++) {
		count_bits |= values[i].count;
		targets[calls] = values[i].value;
		places[calls] = i;
		calls += values[i].kind == VALUE_CALL_TARGET;
		if (values[i].kind == VALUE_VTABLE)
			values[i].value = resolve_vtable(vtables, values[i].value);
	}
	dump->value_count_bits |= count_bits;
	if ((err = raw_resolve_addresses(dump->layout, reader->file, header, placement, targets,
	                                 calls)))
		return err;
	for (size_t i = 0; i < calls; i++)
		values[places[i]].value = targets[i];
	return NULL;
}

static struct pgokit_error *resolve_values(struct raw_reader *reader,
                                           const struct raw_header *header,
                                           struct raw_placement placement,
                                           const struct vtables *vtables, struct raw_dump *dump)
{
	// Without one slide, each step would read all the dump's records.
	size_t step = placement.is_uniform ? VALUES_IN_STEP : dump->value_count;
	struct pgokit_error *err = NULL;

	for (size_t done = 0; !err && done < dump->value_count; done += step)
		err = resolve_some(reader, header, placement, vtables, dump,
		                   reader->values.items + dump->first_value + done,
		                   (size_t)min_u64(step, dump->value_count - done));
	return err;
}

// Makes `in` cover the function's value data that starts at its position, and gives its size.
static struct pgokit_error *view_function(struct input *file, struct cursor *in, size_t *size)
{
	struct pgokit_error *err;

	if ((err = input_slide(file, VALUE_HEADER_SIZE, file->size, in)) ||
	    (err = cursor_need(in, VALUE_HEADER_SIZE)))
		return err;
	*size = load_u32(in->next, in->big_endian);
	err = input_slide(file, *size, file->size, in);
	return err ? err : cursor_need(in, *size);
}

// Appends the values of one function to `out`, which must have room for them. Returns false unless
// the data has exactly the sites that the function's record declares. An indexed file declares no
// sites in advance; checking against known ones is much faster than value_data_locate().
static inline bool list_values(const uint8_t *next, size_t size, bool big_endian,
                               const struct raw_sites *expected, struct listed_values *out)
{
	struct listed_value *listed = out->items + out->len;
	const uint8_t *end = next + size;
	uint32_t site = expected->first;

	if (size < VALUE_HEADER_SIZE)
		return false;
	uint32_t kinds = load_u32(next + 4, big_endian);
	next += VALUE_HEADER_SIZE;
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		size_t sites = expected->counts[kind],
		       start = VALUE_HEADER_SIZE + sites + padding_to_8(sites);
		if (!sites)
			continue;
		if (start > (size_t)(end - next) || load_u32(next, big_endian) != kind ||
		    load_u32(next + 4, big_endian) != sites)
			return false;
		const uint8_t *lens = next + VALUE_HEADER_SIZE;
		next += start;
		kinds--;
		for (size_t i = 0; i < sites; i++, site++) {
			size_t len = lens[i];
			if (len * VALUE_SIZE > (size_t)(end - next))
				return false;
			for (size_t position = 0; position < len; position++, next += VALUE_SIZE)
				*listed++ =
					(struct listed_value){ load_u64(next, big_endian),
					                       load_u64(next + 8, big_endian), site,
					                       (uint16_t)position, (uint8_t)kind };
		}
	}
	if (next != end || kinds)
		return false;
	out->len = (size_t)(listed - out->items);
	return true;
}

// Skips the functions that recorded no values, which are the majority in any one run. Their data is
// identical to the layout's `idle_values`, so one byte comparison covers many of them and avoids an
// unpredictable branch for each.
static void skip_idle_functions(const struct raw_layout *layout, struct cursor *in, size_t *done)
{
	enum {
		STEP = 16
	};
	const size_t *ends = layout->idle_ends.items, count = layout->idle_ends.len;
	size_t start = *done ? ends[*done - 1] : 0, next = *done;
	size_t same = best_kernels()->match_length(
		(const char *)in->next, layout->idle_values.data + start,
		(size_t)min_u64(cursor_left(in), layout->idle_values.len - start));

	// Counting in fixed steps, too, spares a branch.
	for (size_t passed = STEP; passed == STEP && next + STEP <= count; next += passed) {
		passed = 0;
		for (size_t i = 0; i < STEP; i++)
			passed += ends[next + i] <= start + same;
	}
	while (next < count && ends[next] <= start + same)
		next++;
	if (next)
		in->next += ends[next - 1] - start;
	if (next + STEP < count)
		__builtin_prefetch(&layout->with_sites.items[next + STEP]);
	*done = next;
}

static struct pgokit_error *list_functions(struct input *file, struct cursor *in,
                                           const struct raw_layout *layout,
                                           struct listed_values *out, size_t *done)
{
	struct pgokit_error *err;
	size_t size;

	while (*done < layout->with_sites.len) {
		skip_idle_functions(layout, in, done);
		if (*done == layout->with_sites.len)
			break;
		const struct raw_sites *expected = &layout->with_sites.items[*done];
		if ((err = view_function(file, in, &size)))
			return err;
		if (!VECTOR_RESERVE(out, out->len + size / VALUE_SIZE + 1))
			return error_no_memory();
		// Passing the byte order as a constant lets the compiler specialise each inlined
		// call.
		if (in->big_endian ? !list_values(in->next, size, true, expected, out)
		                   : !list_values(in->next, size, false, expected, out)) {
			const struct raw_function function =
				raw_layout_function(layout, expected->function);
			return cursor_error(in,
			                    "expected the %zu value sites of %s, found %zu bytes "
			                    "that do not fit them",
			                    instr_shape_site_count(&function.shape),
			                    function.name->text, size);
		}
		in->next += size;
		++*done;
	}
	return NULL;
}

struct pgokit_error *raw_read_values(struct raw_reader *reader, struct input *file,
                                     const struct raw_header *header,
                                     struct raw_placement placement, struct raw_dump *dump,
                                     uint64_t *offset, size_t *done)
{
	struct vtables vtables = { 0 };
	struct pgokit_error *err;

	*done = 0;
	if ((err = read_vtables(reader, file, header, &vtables)))
		return err;
	// Starting with what is in memory saves a read for each of many small dumps.
	struct cursor in = cursor_new(input_at_hand(file, *offset), file->path, "value data");
	in.start_offset = *offset;
	in.big_endian = header->big_endian;
	dump->first_value = reader->values.len;
	struct pgokit_error *damage =
		list_functions(file, &in, dump->layout, &reader->values, done);
	dump->value_count = reader->values.len - dump->first_value;
	*offset = cursor_offset(&in);
	// The values before any damage are resolved too, since they may be salvaged.
	if ((err = resolve_values(reader, header, placement, &vtables, dump))) {
		error_free(damage);
		return err;
	}
	return damage;
}
