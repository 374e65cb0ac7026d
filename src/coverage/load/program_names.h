// Reading the names of programs' functions. Records have only their hashes.
#pragma once

#include "base/words.h"
#include "coverage/objects/elf.h"
#include "format/names/name_cache.h"

// Several threads may use one at once.
struct name_reader {
	struct name_pool *pool;
	struct name_cache cache;
};

struct pgokit_error *read_object_names(struct name_reader *reader, const struct elf_object *object);

struct pgokit_error *read_program_names(struct name_reader *reader, const struct text_list *paths,
                                        unsigned threads);
