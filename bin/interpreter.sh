#!/usr/bin/env bash
# Stands in for an interpreter on a check's PATH, under that interpreter's name. See src/reports/stand-ins.ts.
# It puts back the hooks that the command replaced, and notes how a test script ends, as hooks/test-program.ts does.
name=${0##*/}
here=${0%/*}
hooks=${here%/*}
folder=${GATES_REPORT_FOLDER-}

others=:$PATH:
while [[ $others == *":$here:"* ]]; do others=${others/":$here:"/:}; done
others=${others#:}
others=${others%:}
program=$(PATH=$others type -P "$name") || { echo "$name: command not found" >&2; exit 127; }
# A shell's programs find us ahead of node_modules/.bin. But a version manager, which looks for the system's
# interpreter on PATH, must not find this file again.
if [[ $name == sh || $name == bash ]]; then PATH=$here:$others; else PATH=$others; fi
[[ -d $folder ]] || exec "$program" "$@"

case $name in
  node)
    IFS= read -r option <"$folder/node-option"
    [[ ${NODE_OPTIONS-} == *"/${hooks##*/}/preload.cjs"* ]] || export NODE_OPTIONS="${NODE_OPTIONS-} $option"
    exec "$program" "$@"
    ;;
  py*) [[ :${PYTHONPATH-}: == *":$hooks:"* ]] || export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$hooks ;;
esac

for script; do
  [[ $script == -* && $script != -[cmrIM] ]] || break
done
[[ $name != pytest && -f ${script-} ]] || exec "$program" "$@"
# Only what may be one of the project's tests is waited for. src/reports/programs.ts decides whether it is one.
IFS= read -r root <"$folder/root"
script=$(CDPATH='' cd -P -- "$(dirname -- "$script")" && pwd)/${script##*/}
own=${script#"$root"/}
[[ $own != "$script" && $own != *node_modules/* && $own =~ [tT]est|spec ]] || exec "$program" "$@"

quoted() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  printf '"%s"' "${text//[[:cntrl:]]/ }"
}
record=$folder/$$-$RANDOM.program
echo "{\"file\":$(quoted "$script"),\"args\":[$(quoted "$*")]}" >>"$record"
# Signals can be passed on only to a background job, which must be given back its input and Ctrl-C.
(trap - INT QUIT; exec "$program" "$@") <&0 &
child=$!
# shellcheck disable=SC2064 # Each trap is to name its own signal.
for signal in HUP TERM USR1 USR2; do trap "kill -$signal $child; signalled=1" "$signal"; done
while signalled=; wait "$child"; code=$?; [[ $signalled ]]; do :; done
if ((code != 0)); then PATH=$others sh "$hooks/ancestors.sh" "$PPID" >"$record.ancestors" 2>/dev/null; fi
# A server that is killed has not failed.
((code > 128)) || echo "{\"exit\":$code}" 2>/dev/null >>"$record"
exit "$code"
