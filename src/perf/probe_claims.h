// Decides whose pseudo-probes they are, when several functions have the name that they count from.
//
// Most often one function was built with probes, and its namesake is in a library that was not. If
// different functions of one name both have probes, the linker has kept just one of their
// checksums, and nothing shows which, so both are left out.
#pragma once

#include "perf/pseudo_probes.h"

// Moves the probes of each claim that can be settled to their function. `dwarf` is the file that
// has the debug information, if any has.
struct pgokit_error *probe_claims_settle(struct pseudo_probes *probes,
                                         const struct binary_symbols *functions,
                                         struct binary *dwarf);
