#include "optimize/store/stamp.h"

#include <inttypes.h>

#include "base/memory.h"
#include "optimize/store/word_file.h"

#define FORMAT "pgokit stamp 1"

struct stamp stamp_read(struct scratch *scratch, const char *path)
{
	struct text_list words = { 0 };
	struct stamp stamp;
	uint64_t *const fields[] = { &stamp.key, &stamp.products, &stamp.detail };

	if (!word_file_read(scratch, path, FORMAT, (struct text_list *[]){ &words }, 1) ||
	    words.len != ARRAY_LEN(fields))
		return (struct stamp){ 0 };
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		if (!str_to_u64(str_from(words.items[i]), 16, fields[i]))
			return (struct stamp){ 0 };
	return stamp;
}

struct pgokit_error *stamp_write(struct scratch *scratch, const char *path, struct stamp stamp)
{
	const uint64_t fields[] = { stamp.key, stamp.products, stamp.detail };
	struct text_list words = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		SCRATCH_ADD(scratch, &words, scratch_printf(scratch, "%016" PRIx64, fields[i]));
	return scratch->failed ? error_no_memory()
	                       : word_file_write(path, FORMAT, (struct text_list *[]){ &words }, 1);
}
