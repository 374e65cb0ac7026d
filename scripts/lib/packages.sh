# shellcheck shell=bash disable=SC2034 # The lists are for the scripts that source this.
# What each script needs, and how it gets there.
#
# An entry is a Debian 12 package, optionally followed by ":" and the command or
# header that shows its equivalent is present on another system.

# The release that sanitizes, formats, lints and runs the demo.
LLVM_RELEASE=22

BUILD_PACKAGES=(
	gcc libc6-dev cmake:cmake ninja-build:ninja python3:python3
	zlib1g-dev:zlib.h libmd-dev:md5.h libxxhash-dev:xxhash.h libyaml-dev:yaml.h
	libdw-dev:elfutils/libdw.h libelf-dev:libelf.h libiberty-dev:libiberty/demangle.h
	libzydis-dev:Zydis/Zydis.h libzstd-dev:zstd.h libjansson-dev:jansson.h
	libdeflate-dev:libdeflate.h
)

DEMO_PACKAGES=(
	"${BUILD_PACKAGES[@]}"
	"clang-$LLVM_RELEASE:clang" "libclang-rt-$LLVM_RELEASE-dev" duktape-dev make:make
)

# clang-tidy parses the demo and the unit tests, so it needs their headers.
LINT_PACKAGES=(
	"${DEMO_PACKAGES[@]}" libcmocka-dev:cmocka.h
	"clang-format-$LLVM_RELEASE:clang-format" "clang-tidy-$LLVM_RELEASE:clang-tidy"
	shellcheck:shellcheck flake8:flake8 mypy:mypy
)

TEST_PACKAGES=(
	"${LINT_PACKAGES[@]}"
	python3-psutil g++ libdebuginfod1 linux-perf:perf
	"llvm-$LLVM_RELEASE-dev:llvm-config" "llvm-$LLVM_RELEASE-tools:FileCheck" "lld-$LLVM_RELEASE:ld.lld"
	chromium:chromium
	# Readers of exported coverage.
	lcov:genhtml
	# The build systems and the cache that `optimize` works with.
	meson:meson autoconf:autoreconf automake:automake libtool:libtoolize ccache:ccache
	# For the installed tree and its packages.
	git:git dpkg-dev file pkgconf:pkg-config libbz2-dev groff-base:groff zsh:zsh
	abigail-tools:abidiff python3-distributed
	qemu-user libc6-dev-arm64-cross libgcc-12-dev-arm64-cross
	# The toolchains that tests compare against, each with its profile runtime.
	clang-13 llvm-13 libclang-common-13-dev
	clang-14 llvm-14 libclang-rt-14-dev
	clang-15 llvm-15 libclang-common-15-dev
	clang-16 llvm-16 libclang-rt-16-dev
	clang-19 llvm-19 libclang-rt-19-dev
	clang-22 llvm-22:llvm-profdata libclang-rt-22-dev
)
# Any rustc will do, and Debian's is large.
command -v rustc >/dev/null || TEST_PACKAGES+=(rustc-web:rustc)

is_debian_12() {
	grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

# need_packages ENTRY...: install what is missing on Debian 12; name it elsewhere.
need_packages() {
	if is_debian_12; then
		install_missing "${@%%:*}"
	else
		name_missing "$@"
	fi
}

install_missing() {
	local installed package missing=() as_root=()

	installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
	for package in $(printf '%s\n' "$@" | sort -u); do
		grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	if ((EUID != 0)); then
		have sudo || die "no sudo; as root, run: apt-get install ${missing[*]}"
		as_root=(sudo)
	fi
	say "installing missing packages: ${missing[*]}"
	# One unreachable source fails the update, though the others may be enough.
	"${as_root[@]}" apt-get -qq update || say "apt-get update failed; trying the lists we have"
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install --no-install-recommends "${missing[@]}" ||
		die "could not install: ${missing[*]}"
}

# Only warns: CMake may still find a header, and a step that lacks its tool says so.
name_missing() {
	local entry probe

	for entry; do
		[[ $entry == *:* ]] || continue
		probe=${entry#*:}
		case $probe in
		*.h) have_header "$probe" ;;
		*) find_tool "$probe" >/dev/null ;;
		esac || say "missing $probe (Debian has it in ${entry%%:*})"
	done
}
