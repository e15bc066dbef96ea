#!/usr/bin/env bash
# Usage: gate.sh BASE NEW. Each folder holds seven dumps, and its model.pte, its model.etrecord or both.
set -uo pipefail
rm -f latency.md latency.xml

inspect diff "$1" "$2" --warmup 1 --fail-above 5% --format markdown -o latency.md --junit latency.xml
status=$?

case $status in
  0) echo "No regression." ;;
  1) echo "Slower, or a run failed: see latency.md." ;;
  3) echo "Undecided, which is no pass: latency.md says what would settle it." ;;
  *) echo "The comparison could not be made." ;;
esac
exit $status
