// A child process that runs given machine code one instruction at a time. It uses none of the
// product's code, so what it does is the truth, and its refusal is a reason to skip.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

enum {
	CHILD_PAGE = 4096,
	CHILD_CODE_SIZE = 16 * CHILD_PAGE,
};

struct child_memory {
	alignas(CHILD_PAGE) uint8_t code[CHILD_CODE_SIZE];
	uint8_t data[2 * CHILD_PAGE];
	uint8_t stack[2 * CHILD_PAGE];
};

struct child {
	struct child_memory *memory; // at the same address in both processes
	pid_t pid;
	struct user_regs_struct registers;
};

// These are cmocka's fixtures. The state is a child that has its memory but has not started.
int child_set_up(void **state);
int child_tear_down(void **state);

// Starts the child, or starts it anew, with a copy of the memory as it is now. It stands at the
// first byte of the code, and the base of fs is the data. Skips the test if tracing is forbidden.
void child_start(struct child *child);

void child_step(struct child *child);

// Returns false if the instruction faults. The child does not get the signal.
bool child_try_step(struct child *child);

// Gives the child its `registers`.
void child_set_registers(struct child *child);

// Fills the vector, mask and x87 registers from a page of bytes. Half of the x87 stack is in use
// afterwards, and the control registers have their defaults.
void child_set_vectors(struct child *child, const uint8_t *bytes);

void child_write(struct child *child, uint64_t address, const void *bytes, size_t size);
