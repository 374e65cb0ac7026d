// Surveying what a Cargo build has compiled and linked.
#pragma once

#include "explain/build/cargo.h"
#include "explain/survey/survey.h"

// `module` is one of the crate's files of bitcode.
struct pgokit_error *survey_rust_module(struct survey *survey, const struct cargo_build *build,
                                        const struct crate *crate, const char *module,
                                        const struct warnings *warnings);

// Sends the functions of the crate's program as foreign. Those that no crate defines were compiled
// before the build, as the standard library was.
struct pgokit_error *survey_rust_program(struct survey *survey, const struct crate *crate);
