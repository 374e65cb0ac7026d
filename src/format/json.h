// What writers of JSON share.
#pragma once

#include "base/buffer.h"

// With its quotes. Bytes that are not UTF-8 become U+FFFD.
void json_write_string(struct buffer *out, const char *text);
