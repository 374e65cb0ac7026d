# shellcheck shell=bash
# Sourced first by every script. The scripts keep to bash 3.2, which macOS ships;
# it takes an empty array for an unset one, so `set -u` is left off.

set -o pipefail

ROOT=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
JOBS=${PGOKIT_JOBS:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

source "$ROOT/scripts/lib/packages.sh"
source "$ROOT/scripts/lib/tools.sh"

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comment at the top of the running script.
print_help() {
	sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
}

# configure_tree DIR COMPILER CMAKE_OPTION...
configure_tree() {
	# Through CC, because a changed CMAKE_C_COMPILER makes CMake drop the other options.
	CC=$2 cmake -S "$ROOT" -B "$1" -G Ninja --log-level=WARNING "${@:3}"
}

# build_tree DIR COMPILER CMAKE_OPTION...
build_tree() {
	configure_tree "$@" && cmake --build "$1" --parallel "$JOBS" -- -k 0
}
