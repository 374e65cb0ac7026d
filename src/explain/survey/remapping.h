// Follows clang's -fprofile-remapping-file, which declares parts of mangled names to be equivalent.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/table.h"
#include "instr/model.h"
#include "ir/llvm/manglings.h"
#include "sample/model.h"

// All zeros remaps nothing.
struct remapping {
	struct manglings manglings;
	struct table symbols; // the profile's symbols as struct str, by their keys
	char separator;       // what ends the path in the name of a static function, or NUL
	struct arena arena;
};

// Exactly one of `counters` and `samples` is set. `release` is that of the compiler, and a libLLVM
// must have been loaded.
struct pgokit_error *remapping_read(struct remapping *remapping, const char *path, unsigned release,
                                    const struct instr_profile *counters,
                                    const struct sample_profile *samples);

// Appends the other name under which clang would look the function up, if there is one.
void remapping_find(struct remapping *remapping, struct str name, struct buffer *out);

void remapping_free(struct remapping *remapping);
