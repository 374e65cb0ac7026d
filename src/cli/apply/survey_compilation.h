// Running as much of one compilation as tells what it would look for in a profile.
#pragma once

#include "cli/apply/compile_commands.h"
#include "explain/survey/survey.h"

// Moves to the command's directory, but writes only in `folder`, which must be absolute.
struct pgokit_error *survey_compilation(struct survey *survey,
                                        const struct compile_command *command, const char *folder,
                                        const struct warnings *warnings);
