// The further rounds of --best. Each is kept only if it beats the best build so far.
#pragma once

#include "optimize/result.h"
#include "optimize/stages/benchmark.h"

// A round that fails only gives a warning, since there is a good result without it.
struct pgokit_error *rounds_try(struct builder *builder, const struct recipe *recipe,
                                struct benchmark *benchmark, struct result *result);
