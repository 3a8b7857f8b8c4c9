#!/bin/bash
# Usage: complete.bash SCRIPT WORD...   Prints what bash would offer for the last word.
# shellcheck source=/dev/null
source "$1"
COMP_WORDS=(xgraph "${@:2}")
COMP_CWORD=$(($# - 1))
_xgraph
echo "[${COMPREPLY[*]}]"
