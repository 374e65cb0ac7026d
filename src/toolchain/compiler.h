// Finding LLVM's programs, telling a compiler's release, and running it for its messages.
#pragma once

#include "process/process.h"

// The major release in a line such as "Debian clang version 22.1.8 (1)", or 0 if it is not clang's.
unsigned compiler_release_in(struct str line);

// The major release of LLVM in what `rustc -vV` prints, or 0 if it names none.
unsigned compiler_llvm_of_rustc(const char *answer);

// The names of the programs that run a compiler for a build, such as ccache. NULL ends the list.
extern const char *const compiler_caches[];
bool compiler_is_cache(const char *path);

// The newest of "NAME-N" on PATH, for N from `oldest_release` on, or else plain "NAME". Free the
// result. It is NULL if there is none.
char *compiler_find_tool(const char *name, int oldest_release);

// Where a compiler's temporary files go, and who is told if it crashes.
struct workspace {
	const char *folder; // absolute
	const struct console *console;
};

// Runs the command without input, discards its standard output, and appends its standard error to
// `messages`. It is an error if the program, or one that it wraps, is not found.
struct pgokit_error *compiler_ask(const struct text_list *command,
                                  const struct workspace *workspace, struct buffer *messages,
                                  int *status);

// The same, but it reads the file `input`, and writes to our standard output.
struct pgokit_error *compiler_feed(const struct text_list *command, const char *input,
                                   const struct workspace *workspace, struct buffer *messages,
                                   int *status);
