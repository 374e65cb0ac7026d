// Loops with several ways in. LLVM cannot work out their frequencies from branch weights alone,
// so it needs the count of each of their headers.
#pragma once

#include "ir/cfg.h"

// Sets `is_header` for the blocks that LLVM's block frequency analysis takes as such headers.
struct pgokit_error *irreducible_find_headers(const struct ir_cfg *cfg, bool *is_header);
