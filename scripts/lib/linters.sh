# shellcheck shell=bash
# The format, lint and type checks. Paths are relative to $ROOT, the working directory.

all_sources() {
	find . \( -path './build' -o -path './build-*' -o -name Inputs -o \
		-name '.?*' -not -name .ci \) -prune -o -type f -print | cut -c3- | sort
}

language_of() {
	case $1 in
	*.c | *.h) echo c && return ;;
	*.py) echo python && return ;;
	*.sh) echo shell && return ;;
	esac
	case $(head -c 80 "$1" | tr -d '\0' | head -n 1) in
	'#!'*python*) echo python ;;
	'#!'*[/\ ]bash* | '#!'*[/\ ]sh*) echo shell ;;
	esac
}

# select_sources [FILE...]: sorts the files, or the whole tree, into a list per check.
select_sources() {
	local file files=("$@")

	FORMAT_FILES=() TIDY_FILES=() SHELL_FILES=() PYTHON_FILES=() TYPED_FILES=()
	if (($# == 0)); then
		while IFS= read -r file; do
			files+=("$file")
		done < <(all_sources)
	fi
	for file in "${files[@]}"; do
		case $(language_of "$file") in
		c)
			# Elsewhere in tests/, C is a fixture whose layout may matter.
			[[ $file != tests/* || $file == tests/unit/* || $file == tests/support/* ]] || continue
			FORMAT_FILES+=("$file")
			# A whole run sees each header through the files that include it.
			[[ $file == *.h && $# == 0 ]] || TIDY_FILES+=("$file")
			;;
		shell) SHELL_FILES+=("$file") ;;
		python)
			PYTHON_FILES+=("$file")
			[[ $file == tests/* ]] || TYPED_FILES+=("$file")
			;;
		esac
	done
}

# Each of these takes the path of its tool, then the files.

check_format() {
	printf '%s\0' "${@:2}" | xargs -0 -P "$JOBS" -n 32 "$1" --dry-run --Werror
}

fix_format() {
	"$1" -i "${@:2}"
}

check_tidy() {
	local tree=$ROOT/build/lint compiler

	compiler=$(find_clang || find_compiler) || return
	configure_tree "$tree" "$compiler" -DCMAKE_BUILD_TYPE=Debug -DPGOKIT_TESTS=ON \
		>/dev/null || return
	# Each report is held until it is whole, so that parallel ones do not interleave.
	# shellcheck disable=SC2016 # The inner shell expands these.
	printf '%s\0' "${@:2}" | xargs -0 -P "$JOBS" -n 1 \
		sh -c 'report=$("$@" 2>&1) || { printf "%s\n" "$report"; exit 1; }' sh \
		"$1" --quiet -p "$tree"
}

check_shell() {
	"$1" --external-sources --source-path=SCRIPTDIR --source-path="$ROOT" "${@:2}"
}

check_python() {
	"$1" --jobs "$JOBS" "${@:2}"
}

# run_linter TOOL FUNCTION FILE...
run_linter() {
	local tool

	(($# > 2)) || return 0
	# Formatters and linters change their minds between releases, so ours comes first.
	if ! tool=$(command -v "$1-$LLVM_RELEASE" || find_tool "$1"); then
		skip "$1" "not installed"
		return
	fi
	heading "${tool##*/}, $(($# - 2)) files"
	if "$2" "$tool" "${@:3}"; then pass; else fail "$1"; fi
}

run_linters() {
	run_linter clang-format check_format "${FORMAT_FILES[@]}"
	run_linter clang-tidy check_tidy "${TIDY_FILES[@]}"
	if ((${#FORMAT_FILES[@]})); then
		heading "include order"
		if python3 "$ROOT/scripts/lib/check_includes.py" "${FORMAT_FILES[@]}"; then
			pass
		else
			fail "include order"
		fi
	fi
	run_linter shellcheck check_shell "${SHELL_FILES[@]}"
	run_linter flake8 check_python "${PYTHON_FILES[@]}"
	run_linter mypy command "${TYPED_FILES[@]}"
}
