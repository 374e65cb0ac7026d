// Reads and writes value profile ("VP") metadata, which lists the most frequent call targets, sizes
// or vtables at one instruction.
#pragma once

#include "instr/model.h"
#include "ir/module.h"

// Writes the `limit` values with the largest counts, largest first. Values with equal counts keep
// their order. The total in the metadata also includes the values that were left out. Writes
// nothing if there are no values or the limit is 0.
struct pgokit_error *ir_set_value_records(const struct ir_module *ir, LLVMValueRef instruction,
                                          enum value_kind kind, const struct site_value *values,
                                          size_t len, size_t limit);

// Reads up to `limit` records into `out` and returns how many, or 0 if the instruction has none
// of that kind. `*total` counts every value seen at the site, whether it was written or not.
size_t ir_value_records(const struct ir_module *ir, LLVMValueRef instruction, enum value_kind kind,
                        size_t limit, struct site_value *out, uint64_t *total);

// Appends the name by which profiles and "VP" metadata identify a function or vtable. That is
// "SOURCE;NAME" if it is local, and otherwise just its name.
void ir_profile_name(const struct ir_module *ir, LLVMValueRef global, struct buffer *out);
