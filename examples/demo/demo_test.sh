#!/usr/bin/env bash
# Runs the demo as a user does. usage: demo_test.sh DEMO generated|bunny|files
set -euo pipefail
demo=$1

# Requires an exit status, and a pattern in the output.
expect() {
  local wanted=$1 pattern=$2 status=0
  shift 2
  output=$("$demo" "$@" 2>&1) || status=$?
  echo "$output"
  [[ $status == "$wanted" && $output =~ $pattern ]] && return
  echo "FAILED: wanted status $wanted and /$pattern/, got status $status"
  exit 1
}

# Requires the median on a line of the last output to lie in a range.
expect_median() {
  awk -v what="$1" -v low="$2" -v high="$3" \
    '$0 ~ what { ok = $(NF - 1) + 0 >= low && $(NF - 1) + 0 <= high } END { exit !ok }' \
    <<<"$output" && return
  echo "FAILED: the median of $1 is not from $2 to $3"
  exit 1
}

expect_surface() {
  if [[ ${LADNN_REQUIRE_CUDA:-} == 1 ]]; then grep -q 'Backend: CUDA' <<<"$output"; fi
  expect_median thickness 0.001 0.1
  expect_median whitening 0.95 1.001
  expect_median volume 1e-9 1e-6
  expect_median rotation 1e-9 1e-5
}

case $2 in
generated)
  expect 0 '20000 points'
  expect_surface
  ;;
bunny)
  [[ -n ${LADNN_TEST_DATA:-} ]] || { echo "skipped: LADNN_TEST_DATA is not set" && exit 77; }
  expect 0 '35947 points' "$LADNN_TEST_DATA/bunny.xyz"
  expect_surface
  ;;
files)
  file=$(mktemp)
  trap 'rm "$file"' EXIT
  printf '# a flat grid\r\n\r\n' >"$file"
  printf '%s\t+1e0 # a point\r\n' {1..5}\ {1..5} >>"$file"
  expect 0 '25 points' "$file"
  expect_median thickness 0 1e-6
  expect_median rotation 0 1e-5
  # Points that coincide have no factor, and must not spoil the others.
  printf '9 9 9\n%.0s' {1..16} >>"$file"
  expect 0 $'Cholesky[^\n]* 16\n' "$file"

  for line in '1 2' '1 2 3 4' '1 2 x' '1 2 3x' '1,2,3' 'nan 0 0' '0 inf 0' '0 0 1e999'; do
    printf '0 0 0\n\n%s\n1 1 1\n' "$line" >"$file"
    expect 1 'line 3: expected' "$file"
  done
  : >"$file"
  expect 1 'at least 16 points, got 0' "$file"
  printf '1 2 3\n%.0s' {1..16} >"$file"
  expect 1 'all the points are the same' "$file"
  expect 1 'cannot read' "$file.absent"
  expect 1 'cannot read' "$(dirname "$file")"
  ;;
*) exit 2 ;;
esac
