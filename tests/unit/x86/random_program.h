// Seeded x86-64 programs that run for ever, and whose way depends on all that they compute.
// They make no system calls and never fault. No branch leads to the instruction right after it, so
// the addresses alone tell whether it was taken.
#pragma once

#include "assembler.h"
#include "forms.h"
#include "special_statements.h"

// What an instruction is an example of, so that a test can check that all of it was run.
enum topic {
	TOPIC_NONE,
	TOPIC_CALL,
	TOPIC_INDIRECT_CALL,
	TOPIC_JUMP_TABLE,
	TOPIC_LOOP,
	TOPIC_LEAVE,
	TOPIC_PUSH_AND_POP,
	TOPIC_LEA,
	TOPIC_COPY,
	TOPIC_FILL,
	TOPIC_DIVIDE,
	TOPIC_STACK_ARITHMETIC,
	TOPIC_THREAD_LOCAL,
};

enum {
	// Each of these has one for every condition, in the order of the encoding.
	TOPIC_BRANCH = TOPIC_THREAD_LOCAL + 1,
	TOPIC_SET = TOPIC_BRANCH + 16,
	TOPIC_MOVE_IF = TOPIC_SET + 16,
	// These have one for every special statement, and for every form.
	TOPIC_SPECIAL = TOPIC_MOVE_IF + 16,
	TOPIC_FORM = TOPIC_SPECIAL + SPECIAL_STATEMENTS,
	TOPIC_COUNT = TOPIC_FORM + MAX_FORMS,
};

struct random_program {
	struct assembler assembler;
	// By the offset at which an instruction ends.
	uint16_t topics[CHILD_CODE_SIZE + 1];
};

void random_program_write(struct random_program *program, struct child_memory *memory,
                          uint64_t seed);
