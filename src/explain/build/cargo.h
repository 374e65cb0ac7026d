// Building a Cargo project as far as shows what rustc would look for in a profile.
#pragma once

#include "explain/build/crates.h"
#include "toolchain/compiler.h"

// All zeros is no build.
struct cargo_build {
	struct crates crates;
	unsigned release;    // that of rustc's LLVM
	const char *library; // rustc's own libLLVM; NULL if it uses the system's
};

// Runs `cargo build` with the user's environment, configuration and `arguments`. It builds for
// release unless those choose a profile. `project` is a Cargo.toml or its folder. All that Cargo
// builds goes into the workspace.
struct pgokit_error *cargo_build_make(const char *project, const struct text_list *arguments,
                                      const struct workspace *workspace, struct cargo_build *out);

// Takes a build that has already been made with RUSTC_KEEP_IR, from the folder of its notes.
struct pgokit_error *cargo_build_read(const char *notes_folder, struct cargo_build *out);

void cargo_build_free(struct cargo_build *build);
