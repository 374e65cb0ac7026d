// The project's ordinary release build. It comes first, always compiles a copy, and so shows how
// the project behaves. It is the only build that a later run updates in place.
#pragma once

#include "optimize/build/builder.h"

struct pgokit_error *baseline_make(struct builder *builder);

// From now on every build compiles a copy, since one has found our copies among the user's files.
struct pgokit_error *baseline_note_found_copies(struct builder *builder);
