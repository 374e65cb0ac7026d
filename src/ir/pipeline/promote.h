// The passes that act on value profiles. Clang runs them only if it has read a profile itself.
#pragma once

#include "ir/module.h"

// Runs indirect call promotion, which adds a guarded direct call for each hot target in a call's
// "VP" metadata. With `from_samples`, the new calls are also given call counts.
struct pgokit_error *ir_promote_calls(struct ir_module *ir, bool from_samples);

// Specialises memcpy() and similar calls: each hot size in a call's "VP" metadata gets a guarded
// version of the call with that size as a constant.
struct pgokit_error *ir_promote_sizes(struct ir_module *ir);
