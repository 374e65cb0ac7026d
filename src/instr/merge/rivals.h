// Rivals are entries that have one name and hash, but could not be added together.
#pragma once

#include "instr/merge/sums.h"

// Chooses the one to keep, whatever their order, and warns about the others.
struct instr_entry instr_choose_rival(struct instr_entry *rivals, size_t len,
                                      const struct instr_sums *sums,
                                      const struct warnings *warnings);
