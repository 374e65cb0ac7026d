#include "perf/machine/control_flow.h"

#include "perf/sorted.h"

struct jump_table {
	uint64_t address;
	size_t first_target, end_target;
};

struct builder {
	const struct program *program;
	const struct function_code *code;
	struct control_flow *graph;
	// Maps each instruction to its block. Until split() runs, it only flags the instructions
	// that start a block.
	size_t *block_of;
	VECTOR(uint64_t) addresses; // the data addresses that the function uses, sorted
	VECTOR(struct jump_table) tables;
	VECTOR(size_t) targets; // the targets of all tables, as instruction indices
	struct table table_index;
};

static bool add_edge(struct control_flow *graph, size_t from, size_t to)
{
	return VECTOR_PUSH(&graph->edges,
	                   (struct flow_edge){ .from = (uint32_t)from, .to = (uint32_t)to });
}

static bool find_start(const struct function_code *code, uint64_t address, size_t *index)
{
	*index = FIRST_FROM(code, address);
	return *index < code->len && code->items[*index].address == address;
}

// Reads the jump table of an indirect jump. A table does not state its length, so it is taken to
// end at the next data address that the function uses, or at the first entry that is not the
// address of one of the function's instructions.
static bool read_table(struct builder *b, const struct instruction *jump)
{
	struct jump_table table = { jump->data, b->targets.len, 0 };
	struct str bytes = program_bytes_at(b->program, table.address);
	size_t next = FIRST_FROM(&b->addresses, table.address + 1), index;

	if (table_get_index(&b->table_index, table.address, &index))
		return true;
	if (next < b->addresses.len)
		bytes.len = min_u64(bytes.len, b->addresses.items[next] - table.address);
	for (size_t at = 0; at + jump->table_entry_size <= bytes.len;
	     at += jump->table_entry_size) {
		uint64_t target = jump->table_entry_size == 8
		                          ? program_pointer_at(b->program, table.address + at)
		                          : table.address + (uint64_t)(int32_t)load_u32(
								    bytes.data + at, false);
		if (target == b->code->symbol->address + b->code->symbol->size)
			continue; // An unreachable case points at the function's end.
		if (!find_start(b->code, target, &index))
			break;
		b->block_of[index] = true;
		if (!VECTOR_PUSH(&b->targets, index))
			return false;
	}
	table.end_target = b->targets.len;
	return table.first_target == table.end_target ||
	       (VECTOR_PUSH(&b->tables, table) &&
	        table_add_index(&b->table_index, table.address, b->tables.len - 1));
}

static bool ends_path(const struct instruction *instruction)
{
	return instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_STOP;
}

static bool mark_starts(struct builder *b)
{
	const struct function_code *code = b->code;

	FOR_EACH(instruction, code)
		if (instruction->data && !VECTOR_PUSH(&b->addresses, instruction->data))
			return false;
	SORT_BY_ADDRESS(&b->addresses);
	for (size_t i = 0, target; i < code->len; i++) {
		const struct instruction *instruction = &code->items[i];
		if (instruction->kind < INSTRUCTION_BRANCH)
			continue;
		b->block_of[i + 1] = true;
		if (find_start(code, instruction->target, &target))
			b->block_of[target] = true;
		if (instruction->table_entry_size && !read_table(b, instruction))
			return false;
	}
	return true;
}

static bool split(struct builder *b)
{
	struct control_flow *graph = b->graph;

	for (size_t i = 0; i < b->code->len; i++) {
		if ((!i || b->block_of[i]) &&
		    !VECTOR_PUSH(&graph->blocks, (struct machine_block){ .first = i }))
			return false;
		b->block_of[i] = graph->blocks.len - 1;
		graph->blocks.items[graph->blocks.len - 1].end = i + 1;
	}
	return true;
}

// Whether the block is only alignment NOPs that the code before it cannot fall through to.
static bool is_dead_padding(const struct function_code *code, const struct machine_block *block)
{
	for (size_t i = block->first; i < block->end; i++)
		if (code->items[i].kind != INSTRUCTION_PADDING)
			return false;
	return block->first && ends_path(&code->items[block->first - 1]);
}

// Adds the block's outgoing edges. The `real_count` real blocks are followed by a virtual block for
// each jump table, and then by one for all indirect jumps whose targets are unknown.
static bool link_block(struct builder *b, size_t index, size_t real_count)
{
	struct machine_block *block = &b->graph->blocks.items[index];
	const struct instruction *last = &b->code->items[block->end - 1];
	size_t target;

	if (!ends_path(last) && index + 1 < real_count && !is_dead_padding(b->code, block) &&
	    !add_edge(b->graph, index, index + 1))
		return false;
	if (last->kind != INSTRUCTION_BRANCH && last->kind != INSTRUCTION_JUMP)
		return true;
	if (find_start(b->code, last->target, &target))
		return add_edge(b->graph, index, b->block_of[target]);
	if (last->table_entry_size && table_get_index(&b->table_index, last->data, &target))
		return add_edge(b->graph, index, real_count + target);
	block->is_exit = true; // This is a tail call, or an indirect jump that may be one.
	return last->target || add_edge(b->graph, index, real_count + b->tables.len);
}

static bool link_decoded(struct builder *b)
{
	struct control_flow *graph = b->graph;
	size_t real_count = graph->blocks.len, unknown = real_count + b->tables.len;

	while (graph->blocks.len <= unknown)
		if (!VECTOR_PUSH(&graph->blocks, (struct machine_block){ 0 }))
			return false;
	for (size_t i = 0; i < real_count; i++) {
		graph->blocks.items[i].is_entry =
			!is_dead_padding(b->code, &graph->blocks.items[i]);
		if (!link_block(b, i, real_count))
			return false;
	}
	for (size_t i = 0; i < b->tables.len; i++)
		for (size_t j = b->tables.items[i].first_target; j < b->tables.items[i].end_target;
		     j++)
			if (!add_edge(graph, real_count + i, b->block_of[b->targets.items[j]]))
				return false;
	// A block without predecessors is reached by unwinding, from a split-off part of the
	// function, or by an indirect jump with unknown targets. It stays an entry, and gets an
	// edge from the virtual block for those jumps.
	FOR_EACH(edge, &graph->edges)
		graph->blocks.items[edge->to].is_entry = false;
	for (size_t i = 1; i < real_count; i++)
		if (graph->blocks.items[i].is_entry && !add_edge(graph, unknown, i))
			return false;
	return true;
}

static bool copy_mapped(struct builder *b, const struct mapped_function *function)
{
	const struct block_map *map = &b->program->map;
	const struct mapped_block *blocks = map->blocks.items + function->first_block;
	AUTO(table_free) struct table by_id = { 0 };

	for (size_t i = 0; i < function->block_count; i++) {
		struct machine_block block = { .first = FIRST_FROM(b->code, blocks[i].address),
			                       .end = FIRST_FROM(b->code,
			                                         saturating_add(blocks[i].address,
			                                                        blocks[i].size)) };
		if (!VECTOR_PUSH(&b->graph->blocks, block) ||
		    !table_add_index(&by_id, blocks[i].id, i))
			return false;
	}
	for (size_t i = 0; i < function->block_count; i++)
		for (size_t j = 0, to; j < blocks[i].successor_count; j++)
			if (table_get_index(&by_id,
			                    map->successors.items[blocks[i].first_successor + j].id,
			                    &to) &&
			    !add_edge(b->graph, i, to))
				return false;
	return true;
}

static bool build(struct builder *b)
{
	const struct block_map *map = &b->program->map;
	uint64_t address = b->code->symbol->address;
	size_t mapped = FIRST_FROM(&map->functions, address);

	if (program_is_decoded(b->program))
		return mark_starts(b) && split(b) && link_decoded(b);
	if (mapped < map->functions.len && map->functions.items[mapped].address == address)
		return copy_mapped(b, &map->functions.items[mapped]);
	for (size_t i = 0; i < b->code->len; i++)
		b->block_of[i] = true;
	return split(b);
}

bool control_flow_build(const struct program *program, const struct function_code *code,
                        struct control_flow *out)
{
	struct builder b = { .program = program,
		             .code = code,
		             .graph = out,
		             .block_of = mem_array(code->len + 1, sizeof(size_t)) };
	bool done = b.block_of && build(&b);

	free(b.block_of);
	free(b.addresses.items);
	free(b.tables.items);
	free(b.targets.items);
	table_free(&b.table_index);
	return done;
}

void control_flow_free(struct control_flow *graph)
{
	free(graph->blocks.items);
	free(graph->edges.items);
	*graph = (struct control_flow){ 0 };
}
