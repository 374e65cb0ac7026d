#include "ir/cfg.h"

struct pgokit_error *ir_cfg_build(struct ir_cfg *cfg, LLVMValueRef function)
{
	cfg->blocks.len = cfg->edges.len = 0;
	// The table is freed rather than cleared. Clearing takes time in proportion to its
	// capacity, so one huge function would slow down all later ones.
	table_free(&cfg->index);
	cfg->index = (struct table){ 0 };

	for (LLVMBasicBlockRef ref = LLVMGetFirstBasicBlock(function); ref;
	     ref = LLVMGetNextBasicBlock(ref)) {
		struct ir_block block = { .ref = ref,
			                  .terminator = LLVMGetBasicBlockTerminator(ref) };
		if (!table_add_index(&cfg->index, (uintptr_t)ref, cfg->blocks.len) ||
		    !VECTOR_PUSH(&cfg->blocks, block))
			return error_no_memory();
	}
	for (size_t from = 0; from < cfg->blocks.len; from++) {
		struct ir_block *block = &cfg->blocks.items[from];
		block->first_edge = cfg->edges.len;
		block->edge_count = LLVMGetNumSuccessors(block->terminator);
		for (unsigned i = 0; i < block->edge_count; i++) {
			size_t to = ir_cfg_block_index(cfg, LLVMGetSuccessor(block->terminator, i));
			if (!VECTOR_PUSH(&cfg->edges, (struct ir_edge){ from, to }))
				return error_no_memory();
		}
	}
	return NULL;
}

size_t ir_cfg_block_index(const struct ir_cfg *cfg, LLVMBasicBlockRef block)
{
	size_t index = 0;

	table_get_index(&cfg->index, (uintptr_t)block, &index);
	return index;
}

size_t ir_cfg_block_of(const struct ir_cfg *cfg, LLVMValueRef instruction)
{
	return ir_cfg_block_index(cfg, LLVMGetInstructionParent(instruction));
}

void ir_cfg_free(struct ir_cfg *cfg)
{
	free(cfg->blocks.items);
	free(cfg->edges.items);
	table_free(&cfg->index);
	*cfg = (struct ir_cfg){ 0 };
}
