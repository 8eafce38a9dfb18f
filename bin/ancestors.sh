#!/bin/sh
# ancestors.sh PID: prints "ID COMMAND" for that process and each one above it. See src/reports/ancestry.ts.
pid=$1
while [ "${pid:-0}" -gt 1 ]; do
  if [ -r "/proc/$pid/status" ]; then
    command=$(tr '\0\n' '  ' <"/proc/$pid/cmdline")
    while read -r key parent && [ "$key" != PPid: ]; do :; done <"/proc/$pid/status"
  else
    command=$(ps -ww -o args= -p "$pid" | tr '\n' ' ')
    parent=$(ps -o ppid= -p "$pid" | tr -d ' ')
  fi
  printf '%s %s\n' "$pid" "$command"
  pid=$parent
done
