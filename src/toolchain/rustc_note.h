// A note of one rustc command of a Cargo build, which tells `explain` where that crate's IR is.
#pragma once

#include "base/words.h"

// This makes rustc keep the IR that it has before it reads a profile. The program stays the same.
#define RUSTC_KEEP_IR "-Csave-temps"

// A note's name ends in this. It holds the working folder and then the words of the command, each
// followed by a NUL.
#define RUSTC_NOTE_SUFFIX ".command"

// `folder` ends in a slash.
struct pgokit_error *rustc_note_write(struct str folder, const struct text_list *command);
