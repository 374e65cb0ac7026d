// Scope-bound cleanup, checked allocation and growable arrays.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

// `AUTO(buffer_free) struct buffer b` calls buffer_free(&b) when b leaves its scope.
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(mem_free_variable)

// Moves a pointer out of an AUTO variable.
#define TAKE(pointer)                                                                              \
	__extension__({                                                                            \
		__auto_type taken_ = (pointer);                                                    \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

// A growable array. All zeros is an empty one; free(v.items) releases it.
#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		typeof(type) *items;                                                               \
		size_t len, capacity;                                                              \
	}

// AUTO_FREE works on a vector because `items` is its first member.
#define AUTO_VECTOR(type) AUTO_FREE VECTOR(type)

// These two macros evaluate to false when memory runs out, and then leave the vector unchanged.
#define VECTOR_RESERVE(v, total)                                                                   \
	((total) <= (v)->capacity ||                                                               \
	 mem_grow((void *)&(v)->items, &(v)->capacity, (total), sizeof(*(v)->items)))
#define VECTOR_PUSH(v, ...)                                                                        \
	(VECTOR_RESERVE(v, (v)->len + 1) && ((v)->items[(v)->len] = (__VA_ARGS__), (v)->len += 1))

// Points `item` at each element of anything with `items` and `len`.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared.
#define FOR_EACH(item, v)                                                                          \
	for (__auto_type item = (v)->items; item && item != (v)->items + (v)->len; item++)
// NOLINTEND(bugprone-macro-parentheses)

void mem_free_variable(void *address_of_pointer);

// Asks for huge pages if the block, which is from malloc() or NULL, is large, and returns it. Small
// pages make touching fresh memory several times dearer. The functions below do this themselves.
void *mem_prefer_huge_pages(void *block, size_t size);

// Allocates a zeroed array. The result is NULL only when memory runs out, even if `len` is 0.
void *mem_array(size_t len, size_t item_size);

bool mem_grow(void *address_of_pointer, size_t *capacity, size_t needed, size_t item_size);

// qsort, but `items` may be NULL when there are none.
void mem_sort(void *items, size_t len, size_t item_size,
              int (*compare)(const void *, const void *));
