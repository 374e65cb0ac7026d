#include "ir/source_marks.h"

#include "ir/metadata.h"
#include "ir/values.h"

enum {
	START_OF_MAIN_FILE = 2
};

static void reset_block(const struct ir_module *ir, LLVMBasicBlockRef block)
{
	for (LLVMValueRef call = NULL; (call = ir_next_instruction(block, call));)
		if (ir_is_call(call) && ir_attachment(ir, call, "srcloc"))
			ir_attach(ir, call, "srcloc", IR_NODE(ir, ir_i64(ir, START_OF_MAIN_FILE)));
}

void ir_reset_source_marks(const struct ir_module *ir)
{
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
		for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
		     block = LLVMGetNextBasicBlock(block))
			reset_block(ir, block);
}
