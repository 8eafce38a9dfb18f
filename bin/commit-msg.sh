# shellcheck shell=sh disable=SC2154
# Sourced by dispatch.sh, with the message's file as $1. Replaces the message's Gate-* trailers with those that
# pre-commit left beside it. It is shell so that a commit need not start Node again.

# A commit that install-gates makes itself gets its trailers after the hooks have run.
[ -z "${GATES_OWN_COMMIT-}" ] || exit 0
case $1 in */*) folder=${1%/*} ;; *) folder=. ;; esac
pending=$folder/gates-trailers
template=$folder/gates-template
spare=$folder/gates-message
newline='
'
export GATES_MESSAGE="$1" GATES_SPARE="$spare" GATES_TRAILERS='' GATES_TEMPLATE='' GATES_SETTINGS=''

# The first line names the tree, so that the trailers of an abandoned commit never land on another.
read_pending() {
  read -r version tree && [ "$version" = 2 ] || return 1
  while IFS= read -r line; do
    case $line in
      Gate-*) GATES_TRAILERS=$GATES_TRAILERS$line$newline ;;
      *) GATES_SETTINGS=$GATES_SETTINGS$line$newline ;;
    esac
  done
  git --no-replace-objects diff-index --cached --quiet --ita-invisible-in-index --ignore-submodules=none "$tree" -- && return
  echo '! The staged files changed after the checks, so this commit has no evidence. Add it: git gates stamp' >&2
  GATES_TRAILERS=''
}

if [ -s "$pending" ] && read_pending <"$pending"; then
  : >"$pending"
else
  read -r keys <"$gates_package/bin/message-settings.txt"
  # With none of these set, git config fails, which is fine.
  GATES_SETTINGS=$(git config --get-regexp "$keys") || :
fi
[ ! -s "$template" ] || GATES_TEMPLATE=$template
# Another user may have made the last commit, as root does in a container.
[ ! -e "$spare" ] || [ -w "$spare" ] || rm -f "$spare"
LC_ALL=C exec awk -f "$gates_package/bin/trailers.awk" <"$1"
