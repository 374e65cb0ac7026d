# shellcheck shell=bash
# Counts results, and ends the script with their summary however it exits.

PASSED=0
FAILURES=()
SKIPS=()

heading() {
	printf '\n== %s\n' "$*"
}

pass() {
	PASSED=$((PASSED + ${1:-1}))
}

fail() {
	FAILURES+=("$*")
}

# skip WHAT WHY
skip() {
	SKIPS+=("$1: $2")
}

print_tally() {
	local status=$? line

	((status == 0)) || fail "${0##*/} stopped early with status $status"
	((PASSED + ${#FAILURES[@]})) || fail "nothing ran"
	echo
	for line in "${SKIPS[@]}"; do
		echo "SKIPPED $line"
	done
	for line in "${FAILURES[@]}"; do
		echo "FAILED $line"
	done
	echo "${#SKIPS[@]} skipped"
	echo "$PASSED passed, ${#FAILURES[@]} failed"
	exit $((${#FAILURES[@]} > 0))
}

start_tally() {
	trap print_tally EXIT
	# The EXIT trap would otherwise see the status of the last finished command.
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 143' TERM
}
