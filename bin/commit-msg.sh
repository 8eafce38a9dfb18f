# shellcheck shell=sh disable=SC2154
# Sourced by dispatch.sh, with the message's file as $1. Replaces the message's Gate-* trailers with those that
# pre-commit left beside it. It is shell so that a commit starts Node only once.
# A commit that install-gates makes itself gets its trailers after the hooks have run.
[ -z "${GATES_OWN_COMMIT-}" ] || exit 0
message=$1
pending=${message%/*}/gates-trailers
template=${message%/*}/gates-template

# The first line names the tree, so that the trailers of an abandoned commit never land on another.
read_pending() {
  read -r version tree && [ "$version" = 1 ] || return 0
  if git --no-replace-objects diff-index --cached --quiet --ita-invisible-in-index --ignore-submodules=none "$tree" --; then
    while IFS= read -r line; do GATES_TRAILERS="$GATES_TRAILERS$line
"; done
  else
    echo '! The staged files changed after the checks, so this commit has no evidence. Add it: git gates stamp' >&2
  fi
}

rewrite_message() {
  GATES_TRAILERS='' GATES_TEMPLATE='' GATES_SETTINGS=''
  if [ -s "$pending" ]; then
    read_pending <"$pending"
    : >"$pending"
  fi
  [ ! -s "$template" ] || GATES_TEMPLATE=$template
  while IFS= read -r line; do GATES_SETTINGS="$GATES_SETTINGS$line
"; done
  export GATES_TRAILERS GATES_TEMPLATE GATES_SETTINGS
  LC_ALL=C exec awk -f "$gates_package/bin/trailers.awk" <"$message" >"$message.gates"
}

# A pipe, so that the two git calls run at the same time. With none of these set, git config fails, which is fine.
{ git config --get-regexp '^(core\.comment(char|string)|commit\.cleanup|trailer\.separators)$' || true; } |
  rewrite_message || exit
exec mv -f "$message.gates" "$message"
