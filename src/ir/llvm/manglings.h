// LLVM's comparison of mangled names, which -fprofile-remapping-file relies on.
#pragma once

#include "base/error.h"
#include "base/str.h"

// A set of equivalences between fragments of Itanium manglings. All zeros is an unopened one.
struct manglings {
	void *state; // LLVM's object consists of this one pointer
};

// A library must have been loaded.
struct pgokit_error *manglings_open(struct manglings *manglings);

// `kind` is "name", "type" or "encoding". Returns NULL, or what is wrong with the equivalence.
// All strings that are given to `manglings` must outlive it.
const char *manglings_equate(struct manglings *manglings, struct str kind, struct str first,
                             struct str second);

// Returns a key that equivalent names share, or 0 if the name is not a valid mangling.
uintptr_t manglings_add(struct manglings *manglings, struct str name);

// Returns the key of an equivalent name that has been added, or 0. `name` need not last.
uintptr_t manglings_find(struct manglings *manglings, struct str name);

void manglings_free(struct manglings *manglings);
