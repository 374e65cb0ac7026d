// The commands of `pgokit cov`. Each takes the words after its name.
#pragma once

#include "base/error.h"

struct pgokit_error *run_cov_report(int argc, char **argv);
struct pgokit_error *run_cov_show(int argc, char **argv);
struct pgokit_error *run_cov_export(int argc, char **argv);
