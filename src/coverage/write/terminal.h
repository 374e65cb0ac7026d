// What llvm-cov's outputs for people share: colours, and the form of names.
#pragma once

#include "base/buffer.h"

#define COLOR_RED "\033[0;31m"
#define COLOR_GREEN "\033[0;32m"
#define COLOR_YELLOW "\033[0;33m"
#define COLOR_MAGENTA "\033[0;35m"
#define COLOR_CYAN "\033[0;36m"
#define COLOR_ON_RED "\033[0;41m"
#define COLOR_ON_CYAN "\033[0;46m"

// These two do nothing if `color` is NULL.
static inline void color_start(struct buffer *out, const char *color)
{
	if (color)
		buffer_text(out, color);
}

static inline void color_end(struct buffer *out, const char *color)
{
	if (color)
		buffer_text(out, "\033[0m");
}

// Appends a path without its "." and ".." components. A slash at its end stays.
void write_tidy_path(struct buffer *out, struct str path);
