// Which compiler built a program, so that advice can name that compiler's options.
#pragma once

#include "binary/binary.h"

enum binary_producer {
	PRODUCER_CLANG, // also if it is unknown
	PRODUCER_RUSTC,
	PRODUCER_GCC,
};

enum binary_producer binary_find_producer(struct binary *binary);
