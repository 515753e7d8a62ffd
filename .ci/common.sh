# shellcheck shell=bash
# What the scripts in this directory share. Each sources it from the root of the checkout.

step() {
  printf '\n== %s\n' "$*"
  "$@"
}

# Says that a check did not run, so that nobody takes the exit status 0 for its result.
skipped() {
  local rule='!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!'
  printf '\n%s\n!! SKIPPED: %s\n!! %s\n%s\n' "$rule" "$1" "$2" "$rule" >&2
}
