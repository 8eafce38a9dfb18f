# shellcheck shell=sh source=/dev/null disable=SC2015,SC2154,SC3013
# What the clone's own hooks do: start the gates, run other tools' hooks beside them, and notice when one is replaced.
# `gates arm` copies this to hooks.sh in the wiring. Those hooks source that, and bin/dispatch.sh sources this.
# Every commit passes through here several times, so the usual path uses shell builtins only.

gates_input='' gates_lfs_uploaded='' gates_others=''
gates_gate_hooks='pre-commit pre-merge-commit commit-msg pre-push'
gates_plain_hooks='prepare-commit-msg post-commit post-checkout post-merge post-rewrite pre-rebase'
gates_newline='
'

# Reads the second and third lines of a script, which is where our hooks, husky's shims and Git LFS's differ.
gates_read_head() {
  gates_line2='' gates_line3=''
  [ -f "$1" ] && [ -x "$1" ] || return 1
  { read -r _ && IFS= read -r gates_line2 && IFS= read -r gates_line3; } <"$1" || :
}

gates_is_ours() {
  [ -f "$1" ] && [ -x "$1" ] && { read -r _ && IFS= read -r gates_line2; } <"$1" || return 1
  case $gates_line2 in '# Written by install-gates.'*) ;; *) return 1 ;; esac
}

gates_is_husky_shim() {
  gates_read_head "$1" || return 1
  case $gates_line2$gates_line3 in '. "'*'/h"') ;; *) return 1 ;; esac
}

# Sets gates_later to the folders that core.hooksPath names now, one a line. Our include overrides that setting, so the
# hooks of a tool that changes it run from here. Git is asked only after a config file has changed.
gates_find_later_folders() {
  gates_own_git=${GIT_DIR:-.git}
  if [ -f "$gates_own_git" ]; then
    IFS= read -r gates_line <"$gates_own_git"
    gates_own_git=${gates_line#gitdir: }
  fi
  gates_later='' gates_cache=$gates_wiring/later-folders-${gates_own_git##*/}
  if [ "$gates_cache" -nt "$gates_wiring/../../config" ] && [ "$gates_cache" -nt "$gates_own_git/config.worktree" ] &&
    [ -f "$gates_own_git/config.worktree" ] && ! [ "${GIT_CONFIG_GLOBAL:-${HOME-}/.gitconfig}" -nt "$gates_cache" ] &&
    ! [ "${XDG_CONFIG_HOME:-${HOME-}/.config}/git/config" -nt "$gates_cache" ]; then
    while IFS= read -r gates_line; do gates_later=$gates_later$gates_line$gates_newline; done <"$gates_cache"
    return
  fi
  gates_later=$(
    git config --local --type=path core.hooksPath || echo
    git config --worktree --type=path core.hooksPath 2>/dev/null
    # A clone that had a setting of its own never ran the user's global hooks.
    [ -n "$(git config gates.hooksPathBefore)" ] || git config --global --includes --type=path core.hooksPath 2>/dev/null
  )$gates_newline
  gates_pin_worktree 2>/dev/null
  # The change may have taken our include away.
  case $(git config core.hooksPath) in */wiring-1/hooks) ;; *) gates_rearm ;; esac
  { printf %s "$gates_later" >"$gates_cache.$$" && mv -f "$gates_cache.$$" "$gates_cache"; } 2>/dev/null
}

# A worktree's own config is read last, so a new worktree gets the include too, before a tool sets core.hooksPath there.
gates_pin_worktree() {
  gates_pin=gates/wiring-1/gitconfig
  [ ! -f "$gates_own_git/commondir" ] || gates_pin=../../$gates_pin
  grep -qsF "path = $gates_pin" "$gates_own_git/config.worktree" ||
    printf '\n[core]\n\tpinnedBy = install-gates\n[include]\n\tpath = %s\n' "$gates_pin" >>"$gates_own_git/config.worktree"
}

# A folder of husky's leads back to .husky/HOOK, which runs anyway.
gates_is_husky_folder() {
  for gates_husky in .husky "$gates_wiring/../../../.husky"; do
    if [ "$1" -ef "$gates_husky" ] || [ "$1" -ef "$gates_husky/_" ]; then return 0; fi
  done
  [ -f "$1/../gates" ] && [ -f "$1/h" ]
}

gates_add_other() {
  gates_file=$1/$gates_hook
  [ -f "$gates_file" ] && [ -x "$gates_file" ] && ! gates_is_ours "$gates_file" && ! gates_is_husky_folder "$1" || return 0
  gates_rest=$gates_others
  while [ -n "$gates_rest" ]; do
    [ ! "${gates_rest%%"$gates_newline"*}" -ef "$gates_file" ] || return 0
    gates_rest=${gates_rest#*"$gates_newline"}
  done
  gates_others=$gates_others$gates_file$gates_newline
}

# Sets gates_others to the other tools' hooks, one a line: those from before the install, later ones, and adopted ones.
# In both lists of folders, an empty line stands for .git/hooks.
gates_find_others() {
  [ -f "$gates_wiring/earlier-folders" ] || gates_rearm || return 0
  while IFS= read -r gates_folder; do
    gates_add_other "${gates_folder:-$gates_wiring/../../hooks}"
  done <"$gates_wiring/earlier-folders"
  gates_find_later_folders
  while [ -n "$gates_later" ]; do
    gates_folder=${gates_later%%"$gates_newline"*} gates_later=${gates_later#*"$gates_newline"}
    gates_add_other "${gates_folder:-$gates_wiring/../../hooks}"
  done
  for gates_folder in "$gates_wiring"/displaced*; do gates_add_other "$gates_folder"; done
}

# Git's input can be read only once, so it is kept for each hook that wants it.
gates_keep_input() {
  gates_input=$(cat && echo .)
}

gates_with_input() {
  if [ -n "$gates_input" ]; then printf %s "${gates_input%.}" | "$@"; else "$@"; fi
}

# GATES_CALLER ends the loop when that hook hands over to ours.
gates_run_other() {
  GATES_CALLER=$PWD/$gates_hook "$gates_file" "$@"
}

gates_run_others() {
  gates_rest=$gates_others
  while [ -n "$gates_rest" ]; do
    gates_file=${gates_rest%%"$gates_newline"*} gates_rest=${gates_rest#*"$gates_newline"}
    gates_with_input gates_run_other "$@" || return
    gates_read_head "$gates_file" && [ "$gates_line3" = 'git lfs pre-push "$@"' ] && gates_lfs_uploaded=1
  done
  return 0
}

gates_uses_lfs() {
  [ -d "$gates_wiring/../../lfs/objects" ] || { command -v git-lfs && git config lfs.storage; } >/dev/null 2>&1
}

# Git LFS cannot install its hook where ours is, and a push without it would leave the objects behind.
# If a hook of the user's has uploaded them already, this finds nothing left to send.
gates_upload_lfs() {
  [ -z "$gates_lfs_uploaded" ] && gates_uses_lfs || return 0
  if command -v git-lfs >/dev/null 2>&1; then
    gates_with_input git lfs pre-push "$@"
  elif [ -n "$(git ls-files ':(attr:filter=lfs)')" ]; then
    gates_refuse 'Push blocked: git-lfs is not on PATH, so the large files cannot be uploaded' \
      'Install Git LFS, or use a terminal that has it, then: git push'
  fi
}

gates_refuse() {
  printf '✖ %s\n\n  %s\n' "$1" "$2" >&2
  return 1
}

# The launcher is in the git directory, so it does not matter what is checked out. It passes over a package that was
# installed for another branch and does not know these hooks.
gates_launch() {
  # shellcheck disable=SC2034
  gates_needs=templates/husky/hook
  . "$gates_wiring/hook-launcher"
}

gates_rearm() {
  [ -z "${GATES_REPAIR-}" ] || return 1
  gates_launcher=$gates_wiring/hook-launcher
  [ -f "$gates_launcher" ] || gates_launcher=.husky/gates
  GATES_REPAIR=1 gates_needs=templates/husky/hook sh "$gates_launcher" arm </dev/null >/dev/null 2>&1
}

# Git finds the hooks by their absolute path, which is out of date once the clone is moved or copied.
gates_is_armed_here() {
  [ -f "$gates_wiring/locations" ] || return 1
  while IFS= read -r gates_line; do
    [ ! "$gates_line" -ef "$gates_wiring" ] || return 0
  done <"$gates_wiring/locations"
  return 1
}

# Puts back the hooks that another tool has replaced. `arm` adopts that tool's hooks, so they keep running.
gates_repair() {
  gates_is_armed_here || { gates_rearm; return 0; }
  gates_replaced='' gates_tracked=''
  for gates_name in $gates_gate_hooks $gates_plain_hooks; do
    gates_is_ours "$gates_wiring/hooks/$gates_name" || gates_replaced="$gates_replaced $gates_name"
  done
  for gates_name in $gates_gate_hooks; do
    [ ! -f .husky/gates ] || gates_is_husky_shim ".husky/_/$gates_name" || gates_tracked="$gates_tracked .husky/_/$gates_name"
  done
  [ -n "$gates_replaced$gates_tracked" ] || return 0
  if ! gates_rearm; then
    gates_refuse "Another tool replaced these hooks:$gates_replaced$gates_tracked" 'Put them back, keeping its own: git gates arm'
    return
  fi
  echo "! Another tool replaced these hooks:$gates_replaced$gates_tracked. \`gates arm\` has put them back; both sets run." >&2
  for gates_file in $gates_tracked; do
    git diff --cached --quiet -- "$gates_file" || git add --force -- "$gates_file"
  done
}

gates_check_wiring() {
  case $gates_hook in
    pre-commit) gates_repair ;;
    pre-push) gates_is_armed_here || gates_rearm || : ;;
    # A tool may have replaced every hook that runs before a commit, as lefthook does.
    post-*) { gates_is_armed_here && gates_is_ours "$gates_wiring/hooks/pre-push"; } || gates_repair || : ;;
    prepare-commit-msg | commit-msg | watch)
      gates_is_ours "$gates_wiring/hooks/pre-commit" && return 0
      gates_is_armed_here || return 0
      gates_repair && gates_refuse "Commit stopped: the gates' pre-commit hook did not run" 'Run it again: git commit'
      ;;
  esac
}

# Gives .husky/HOOK the surroundings that husky documents.
gates_follow_husky() {
  gates_file=${XDG_CONFIG_HOME:-${HOME-}/.config}/husky/init.sh
  [ ! -f "$gates_file" ] || . "$gates_file"
  [ "${HUSKY-}" != 0 ] || exit 0
  export PATH="node_modules/.bin:$PATH"
}

# Hooks written for husky 8 source this file. It is ignored, so a new worktree or `git clean -X` leaves none.
gates_restore_husky_sh() {
  [ ! -f .husky/_/husky.sh ] && [ -f "$gates_wiring/husky.sh" ] || return 0
  mkdir -p .husky/_ && cp "$gates_wiring/husky.sh" .husky/_/
  [ -f .husky/_/.gitignore ] || echo '*' >.husky/_/.gitignore
}

# Commands above the gates' line are the repository's way to decide when a gate applies.
gates_has_lines_above() {
  [ -f ".husky/$gates_hook" ] || return 1
  gates_seen=1
  while IFS= read -r gates_line || [ -n "$gates_line" ]; do
    case $gates_line in 'exec sh .husky/gates '*) return "$gates_seen" ;; '' | '#'*) ;; *) gates_seen=0 ;; esac
  done <".husky/$gates_hook"
  return 1
}

# The lines above ours may read the refs, and the gate would then see a push of nothing.
gates_run_keeping_refs() {
  gates_refs=$(mktemp) || return
  trap 'rm -f "$gates_refs"' EXIT
  cat >"$gates_refs" || return
  # shellcheck disable=SC2094
  GATES_PUSHED_REFS=$gates_refs sh -e .husky/pre-push "$@" <"$gates_refs"
}

gates_enter_gate() {
  gates_follow_husky
  unset GATES_IN_LINES GATES_PUSHED_REFS
  if [ -n "${GATES_PROBE-}" ]; then
    set -- probe
  elif gates_has_lines_above; then
    gates_restore_husky_sh
    gates_package=$gates_wiring/package
    if [ "$gates_hook" = pre-commit ] && [ -f "$gates_package/bin/commit-watch.sh" ]; then
      . "$gates_package/bin/commit-watch.sh"
      export GATES_WATCH_ABOVE=1
    fi
    [ "$gates_hook" = pre-push ] || exec sh -e ".husky/$gates_hook" "$@"
    gates_run_keeping_refs "$@"
    exit
  else
    set -- "$gates_hook" "$@"
  fi
  gates_launch "$@"
}

# Only prepare-commit-msg learns that a message comes from a template. commit-msg must leave it alone if it is unedited.
gates_note_template() {
  gates_file=${1%/*}/gates-template
  if [ "${2-}" = template ]; then cp -f "$1" "$gates_file"; elif [ -s "$gates_file" ]; then : >"$gates_file"; fi
}

# Where each of the clone's own hooks starts.
gates_enter() {
  # Another tool's hook has handed over to ours, which must not run twice. A push may be that hook's own.
  [ "${GATES_CALLER-}" != "$PWD/$gates_hook" ] || [ "$gates_hook" = pre-push ] || exit 0
  case " $gates_gate_hooks " in *" $gates_hook "*) gates_enter_gate "$@"; exit ;; esac
  [ "${HUSKY-}" = 0 ] || gates_check_wiring || exit
  [ "$gates_hook" != prepare-commit-msg ] || gates_note_template "$@"
  gates_find_others
  [ "$gates_hook" != post-rewrite ] || gates_keep_input
  gates_run_others "$@" || exit
  [ -f ".husky/$gates_hook" ] || exit 0
  gates_follow_husky
  gates_restore_husky_sh
  gates_with_input sh -e ".husky/$gates_hook" "$@"
}

# Git 2.54 and later run this from the config before a commit or a push, whatever has become of the hooks folder.
gates_watch() {
  [ "${HUSKY-}" != 0 ] || return 0
  # Only pre-push has arguments.
  [ $# != 0 ] || { gates_check_wiring; return; }
  gates_file=$(git rev-parse --git-path hooks/pre-push)
  # /dev/null is git's documented way to run one command without hooks.
  [ "$gates_file" != /dev/null/pre-push ] && ! gates_is_ours "$gates_file" || return 0
  gates_follow_husky
  set -- hook pre-push "$@"
  gates_launch "$@"
}
