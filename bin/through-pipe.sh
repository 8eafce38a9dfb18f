#!/usr/bin/env bash
# through-pipe.sh COMMAND: runs a check whose output must be a pipe. See src/checks/watched-run.ts.
exec > >(cat) 2>&1
copier=$!
bash -e -o pipefail -c -- "$1"
code=$?
exec >&- 2>&-
# A server that the check left running keeps the pipe open, so the last output is waited for only briefly.
for _ in {1..40}; do
  kill -0 "$copier" || break
  sleep 0.05
done
exit "$code"
