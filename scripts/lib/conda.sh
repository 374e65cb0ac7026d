# shellcheck shell=bash
# The programs that Debian lacks come from conda-forge, through micromamba.

CONDA_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/pgokit

# provide_program NAME PACKAGE...: puts NAME on PATH. If that cannot be done, the
# tests that need it are skipped.
provide_program() {
	local name=$1
	local prefix=$CONDA_CACHE/$name

	have "$name" && return
	if ! [[ -x $prefix/links/$name ]]; then
		if ! have micromamba; then
			say "no micromamba to install $name with"
			return
		fi
		say "installing $name from conda-forge into $prefix"
		# An installation that was interrupted has no link yet, and starts over.
		rm -rf "$prefix"
		if ! micromamba create --quiet --yes --prefix "$prefix" --override-channels \
			--channel conda-forge "${@:2}"; then
			say "could not install $name"
			return
		fi
		# The rest of its programs would hide the system's own.
		mkdir "$prefix/links" && ln -s "../bin/$name" "$prefix/links/$name"
	fi
	PATH+=:$prefix/links
}

provide_clang() {
	provide_program "clang-$1" "clang=$1" "compiler-rt=$1"
}
