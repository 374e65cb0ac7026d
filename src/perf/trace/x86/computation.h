// A computation is an instruction that affects nothing but its operands, and is run natively.
//
// Its stub (see stub.c) loads the instruction's registers from a copy of a thread's state, stores
// them back, and redirects its memory operand to a scratch buffer. So pgokit does not have to
// emulate floating-point or vector arithmetic, and no instruction can reach other memory or the
// kernel.
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "perf/trace/x86/unknown.h"

// How an instruction uses the x87 unit.
enum x87_use {
	X87_NONE,
	X87_STACK,      // it reads only registers that it names or implies
	X87_COMPARES,   // likewise, and it sets the condition codes
	X87_EXAMINES,   // fxam, which unlike the others accepts an empty register
	X87_STATUS,     // it reads the condition codes
	X87_EVERYTHING, // it saves or loads the environment, or is an MMX instruction
};

struct computation {
	void (*stub)(void);
	uint8_t memory_size; // in bytes; 0 if there is no memory operand
	bool reads_memory, writes_memory;
	// The vector register that a VEX or EVEX instruction writes, and the size of the result in
	// bytes, or 0. The rest of the register becomes zero.
	uint8_t destination, width;
	uint8_t x87_use; // an `enum x87_use`
	struct unknown_flow flow;
	uint8_t key[16]; // the instruction, with zeros for its displacement
};

// The computations that have been seen so far. A zeroed struct is a closed set.
struct computations {
	struct machine_state *state; // at the start of the mapping that also holds the stubs
	uint8_t *code;               // where the next stub goes
	struct computation *items;
	struct table index; // finds an item by a hash of its key
};

struct decoded;

struct pgokit_error *computations_open(struct computations *computations);

// Whether `count` more are sure to fit.
bool computations_have_room(const struct computations *computations, size_t count);

// Finds or adds the computation for an instruction. Returns false if no stub can run it, or if
// memory runs out.
bool computations_find(struct computations *computations, const struct decoded *decoded,
                       uint32_t *index);

void computations_clear(struct computations *computations);
void computations_free(struct computations *computations);
