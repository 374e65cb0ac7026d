# shellcheck shell=bash
# Builds pgokit for AArch64, behind a script that runs it under qemu-user.

AARCH64_LIBRARIES=(zlib1g-dev libmd-dev libxxhash-dev libyaml-dev)

# unpack_arm64 FOLDER: from lists of its own, so that the system gains no architecture.
unpack_arm64() (
	set -e
	options=(-qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
		-o "Dir::State::Lists=$1/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$1"
		-o APT::Sandbox::User=root)
	mkdir -p "$1/lists/partial"
	cd "$1"
	say "downloading for arm64: ${AARCH64_LIBRARIES[*]}"
	apt-get "${options[@]}" update || say "apt-get update failed; trying the lists we have"
	apt-get "${options[@]}" download "${AARCH64_LIBRARIES[@]}" || exit
	for package in *.deb; do
		dpkg-deb --extract "$package" . || exit
	done
	touch unpacked
)

# build_aarch64 TREE CLANG
build_aarch64() {
	local root=$1/root

	[[ -f $root/unpacked ]] || unpack_arm64 "$root" || return
	configure_tree "$1/cross" "$2" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
		-DCMAKE_C_COMPILER_TARGET=aarch64-linux-gnu "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -static" \
		"-DCMAKE_FIND_ROOT_PATH=$root" -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE}=ONLY \
		-DCMAKE_LIBRARY_ARCHITECTURE=aarch64-linux-gnu -DZLIB_USE_STATIC_LIBS=ON \
		-DPGOKIT_{LLVM,ELF,PERF,DEMANGLE}=OFF -DPGOKIT_WERROR=ON || return
	cmake --build "$1/cross" --parallel "$JOBS" --target pgokit || return
	mkdir -p "$1/bin"
	printf '#!/bin/bash\nexec qemu-aarch64 %q "$@"\n' "$1/cross/bin/pgokit" >"$1/bin/pgokit"
	chmod +x "$1/bin/pgokit"
}
