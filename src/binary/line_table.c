#include "binary/line_table.h"

#include <dwarf.h>

#include "base/search.h"

// The state machine that runs a DWARF line number program.
struct program {
	const struct binary *binary;
	struct cursor code;
	uint8_t instruction_size, line_range, opcode_base;
	int line_base;
	struct str argument_counts; // DWARF's standard_opcode_lengths, from opcode 1

	struct line_row row;
	size_t sequence_start;
	struct line_table *table;
};

bool binary_is_code_address(const struct binary *binary, uint64_t address)
{
	// GNU ld gives discarded code the address 0, or 1 where 0 would terminate a range list.
	FOR_EACH(segment, &binary->segments)
		if (segment->is_executable && address > 1 &&
		    address - segment->address < segment->memory_size)
			return true;
	return false;
}

static struct pgokit_error *read_sized(struct cursor *in, size_t size, uint64_t *out)
{
	uint32_t word;

	if (size == sizeof(*out))
		return cursor_u64(in, out);
	struct pgokit_error *err = cursor_u32(in, &word);
	*out = word;
	return err;
}

static struct pgokit_error *read_header(struct cursor in, struct program *program)
{
	struct cursor *code = &program->code, header;
	size_t offset_size = sizeof(uint32_t);
	struct pgokit_error *err;
	uint8_t line_base;
	uint16_t version;
	uint64_t size;

	if ((err = read_sized(&in, offset_size, &size)))
		return err;
	if (size == UINT32_MAX && (err = read_sized(&in, offset_size = sizeof(uint64_t), &size)))
		return err;
	if ((err = cursor_slice(&in, size, code)) || (err = cursor_u16(code, &version)))
		return err;
	if (version < 2 || version > 5)
		return cursor_error(code, "DWARF version %u is not supported", version);
	// The skipped fields are address_size, segment_selector_size,
	// maximum_operations_per_instruction and default_is_stmt.
	if ((err = cursor_skip(code, version >= 5 ? 2 : 0)) ||
	    (err = read_sized(code, offset_size, &size)) ||
	    (err = cursor_slice(code, size, &header)) ||
	    (err = cursor_u8(&header, &program->instruction_size)) ||
	    (err = cursor_skip(&header, version >= 4 ? 2 : 1)) ||
	    (err = cursor_u8(&header, &line_base)) ||
	    (err = cursor_u8(&header, &program->line_range)) ||
	    (err = cursor_u8(&header, &program->opcode_base)))
		return err;
	if (!program->line_range || !program->opcode_base)
		return cursor_error(&header, "the opcodes are not defined");
	program->line_base = line_base < 0x80 ? line_base : line_base - 0x100;
	return cursor_bytes(&header, program->opcode_base - 1U, &program->argument_counts);
}

static void start_sequence(struct program *program)
{
	program->row = (struct line_row){ .file = 1, .line = 1 };
	program->sequence_start = program->table->rows.len;
}

static struct pgokit_error *add_row(struct program *program)
{
	if (!VECTOR_PUSH(&program->table->rows, program->row))
		return error_no_memory();
	program->row.discriminator = 0;
	return NULL;
}

static struct pgokit_error *end_sequence(struct program *program)
{
	struct line_table *table = program->table;
	size_t first = program->sequence_start;
	uint64_t start = first < table->rows.len ? table->rows.items[first].address : 0;

	if (!binary_is_code_address(program->binary, start))
		table->rows.len = first;
	else if (!range_index_add(&table->sequences, start, program->row.address,
	                          table->sequence_ends.len) ||
	         !VECTOR_PUSH(&table->sequence_ends, table->rows.len))
		return error_no_memory();
	start_sequence(program);
	return NULL;
}

static struct pgokit_error *read_u32_leb(struct cursor *in, uint32_t *out)
{
	uint64_t value = 0;
	struct pgokit_error *err = cursor_leb(in, &value);

	*out = (uint32_t)value;
	return err;
}

static struct pgokit_error *run_extended(struct program *program)
{
	struct pgokit_error *err;
	struct cursor in;
	uint8_t opcode;
	uint64_t size;

	if ((err = cursor_leb(&program->code, &size)) || !size ||
	    (err = cursor_slice(&program->code, size, &in)) || (err = cursor_u8(&in, &opcode)))
		return err;
	switch (opcode) {
	case DW_LNE_end_sequence:
		return end_sequence(program);
	case DW_LNE_set_address:
		return read_sized(&in, cursor_left(&in), &program->row.address);
	case DW_LNE_set_discriminator:
		return read_u32_leb(&in, &program->row.discriminator);
	default:
		return NULL;
	}
}

static struct pgokit_error *advance_line(struct program *program)
{
	uint64_t delta;
	struct pgokit_error *err = cursor_signed_leb(&program->code, &delta);

	program->row.line += (uint32_t)delta; // Line numbers wrap at 32 bits.
	return err;
}

static void advance_address(struct program *program, uint64_t instructions)
{
	program->row.address += instructions * program->instruction_size;
}

static struct pgokit_error *run_opcode(struct program *program, uint8_t opcode)
{
	struct cursor *code = &program->code;
	struct pgokit_error *err = NULL;
	uint64_t operand = 0;
	uint16_t bytes;

	if (opcode >= program->opcode_base) {
		int special = opcode - program->opcode_base;
		advance_address(program, (unsigned)(special / program->line_range));
		program->row.line += (uint32_t)(program->line_base + special % program->line_range);
		return add_row(program);
	}
	switch (opcode) {
	case 0:
		return run_extended(program);
	case DW_LNS_copy:
		return add_row(program);
	case DW_LNS_advance_line:
		return advance_line(program);
	case DW_LNS_set_file:
		return read_u32_leb(code, &program->row.file);
	case DW_LNS_set_column:
		return read_u32_leb(code, &program->row.column);
	case DW_LNS_advance_pc:
		err = cursor_leb(code, &operand);
		advance_address(program, operand);
		return err;
	case DW_LNS_const_add_pc:
		advance_address(program, (255U - program->opcode_base) / program->line_range);
		return NULL;
	case DW_LNS_fixed_advance_pc:
		err = cursor_u16(code, &bytes);
		program->row.address += bytes;
		return err;
	default:
		for (unsigned n = (uint8_t)program->argument_counts.data[opcode - 1]; n && !err;
		     n--)
			err = cursor_leb(code, &operand);
		return err;
	}
}

struct pgokit_error *line_table_read(const struct binary *binary, struct cursor in,
                                     struct line_table *out)
{
	struct program program = { .binary = binary, .table = out };
	struct pgokit_error *err = read_header(in, &program);

	start_sequence(&program);
	while (!err && cursor_left(&program.code))
		err = run_opcode(&program, *program.code.next++);
	range_index_finish(&out->sequences);
	return err;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
	size_t sequence;

	if (!range_index_find(&table->sequences, address, &sequence))
		return NULL;

	size_t start = sequence ? table->sequence_ends.items[sequence - 1] : 0;
	size_t later_count = table->sequence_ends.items[sequence] - start - 1;
	const struct line_row *first = &table->rows.items[start];
	// Of several rows at one address, the last describes the instruction.
	return first + LOWER_BOUND(first + 1, later_count, item->address <= address);
}

void line_table_free(struct line_table *table)
{
	free(table->rows.items);
	free(table->sequence_ends.items);
	free(table->sequences.items);
	*table = (struct line_table){ 0 };
}
