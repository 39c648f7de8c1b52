# shellcheck shell=bash
# Sourced after scripts/common.sh by scripts that run a list of checks.

passed=0 failed=0 skipped=0

# check DESCRIPTION COMMAND...: the command stops at its first failing step, and exits 77 to be skipped.
check() {
  local output status
  set +e
  output=$(
    set -e
    shopt -s inherit_errexit
    trap 'echo "failed: $BASH_COMMAND" >&2' ERR
    exec 2>&1
    "${@:2}"
  )
  status=$?
  set -e
  case $status in
    0) echo "ok    $1" && ((++passed)) ;;
    77) echo "skip  $1: $output" && ((++skipped)) ;;
    *) printf 'FAIL  %s\n%s\n' "$1" "$output" && ((++failed)) ;;
  esac
}

skip() {
  echo "$*"
  exit 77
}

# expect ACTUAL EXPECTED
expect() {
  [[ $1 == "$2" ]] || die "expected '$2', got '$1'"
}

finish() {
  echo "$1: $passed passed, $failed failed, $skipped skipped"
  ((failed == 0))
}
