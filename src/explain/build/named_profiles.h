// The profiles that a compilation names, compared with others.
#pragma once

#include "base/buffer.h"
#include "base/words.h"
#include "explain/build/profile_use.h"

// Appends the paths, which point into `use`. Returns false when memory runs out.
bool list_named_profiles(const struct profile_use *use, struct text_list *out);

// Whether the compilation names just these paths, or exact copies of them.
bool names_same_profiles(const struct profile_use *use, const struct text_list *paths);

// Appends the paths for a message, and says if a file does not exist.
void describe_named_profiles(const struct profile_use *use, struct buffer *out);
