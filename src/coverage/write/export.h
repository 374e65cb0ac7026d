// The formats that other programs read. Each writes the chosen files of a summarized coverage.
#pragma once

#include "coverage/model.h"

struct export_options {
	bool is_summary_only;
	bool skips_functions;
	bool skips_expansions;     // in JSON
	bool skips_branches;       // in lcov and Cobertura
	bool lists_instantiations; // in lcov, each with its own branches
};

// llvm-cov's JSON, version 3.1.0.
struct pgokit_error *export_json(const struct coverage *coverage,
                                 const struct export_options *options, struct buffer *out);

struct pgokit_error *export_lcov(const struct coverage *coverage,
                                 const struct export_options *options, struct buffer *out);

// Cobertura's XML, whose totals are those of the lines and branches that it lists.
struct pgokit_error *export_cobertura(const struct coverage *coverage,
                                      const struct export_options *options, struct buffer *out);
