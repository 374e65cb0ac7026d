// --help and --version.
#pragma once

#include "cli/common/options.h"

struct pgokit_error *print_command_help(const struct command_syntax *syntax);
struct pgokit_error *print_version(void);
