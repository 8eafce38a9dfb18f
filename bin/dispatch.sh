#!/bin/sh
# Sourced by a repository's launcher, .husky/gates, or run by `gates hook`.
#   HOOK ARGS…        all that git's hook does: the repository's own commands, then the gate
#   hook HOOK ARGS…   the gate alone
#   agent EVENT …     an agent's hook
#   anything else     the command line
: "${gates_package:=${0%/*}/..}" "${gates_node:=node}" "${gates_wiring:=}"

# Replaces this shell: a hook's time is mostly the processes that it starts.
gates_exec_gate() {
  [ "$gates_hook" = commit-msg ] && exec sh "$gates_package/bin/commit-msg.sh" "$@"
  exec "$gates_node" "$gates_package/dist/hooks/git-hook.cjs" "$gates_hook" "$@"
}

# Our line comes first in .husky/HOOK and the lines below it run from here, so that
# no `exit`, `exec` or `cd` among them can skip the gate or use up its input.
gates_read_lines_below() {
  gates_below='' gates_is_below='' gates_has_commands='' gates_shell='sh -e'
  while IFS= read -r gates_line || [ -n "$gates_line" ]; do
    if [ -z "$gates_is_below" ]; then
      case $gates_line in 'exec sh .husky/gates '*) gates_is_below=1 ;; esac
      gates_line=
    fi
    case $gates_line in '' | '#'*) ;; *) gates_has_commands=1 ;; esac
    # A hook that starts itself again under bash would come back to our line for ever.
    # shellcheck disable=SC2016
    case $gates_line in *'bash "$0"'*) gates_shell=bash ;; *'bash -e "$0"'*) gates_shell='bash -e' ;; esac
    gates_below="$gates_below$gates_line
"
  done <".husky/$gates_hook"
}

gates_run_earlier() {
  [ -z "$gates_earlier" ] || GATES_CALLER=$PWD/$gates_hook "$gates_earlier" "$@"
}

gates_run_below() {
  [ -z "$gates_has_commands" ] || $gates_shell -c "$gates_below" ".husky/$gates_hook" "$@"
}

gates_run_hook() {
  # An earlier hook may hand over to the repository's hooks, which then must not run twice. It may also push.
  if [ "${GATES_CALLER-}" = "$PWD/$gates_hook" ]; then
    [ "$gates_hook" != pre-push ] || gates_exec_gate "$@"
    exit 0
  fi
  gates_earlier=
  # shellcheck source=/dev/null
  [ -f "$gates_wiring/earlier.sh" ] && . "$gates_wiring/earlier.sh"
  export GATES_EARLIER_HOOK="$gates_earlier"
  gates_read_lines_below

  if [ "$gates_hook" = pre-push ] && [ -n "$gates_earlier$gates_has_commands" ]; then
    # The gate goes first here, so that Git LFS uploads nothing for a blocked push.
    gates_refs=$(cat && echo .) || exit
    printf %s "${gates_refs%.}" | gates_exec_gate "$@" || exit
    printf %s "${gates_refs%.}" | gates_run_earlier "$@" || exit
    printf %s "${gates_refs%.}" | gates_run_below "$@"
    exit
  fi
  # The gate goes last, so that it sees what the others staged or wrote.
  gates_run_earlier "$@" && gates_run_below "$@" && gates_exec_gate "$@"
}

case "${1-} ${2-}" in
  'pre-commit '* | 'pre-merge-commit '* | 'commit-msg '* | 'pre-push '*)
    gates_hook=$1
    shift
    gates_run_hook "$@"
    ;;
  'hook pre-commit' | 'hook pre-merge-commit' | 'hook commit-msg' | 'hook pre-push')
    gates_hook=$2
    shift 2
    gates_exec_gate "$@"
    ;;
  'agent start' | 'agent tool' | 'agent plan' | 'agent stop')
    shift
    exec "$gates_node" "$gates_package/dist/hooks/agent.cjs" "$@"
    ;;
  *) exec "$gates_node" "$gates_package/bin/gates.js" "$@" ;;
esac
