// Getting between a build and its compilers. A folder at the front of PATH has a link to the
// wrapper for each compiler's name, and the variables that choose a compiler name such a link.
#pragma once

#include "optimize/project/project.h"
#include "optimize/wrapper/settings.h"

// Fills the project's shims and compiler variables, and points its arguments at the links.
struct pgokit_error *shims_choose(struct job *job, struct project *project);

// A hash that changes when a compiler is replaced.
uint64_t shims_identify(const struct text_list *shims);

// Makes the links in a build's folder. `tools` are programs that get a plain link beside them, as
// pairs of a name and a path.
struct pgokit_error *shims_install(struct job *job, const struct project *project,
                                   const char *build_folder, const struct text_list *tools);

// Appends the changes that a build's environment needs, and those that undo them for a compiler.
void shims_environment(struct job *job, const struct project *project, const char *build_folder,
                       struct text_list *changes, struct text_list *restored);
