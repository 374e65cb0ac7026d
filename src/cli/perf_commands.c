// The commands that work on machine code and its samples, which pgokit-perf carries out.
#include "cli/commands.h"
#include "cli/hand_over.h"

static const struct companion with_perf = {
	"pgokit-perf",
	"elfutils, Zydis and zstd",
	"Linux, elfutils, Zydis 4 and zstd (Debian: libdw-dev libzydis-dev libzstd-dev; CMake: "
	"-DPGOKIT_PERF=ON)",
};

struct pgokit_error *run_record(int argc, char **argv)
{
	return hand_over(&with_perf, "record", argc, argv);
}

struct pgokit_error *run_convert(int argc, char **argv)
{
	return hand_over(&with_perf, "convert", argc, argv);
}

struct pgokit_error *run_blocks(int argc, char **argv)
{
	return hand_over(&with_perf, "blocks", argc, argv);
}
