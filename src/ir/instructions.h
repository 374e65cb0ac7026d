// Telling instructions apart by what their debug locations are worth.
#pragma once

#include "ir/module.h"

// Given NULL, these start at the first. They end with NULL.
LLVMBasicBlockRef ir_next_block(LLVMValueRef function, LLVMBasicBlockRef block);
LLVMValueRef ir_next_in_function(LLVMValueRef function, LLVMValueRef instruction);

// A call or invoke of anything but an intrinsic.
bool ir_is_real_call(LLVMValueRef instruction);

// Branches and phis often have the line of another block, and most intrinsics leave no code.
bool ir_line_speaks_for_block(LLVMValueRef instruction);

// The first instruction that is neither a phi nor a lifetime marker nor a probe.
LLVMValueRef ir_first_real_instruction(LLVMBasicBlockRef block);

bool ir_is_invoke(LLVMValueRef instruction);
bool ir_is_unreachable(LLVMValueRef instruction);
