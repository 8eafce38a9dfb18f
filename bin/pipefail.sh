#!/bin/sh
# The shell for package scripts, which an outer pipefail does not reach.
exec bash -o pipefail "$@"
