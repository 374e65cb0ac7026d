# shellcheck shell=bash
# Finds compilers and LLVM tools, whose names differ from system to system.
# Each find_ function prints a path, or fails.

have() {
	command -v "$1" >/dev/null
}

have_header() {
	local compiler

	compiler=$(find_compiler) && "$compiler" -E -x c - <<<"#include <$1>" &>/dev/null
}

clang_release() {
	"$1" -dumpversion | cut -d. -f1
}

# The release that we install on Debian 12; elsewhere, the newest on PATH.
find_clang() {
	local name newest

	if is_debian_12 && command -v "clang-$LLVM_RELEASE"; then
		return
	fi
	newest=$(
		for name in $(compgen -c clang | grep -Ex 'clang(-?[0-9]+)?' | sort -u); do
			echo "$(clang_release "$name") $name"
		done | sort -n | tail -n 1
	)
	[[ $newest ]] && command -v "${newest#* }"
}

# $CC if set; gcc on Debian 12, where scripts/build installs no clang.
find_compiler() {
	if [[ $CC ]]; then
		command -v "$CC"
	elif is_debian_12; then
		command -v gcc
	else
		find_clang || command -v gcc || command -v cc
	fi
}

# find_tool NAME: prefers the NAME that belongs to find_clang's release.
find_tool() {
	local clang

	if clang=$(find_clang); then
		command -v "$1-$(clang_release "$clang")" && return
		command -v "$("$clang" -print-prog-name="$1")" && return
	fi
	command -v "$1"
}
