// What one command line of clang, gcc or rustc does.
#pragma once

#include "optimize/store/scratch.h"

enum word_role {
	ROLE_OTHER,
	ROLE_SOURCE,  // a file of C, C++ or Objective-C
	ROLE_HEADER,  // one that is being precompiled
	ROLE_INPUT,   // any other operand: assembly, an object or a library
	ROLE_INCLUDE, // a folder of headers, perhaps joined to its option
	ROLE_OUTPUT,
};

struct invocation {
	const struct text_list *words; // borrowed; the first is the compiler
	enum word_role *roles;         // one for each word
	size_t source_count;
	const char *output; // NULL if the command names none
	bool compiles, links;
	bool is_cxx, has_level;
	// It tries the compiler out for a configure script, or asks it a question.
	bool is_probe;
};

// `folder` is where the command runs. Response files must have been expanded.
struct pgokit_error *invocation_parse(struct scratch *scratch, const struct text_list *words,
                                      const char *folder, struct invocation *out);

// Appends the words, with each source, header folder and output that lies in `from` moved to `to`.
// Libraries keep their paths, since the linker may write those into the program.
void invocation_respell(struct scratch *scratch, const struct invocation *invocation,
                        const char *from, const char *to, struct text_list *out);

// The last value of a `-C NAME=VALUE` option of rustc; "" if it has no value, NULL if it is absent.
const char *rustc_codegen_value(const struct text_list *words, const char *name);

// Whether Cargo compiles a crate of the program with this command. What runs only during the build
// is not optimised.
bool rustc_optimises_crate(const struct text_list *words);
