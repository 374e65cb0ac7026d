#include "perf/machine/block_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "format/json.h"

// A frequency that is not known is NAN.
struct row {
	const char *function;
	const struct mapped_block *block;
	double frequency, measured;
	uint64_t count, samples;
};

static double ratio(uint64_t count, uint64_t entry_count)
{
	return entry_count ? (double)count / (double)entry_count : (double)NAN;
}

static void measure(const struct code_counts *counts, const struct mapped_block *entry,
                    struct row *row)
{
	const struct mapped_block *block = row->block;
	const struct function_code *home = counts_find(counts, entry->address);
	const struct function_code *code = counts_find(counts, block->address);
	const struct instruction *first = code ? function_code_find(code, block->address) : NULL;

	for (const struct instruction *at = first;
	     at && at < code->items + code->len && at->address - block->address < block->size; at++)
		row->samples += at->samples;
	// An empty block has the same address as the next block, but need not have the same count.
	row->count = first && block->size ? first->count : 0;
	if (home && block == entry)
		row->measured = 1;
	else if (home && block->size)
		row->measured =
			ratio(row->count, entry->size ? home->items[0].count : home->entries);
}

static void write_frequency(struct buffer *out, double value, const char *if_unknown)
{
	if (isnan(value))
		buffer_text(out, if_unknown);
	else
		buffer_printf(out, "%e", value);
}

static void write_csv_text(struct buffer *out, const char *text)
{
	if (!strpbrk(text, ",\"\r\n")) {
		buffer_text(out, text);
		return;
	}
	buffer_char(out, '"');
	for (; *text; text++)
		buffer_fill(out, *text, *text == '"' ? 2 : 1);
	buffer_char(out, '"');
}

static double probability(const struct block_successor *successor)
{
	return ratio(successor->probability, BLOCK_PROBABILITY_ONE);
}

static void write_csv(const struct block_table *table, const struct row *row, struct buffer *out)
{
	const struct mapped_block *block = row->block;

	write_csv_text(out, row->function);
	buffer_printf(out, ",%" PRIu32 ",", block->id);
	write_frequency(out, row->frequency, "");
	if (table->measured) {
		buffer_char(out, ',');
		write_frequency(out, row->measured, "");
	}
	if (table->format == BLOCKS_LONG_CSV) {
		if (table->measured)
			buffer_printf(out, ",%" PRIu64 ",%" PRIu64, row->count, row->samples);
		buffer_printf(out, ",0x%" PRIx64 ",%" PRIu64 ",", block->address, block->size);
		for (size_t i = 0; i < block->successor_count; i++) {
			const struct block_successor *next =
				&table->map->successors.items[block->first_successor + i];
			buffer_printf(out, "%s%" PRIu32 ":%e", i ? " " : "", next->id,
			              probability(next));
		}
	}
	buffer_char(out, '\n');
}

static void write_successors(const struct block_table *table, const struct mapped_block *block,
                             struct json_writer *json)
{
	json_begin(json, "successors", '[');
	for (size_t i = 0; i < block->successor_count; i++) {
		const struct block_successor *next =
			&table->map->successors.items[block->first_successor + i];
		json_begin(json, NULL, '{');
		json_number(json, "id", next->id);
		buffer_printf(json_value(json, "probability"), "%e", probability(next));
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void write_json(const struct block_table *table, const struct mapped_function *function,
                       const struct row *row, struct json_writer *json)
{
	json_begin(json, NULL, '{');
	json_string(json, "function", str_from(row->function));
	json_number(json, "id", row->block->id);
	write_frequency(json_value(json, "frequency"), row->frequency, "null");
	if (table->measured) {
		write_frequency(json_value(json, "measured"), row->measured, "null");
		json_number(json, "count", row->count);
		json_number(json, "samples", row->samples);
	}
	json_number(json, "address", row->block->address);
	json_number(json, "size", row->block->size);
	if (function->has_successors)
		write_successors(table, row->block, json);
	else
		json_null(json, "successors");
	json_end(json, '}');
}

static void write_function(const struct block_table *table, const struct mapped_function *function,
                           struct json_writer *json, struct buffer *out)
{
	const struct binary_symbol *symbol =
		binary_find_symbol(table->functions, function->section, function->address);
	const struct mapped_block *entry = &table->map->blocks.items[function->first_block];
	char address[24];

	snprintf(address, sizeof(address), "0x%" PRIx64, function->address);
	for (const struct mapped_block *block = entry; block < entry + function->block_count;
	     block++) {
		struct row row = { symbol ? symbol->name : address,
			           block,
			           ratio(block->frequency, entry->frequency),
			           NAN,
			           0,
			           0 };
		if (table->measured)
			measure(table->measured, entry, &row);
		if (table->format == BLOCKS_JSON)
			write_json(table, function, &row, json);
		else
			write_csv(table, &row, out);
	}
	buffer_checkpoint(out);
}

void block_table_write(const struct block_table *table, struct buffer *out)
{
	struct json_writer json = { .out = out, .multiline_levels = 1 };

	if (table->format == BLOCKS_LONG_CSV)
		buffer_printf(out, "function,id,frequency,%saddress,size,successors\n",
		              table->measured ? "measured,count,samples," : "");
	if (table->format == BLOCKS_JSON)
		json_begin(&json, NULL, '[');
	FOR_EACH(function, &table->map->functions)
		if (function->has_frequencies || table->measured)
			write_function(table, function, &json, out);
	if (table->format == BLOCKS_JSON) {
		json_end(&json, ']');
		buffer_char(out, '\n');
	}
}
