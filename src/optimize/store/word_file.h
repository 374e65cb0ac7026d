// A file that holds lists of words. Each word ends in a NUL, so it may hold any other byte.
//
// The first word names the format and its version. Each list is its length and then its words.
#pragma once

#include "optimize/store/scratch.h"

struct pgokit_error *word_file_write(const char *path, const char *format,
                                     struct text_list *const *lists, size_t list_count);

// Appends to the lists. The result is false if the file is missing, damaged or of another format.
bool word_file_read(struct scratch *scratch, const char *path, const char *format,
                    struct text_list *const *lists, size_t list_count);
