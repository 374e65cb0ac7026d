// Binary search.
#pragma once

#include <stddef.h>

// The index of the first of `len` sorted items that does not come before the wanted place, or `len`
// if all do. `is_before` is an expression in which `item` points to the item being tried:
//
//     size_t first = LOWER_BOUND(rows, row_count, item->address < address);
//
// This is a macro so that the comparison is inlined, which the inner loops of a merge depend on.
#define LOWER_BOUND(items, len, is_before)                                                         \
	__extension__({                                                                            \
		size_t low_ = 0, high_ = (len);                                                    \
		while (low_ < high_) {                                                             \
			size_t middle_ = low_ + (high_ - low_) / 2;                                \
			__auto_type item = &(items)[middle_];                                      \
			if (is_before)                                                             \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})
