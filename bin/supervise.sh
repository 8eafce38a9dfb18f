#!/bin/sh
# supervise.sh COMMAND: runs a check. It is started as the leader of a new process group.
#
# A watchdog reads descriptor 3. The line `stop` asks the group to stop; any other, or the end of input, kills it.
# Input also ends when the caller is killed, so no check outlives its caller.
(
  trap '' HUP INT TERM
  {
    while read -r order <&3 && [ "$order" = stop ]; do kill -TERM 0; done
    kill -KILL 0
  } >/dev/null 2>&1 &
)
exec bash -e -o pipefail -c -- "$1" 3<&-
