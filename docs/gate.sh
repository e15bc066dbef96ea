#!/usr/bin/env bash
# Usage: gate.sh BASE NEW. Each folder holds model.etrecord and five or more dumps, *.etdp.
set -uo pipefail
base=$1 new=$2
rm -f latency.md latency.xml

inspect diff --warmup 1 --fail-above 5% \
  --base "$base"/*.etdp --base-etrecord "$base/model.etrecord" \
  --new "$new"/*.etdp --new-etrecord "$new/model.etrecord" \
  --format markdown -o latency.md --junit latency.xml
status=$?

case $status in
  0) echo "No regression." ;;
  1) echo "Slower, or a run failed: see latency.md." ;;
  3) echo "Too little data to decide: see latency.md." ;;
  *) echo "The comparison could not be made." ;;
esac
exit $status
