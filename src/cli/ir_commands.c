// The commands that work on IR, which pgokit-apply carries out.
#include "cli/commands.h"
#include "cli/hand_over.h"

static const struct companion with_llvm = {
	"pgokit-apply",
	"LLVM's library",
	"Jansson (Debian: libjansson-dev; CMake: -DPGOKIT_LLVM=ON)",
};

struct pgokit_error *run_apply(int argc, char **argv)
{
	return hand_over(&with_llvm, "apply", argc, argv);
}

struct pgokit_error *run_cc(int argc, char **argv)
{
	return hand_over(&with_llvm, "cc", argc, argv);
}

struct pgokit_error *run_explain(int argc, char **argv)
{
	return hand_over(&with_llvm, "explain", argc, argv);
}
