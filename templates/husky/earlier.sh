# shellcheck shell=sh disable=SC2154
# Sourced with gates_hook and gates_wiring set. Sets gates_earlier to the hook that ran here before the install, if any.
IFS= read -r gates_earlier <"$gates_wiring/earlier-folder"
gates_earlier=${gates_earlier:-$gates_wiring/../../hooks}/$gates_hook
[ -x "$gates_wiring/displaced/$gates_hook" ] && gates_earlier=$gates_wiring/displaced/$gates_hook
[ -x "$gates_earlier" ] || gates_earlier=

# A new worktree and `git clean -X` leave only the tracked shims; a branch from before the install, only the others.
if [ ! -f .husky/_/.gitignore ] || [ ! -f .husky/_/h ]; then
  mkdir -p .husky/_
  echo '*' >.husky/_/.gitignore
  for gates_shim in "$gates_wiring"/shims/*; do
    [ -e ".husky/_/${gates_shim##*/}" ] || cp "$gates_shim" .husky/_/
  done
fi
