// Finds irreducible loops, which are cycles with more than one entry. LLVM cannot compute their
// block frequencies from branch weights alone, so it needs the count of each of their headers (the
// `irr_loop` metadata).
#pragma once

#include "ir/cfg.h"

// Sets `is_header[i]` for each block that LLVM's BlockFrequencyInfo treats as the header of an
// irreducible loop. The other elements are left unchanged.
struct pgokit_error *irreducible_find_headers(const struct ir_cfg *cfg, bool *is_header);
