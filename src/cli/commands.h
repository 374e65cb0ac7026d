// The commands of pgokit. Each takes the words after its name.
#pragma once

#include "base/error.h"

struct pgokit_error *run_optimize(int argc, char **argv);
struct pgokit_error *run_merge(int argc, char **argv);
struct pgokit_error *run_show(int argc, char **argv);
struct pgokit_error *run_overlap(int argc, char **argv);
struct pgokit_error *run_order(int argc, char **argv);
struct pgokit_error *run_info(int argc, char **argv);
struct pgokit_error *run_cov(int argc, char **argv);
struct pgokit_error *run_compare(int argc, char **argv);
struct pgokit_error *run_apply(int argc, char **argv);
struct pgokit_error *run_cc(int argc, char **argv);
struct pgokit_error *run_record(int argc, char **argv);
struct pgokit_error *run_convert(int argc, char **argv);
struct pgokit_error *run_blocks(int argc, char **argv);
struct pgokit_error *run_explain(int argc, char **argv);
