#include "binary/producer.h"

// Each compiler signs the .comment section. Any program may have start-up files from GCC, and a
// Rust program may have libraries from clang, so the order of the tests matters.
enum binary_producer binary_find_producer(struct binary *binary)
{
	struct binary_section section = binary_find_section(binary, ".comment");
	struct str text = str_from("");

	if (section.size)
		error_free(binary_read_section(binary, section, &text));
	if (str_contains(text, "rustc version"))
		return PRODUCER_RUSTC;
	return str_contains(text, "GCC: ") && !str_contains(text, "clang version") ? PRODUCER_GCC
	                                                                           : PRODUCER_CLANG;
}
