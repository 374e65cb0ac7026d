#include <sys/auxv.h>

#include "base/io/path.h"
#include "cli/common/messages.h"
#include "cli/optimize/commands.h"
#include "optimize/wrapper/settings.h"
#include "optimize/wrapper/wrapper.h"
#include "process/signals.h"

static bool is_compiler_link(const char *path)
{
	struct str parent, name;

	str_split_last(path_folder(path), '/', &parent, &name);
	if (!str_split_last(parent, '/', &parent, &name))
		name = parent;
	return str_equal(name, str_from(LINKS_FOLDER)) &&
	       strcmp(path_name(path), "pgokit-optimize") != 0;
}

int main(int argc, char **argv)
{
	// Unlike argv[0], this has the folder in which a search of PATH found us.
	const char *path = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
	bool has_failed_gate = false;
	int status = 0;

	file_size_signal_catch();
	if (path && is_compiler_link(path)) {
		stop_signals_catch();
		struct pgokit_error *err =
			wrapper_run(path, argc, argv, &standard_console, &status);
		stop_signals_release();
		int own_status = print_error(err);
		return status ? status : own_status;
	}
	if (argc < 2 || strcmp(argv[1], "optimize") != 0)
		return print_error(error_new(
			ERROR_USAGE, "pgokit-optimize is a part of pgokit; see 'pgokit --help'"));
	status = print_error(optimize_command(argc - 2, argv + 2, &has_failed_gate));
	return has_failed_gate ? STATUS_GATE_FAILED : status;
}
