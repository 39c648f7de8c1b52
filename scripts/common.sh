# shellcheck shell=bash
# Sourced by the other scripts: strict mode, and the places that they share.
# shellcheck disable=SC2034 # each script uses only some of the variables
set -Eeuo pipefail

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(dirname "$scripts")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pmukit

note() { echo "${0##*/}: $*" >&2; }

die() {
  note "$@"
  exit "${failure_status:-1}"
}

# Prints the comment at the top of the calling script.
help_text() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

usage() {
  help_text >&2
  exit "${failure_status:-2}"
}

# Sets $work to a new folder in $1, which is removed on exit.
make_work_folder() {
  mkdir -p "$1"
  work=$(mktemp -d "$(realpath "$1")/pmukit.XXXXXX")
  trap 'rm -rf "$work"' EXIT
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  ((status == 0)) || printf '%s\n' "$output" >&2
  return "$status"
}
