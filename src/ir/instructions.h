// Walks over a function, and classifies its instructions for matching them with samples.
#pragma once

#include "ir/module.h"

// These iterators return the first item when given NULL, and NULL after the last item.
LLVMBasicBlockRef ir_next_block(LLVMValueRef function, LLVMBasicBlockRef block);
LLVMValueRef ir_next_in_function(LLVMValueRef function, LLVMValueRef instruction);

// Whether this is a call or invoke of anything but an intrinsic.
bool ir_is_real_call(LLVMValueRef instruction);

// Whether the samples on the instruction's line say how often its block ran. They do not for
// branches and phis, which often have the line of another block, nor for intrinsics, most of which
// generate no code.
bool ir_line_speaks_for_block(LLVMValueRef instruction);

// The first instruction that is neither a phi nor a lifetime marker nor a probe.
LLVMValueRef ir_first_real_instruction(LLVMBasicBlockRef block);

bool ir_is_invoke(LLVMValueRef instruction);
bool ir_is_unreachable(LLVMValueRef instruction);
