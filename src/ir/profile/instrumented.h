// Reads the per-function profile records of an instrumented module.
#pragma once

#include "format/names/names.h"
#include "ir/module.h"

struct ir_record {
	const struct name *name;
	uint64_t hash;
	LLVMValueRef function; // NULL if it was inlined everywhere
	bool is_mergeable;
};

struct ir_records {
	struct ir_record *items;
	size_t len, capacity;
	struct name_pool names;
};

#define IR_RECORDS_INIT { .names = NAME_POOL_INIT }

// Whether the instrumentation intrinsics have been lowered to variables. See also
// ir_is_instrumented().
bool ir_has_records(const struct ir_module *ir);

// Whether an instrumented module has the counters of -fprofile-instr-generate.
bool ir_has_front_end_counters(const struct ir_module *ir);

// Reads the records. If the instrumentation has not been lowered yet, this lowers it first, which
// changes the module.
struct pgokit_error *ir_read_records(struct ir_module *ir, struct ir_records *out);

void ir_records_free(struct ir_records *records);
