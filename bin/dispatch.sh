#!/bin/sh
# Sourced by the launcher, .husky/gates or its copy in the git directory, or run by `gates hook`.
#   HOOK ARGS…        all that git's hook does: other tools' hooks, the repository's own lines, and the gate
#   hook HOOK ARGS…   the gate alone
#   agent EVENT …     an agent's hook
#   anything else     the command line
# shellcheck source=/dev/null disable=SC2154
: "${gates_package:=${0%/*}/..}" "${gates_node:=node}" "${gates_wiring:=}" "${gates_git:=}" "${gates_path:=}"

# A GUI client may have a system Node first on its PATH, and the checks would run with that.
# A Node that was chosen in a terminal or by a version manager stays.
gates_prefer_armed_node() {
  [ -n "$gates_path" ] && [ ! -t 2 ] || return 0
  gates_rest=$PATH:
  while gates_folder=${gates_rest%%:*} && [ ! -x "$gates_folder/node" ]; do
    gates_rest=${gates_rest#*:}
    [ -n "$gates_rest" ] || return 0
  done
  # shellcheck disable=SC3013
  [ ! "$gates_folder/node" -ef "$gates_node" ] || return 0
  case $gates_folder in
    "${NVM_BIN-}" | *node_modules* | */shims | *[/.]nvm/* | *[/.]fnm* | */.volta/* | */mise/* | */.asdf/*) return 0 ;;
    /bin | /usr/bin | /usr/local/bin) ;;
    *) case $("$gates_folder/node" --version 2>/dev/null) in v[2-9][0-9].* | v[1-9][0-9][0-9].*) return 0 ;; esac ;;
  esac
  export PATH="${gates_node%/*}:$PATH:$gates_path"
}

# With core.sharedRepository, git marks its folders setgid; the group must be able to write our state too.
gates_share_with_group() {
  [ ! -g "$gates_git/refs" ] || umask g+w
}

# Replaces this shell where it can: a hook's time is mostly the processes that it starts.
gates_exec() {
  gates_share_with_group
  # shellcheck disable=SC3067
  if [ -z "$gates_git" ] || [ -O "$gates_git" ]; then exec "$@"; fi
  # Root, as in a container, gives what it wrote to the clone's owner. For anyone else chown does nothing.
  "$@"
  gates_status=$?
  # shellcheck disable=SC2012
  chown -Rh "$(ls -ldn "$gates_git/." | awk '{ print $3 ":" $4 }')" "$gates_git"/gates* 2>/dev/null
  exit "$gates_status"
}

# Starts the runner of the checks beside the hook's Node, so that it can look at the working tree meanwhile. It needs a session of its
# own, as in src/lib/detach.ts, and only Linux has a program for that. Elsewhere the hook starts it.
gates_start_runner() {
  gates_pipe=${TMPDIR:-/tmp}/gates-pipe-$$
  [ -e /proc/self/ns/pid ] && command -v setsid >/dev/null || return
  mkfifo -m 600 "$gates_pipe.in" "$gates_pipe.out" "$gates_pipe.err" 2>/dev/null || return
  gates_share_with_group
  (
    # A run may outlive the commit, so it must not keep a lock or a pipe of git's caller open.
    exec </dev/null >/dev/null 2>&1 3<"$gates_pipe.in" 4>"$gates_pipe.out" 2>"$gates_pipe.err" 5>&- 6>&- 7>&- 8>&- 9>&-
    setsid "$gates_node" "$gates_package/dist/hooks/runner.cjs" checks early &
    exec rm -f "$gates_pipe.in" "$gates_pipe.out" "$gates_pipe.err"
  ) &
  exec 7>"$gates_pipe.in" 8<"$gates_pipe.out" 9<"$gates_pipe.err"
}

gates_exec_gate() {
  # On a branch from before the install, a commit has no config to go by. Its push is judged by the target's.
  [ "$gates_hook" = pre-push ] || [ -f .gates/config.json ] || [ -f .husky/gates ] || exit 0
  [ "$gates_hook" = commit-msg ] && . "$gates_package/bin/commit-msg.sh"
  [ "$gates_hook" = pre-commit ] && gates_start_runner && set -- with-runner
  gates_exec "$gates_node" "$gates_package/dist/hooks/git-hook.cjs" "$gates_hook" "$@"
}

# The repository's own lines in .husky/HOOK run from here, so that no `exit`, `exec` or `cd` among them can skip the
# gate or use up its input. They are the lines below ours, or all of a file that lacks it.
gates_read_lines() {
  gates_lines='' gates_has_our_line='' gates_has_above='' gates_has_commands='' gates_shell=sh gates_flags=-e
  [ -f ".husky/$gates_hook" ] || return 0
  while IFS= read -r gates_line || [ -n "$gates_line" ]; do
    case $gates_has_our_line:$gates_line in
      ':#!'*sh | ':#!'*sh\ *) gates_shell=${gates_line#??} ;;
      ':exec sh .husky/gates '*)
        # Git ran this file itself before the install, so it never had husky's -e.
        case $gates_line in *'without -e'*) gates_flags='' ;; esac
        gates_has_our_line=1 gates_has_above=$gates_has_commands gates_has_commands='' gates_line=''
        [ -z "$gates_has_above" ] || gates_lines=''
        ;;
      : | 1: | ':#'* | '1:#'*) ;;
      *) gates_has_commands=1 ;;
    esac
    gates_lines=$gates_lines$gates_line$gates_newline
  done <".husky/$gates_hook"
}

gates_run_lines() {
  [ -n "$gates_has_commands" ] || return 0
  gates_restore_husky_sh
  # shellcheck disable=SC2016
  case $gates_has_our_line:$gates_has_above:$gates_shell in
    # bash reads the file itself, so that BASH_SOURCE names it. The first `exec` is our line, and is skipped.
    1::*bash*) gates_lines='exec() { unset -f exec; }; . "$0"' ;;
    ::*bash*) gates_lines='. "$0"' ;;
    *:*/sh | *:*' sh') gates_shell='sh' ;;
  esac
  gates_with_input gates_start_shell "$@"
}

gates_start_shell() {
  # shellcheck disable=SC2086
  GATES_IN_LINES=$PWD/$gates_hook$gates_turn $gates_shell $gates_flags -c "$gates_lines" ".husky/$gates_hook" "$@"
}

# The repository's lines have started their own file again, which is how a husky hook moves to bash.
gates_follow_restart() {
  if [ "$GATES_IN_LINES" != "$PWD/$gates_hook" ]; then
    gates_refuse ".husky/$gates_hook keeps starting itself again" 'Name its shell in a #! line at the top instead.'
    exit
  fi
  gates_turn=' again' gates_shell=bash gates_flags=''
  case $gates_lines in *'bash -e'*) gates_flags=-e ;; esac
  # A file without our line has called the gates in its own way.
  [ -n "$gates_has_our_line" ] || gates_has_commands=''
  # A push may be one that those lines make, so it is judged all the same.
  [ "$gates_hook" != pre-push ] || return 0
  gates_run_lines "$@"
  exit
}

gates_run_hook() {
  gates_prefer_armed_node
  . "$gates_package/templates/husky/chain.sh"
  gates_turn=''
  gates_read_lines
  if [ "${GATES_CALLER-}" = "$PWD/$gates_hook" ]; then
    # Another tool's hook has handed over to ours, which must not run twice. Or it is making a push of its own.
    [ "$gates_hook" = pre-push ] || exit 0
    gates_has_commands=''
  elif [ "${GATES_IN_LINES-}" = "$PWD/$gates_hook" ] || [ "${GATES_IN_LINES-}" = "$PWD/$gates_hook again" ]; then
    gates_follow_restart "$@"
  else
    gates_check_wiring || exit
    gates_find_others
  fi

  if [ "$gates_hook" = pre-push ]; then
    [ -z "${GATES_PUSHED_REFS-}" ] || exec <"$GATES_PUSHED_REFS"
    unset GATES_PUSHED_REFS
    [ -n "$gates_others$gates_has_commands" ] || gates_uses_lfs || gates_exec_gate "$@"
    # The gate goes first here, so that nothing is uploaded for a blocked push.
    gates_keep_input || exit
    gates_with_input gates_exec_gate "$@" && gates_run_others "$@" && gates_run_lines "$@" && gates_upload_lfs "$@"
    exit
  fi
  if [ -n "${GATES_WATCH_ABOVE-}" ]; then
    # The watch began before the commands above our line.
    unset GATES_WATCH_ABOVE
  elif [ "$gates_hook" = pre-commit ] && [ -n "$gates_others$gates_has_commands" ]; then
    . "$gates_package/bin/commit-watch.sh"
  fi
  # The gate goes last, so that it sees what the others staged or wrote.
  gates_run_others "$@" && gates_run_lines "$@" && gates_exec_gate "$@"
}

# src/install/wiring/probe.ts is trying whether a hook gets this far. It fails, so the variable lets nothing through.
if [ -n "${GATES_PROBE-}" ]; then
  echo "$GATES_PROBE"
  exit 1
fi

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
    gates_exec "$gates_node" "$gates_package/dist/hooks/agent.cjs" "$@"
    ;;
  *) gates_exec "$gates_node" "$gates_package/bin/gates.js" "$@" ;;
esac
