// Giving the records of an indexed file to a visitor (instr/view.h). `spare` may be NULL.
#pragma once

#include "instr/indexed/file.h"
#include "instr/view.h"

// Checks all that indexed_read() does, in the same order, and fills `out` with all but the records.
// `out->origin` is set before the first visit. The visitor may get records of a file that then
// proves to be damaged.
struct pgokit_error *indexed_read_and_visit(struct input *input, struct spare_threads *spare,
                                            struct record_visitor visitor,
                                            struct indexed_file *file, struct instr_profile *out);

// For a file that has passed that check. It saves hashing the names again.
struct pgokit_error *indexed_visit_again(const struct indexed_file *file,
                                         struct spare_threads *spare,
                                         struct record_visitor visitor);
