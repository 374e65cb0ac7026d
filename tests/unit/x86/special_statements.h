// Short sequences for random programs, around instructions that need their operands prepared.
#pragma once

#include "assembler.h"

enum {
	SPECIAL_STATEMENTS = 12
};

// Assembles the statement with this number. It leaves the stack, the x87 stack, the direction flag
// and the rounding modes as they were.
void special_statement_write(struct assembler *a, uint64_t *seed, unsigned number);
