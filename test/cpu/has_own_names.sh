#!/usr/bin/env bash
# Fails if an instruction set's library defines a function whose name lacks the set's namespace.
# usage: has_own_names.sh SET LIBRARY
set -euo pipefail
functions=$(nm --demangle --defined-only --extern-only "$2" | grep -E '^[0-9a-f]+ [TW] ')
! grep -v "::$1::" <<<"$functions"
