# shellcheck shell=bash
# Runs lit and cmocka against a build tree and tallies each test. A runner's exit
# status and its report are both checked, because either alone can hide a crash.

UNIT_TIMEOUT=300
LIT_OPTIONS=()

# run_lit TREE [PATH...]
run_lit() {
	local tree=$1 label=${1##*/} report=$1/lit-report.json
	local lit status results verdict name reason
	local passed_before=$PASSED failed_before=${#FAILURES[@]}
	shift

	heading "lit, $label"
	if ! lit=$(find_tool lit || find_tool llvm-lit); then
		fail "$label: lit is not installed"
		return
	fi
	rm -f "$report"
	PYTHONDONTWRITEBYTECODE=1 "$lit" --succinct --verbose --no-progress-bar -j "$JOBS" \
		--param "build=$tree" "${LIT_OPTIONS[@]}" --output "$report" "${@:-$ROOT/tests}"
	status=$?

	if ! [[ -s $report ]] || ! results=$(python3 "$ROOT/scripts/lib/lit_results.py" "$report"); then
		fail "$label: lit exited with status $status and no report"
		return
	fi
	while IFS=$'\t' read -r verdict name reason; do
		case $verdict in
		pass) pass ;;
		skip) skip "$label: $name" "$reason" ;;
		*) fail "$label: $name ($reason)" ;;
		esac
	done <<<"$results"

	((${#FAILURES[@]} == failed_before)) || return 0
	if ((status != 0)); then
		fail "$label: lit exited with status $status"
	elif (($# == 0 && PASSED == passed_before)); then
		fail "$label: lit ran no test"
	fi
}

# Turns cmocka's output into "VERDICT TEST [REASON]" lines. A test that starts and
# never reports has failed: it crashed, or called exit().
cmocka_results() {
	awk '
		function finish(verdict) { if (test != "") print verdict, test, reason; test = reason = "" }
		/\[ RUN +\] / { finish("fail"); test = $0; sub(/.*\[ RUN +\] /, "", test) }
		/\[ +REASON +\] / { reason = $0; sub(/.*\[ +REASON +\] /, "", reason) }
		/\[ +OK \] / { finish("pass") }
		/\[ +SKIPPED \] / { finish("skip") }
		END { finish("fail") }
	'
}

# run_unit_program TREE NAME
run_unit_program() {
	local label="${1##*/}: unit/$2" limit=() output status verdict name reason
	local passed_before=$PASSED failed_before=${#FAILURES[@]} skipped_before=${#SKIPS[@]}

	reason=$(sed -n "s/^$2 //p" "$1/tests/unit/left-out.txt")
	if [[ $reason ]]; then
		skip "$label" "$reason"
		return
	fi
	have timeout && limit=(timeout "$UNIT_TIMEOUT")
	output=$(cd "$1/tests/unit" && CMOCKA_MESSAGE_OUTPUT=stdout \
		UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 "${limit[@]}" "./$2" 2>&1)
	status=$?

	while read -r verdict name reason; do
		case $verdict in
		pass) pass ;;
		skip) skip "$label: $name" "${reason:-the test called skip()}" ;;
		*) fail "$label: $name" ;;
		esac
	done < <(cmocka_results <<<"$output")

	if ((${#FAILURES[@]} == failed_before)); then
		if ((status != 0)); then
			fail "$label: exited with status $status"
		elif ((PASSED == passed_before && ${#SKIPS[@]} == skipped_before)); then
			fail "$label: ran no test"
		else
			echo "$2: ok ($((PASSED - passed_before)))"
			return
		fi
	fi
	printf '%s: failed\n%s\n' "$2" "$output"
}

# run_unit_tests TREE: goes by the sources, so that a stale program never runs.
run_unit_tests() {
	local source

	heading "cmocka, ${1##*/}"
	for source in "$ROOT"/tests/unit/*.c; do
		if [[ -f $source ]]; then
			run_unit_program "$1" "$(basename "$source" .c)"
		else
			fail "${1##*/}: no unit tests in tests/unit"
		fi
	done
}
