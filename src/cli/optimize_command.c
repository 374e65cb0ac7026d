// The command that drives builds, which pgokit-optimize carries out.
#include "cli/commands.h"
#include "cli/hand_over.h"

static const struct companion with_builds = {
	"pgokit-optimize",
	"Jansson and LLVM",
	"Jansson (Debian: libjansson-dev; CMake: -DPGOKIT_LLVM=ON)",
};

struct pgokit_error *run_optimize(int argc, char **argv)
{
	return hand_over(&with_builds, "optimize", argc, argv);
}
