#!/usr/bin/env bash
# Stands in for an interpreter on a check's PATH, under that interpreter's name. See src/reports/stand-ins.ts.
# It puts back the hooks that the command replaced, and notes how a test script ends, as hooks/test-program.ts does.
# Each variable has a prefix, as it would overwrite an exported one of its name. The caller's `set -e` may be exported too.
gates_name=${0##*/}
gates_here=${0%/*}
gates_hooks=${gates_here%/*}
gates_folder=${GATES_REPORT_FOLDER-}

gates_path=:$PATH:
while [[ $gates_path == *":$gates_here:"* ]]; do gates_path=${gates_path/":$gates_here:"/:}; done
gates_path=${gates_path#:}
gates_path=${gates_path%:}
gates_program=$(PATH=$gates_path type -P "$gates_name") || { echo "$gates_name: command not found" >&2; exit 127; }
# A shell's programs find us ahead of node_modules/.bin. But a version manager, which looks for the system's
# interpreter on PATH, must not find this file again.
if [[ $gates_name == sh || $gates_name == bash ]]; then PATH=$gates_here:$gates_path; else PATH=$gates_path; fi
[[ -d $gates_folder ]] || exec -a "$gates_name" "$gates_program" "$@"

case $gates_name in
  node)
    IFS= read -r gates_option <"$gates_folder/node-option" || :
    [[ ${NODE_OPTIONS-} == *"/${gates_hooks##*/}/preload.cjs"* ]] || export NODE_OPTIONS="${NODE_OPTIONS-} $gates_option"
    exec -a "$gates_name" "$gates_program" "$@"
    ;;
  py*) [[ :${PYTHONPATH-}: == *":$gates_hooks:"* ]] || export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$gates_hooks ;;
esac

for gates_script; do
  [[ $gates_script == -* && $gates_script != -[cmrIM] ]] || break
done
[[ $gates_name != pytest && -f ${gates_script-} ]] || exec -a "$gates_name" "$gates_program" "$@"
# Only what may be one of the project's tests is waited for. src/reports/programs.ts decides whether it is one.
IFS= read -r gates_root <"$gates_folder/root" || :
gates_script=$(CDPATH='' cd -P -- "$(dirname -- "$gates_script")" && pwd)/${gates_script##*/}
gates_own=${gates_script#"$gates_root"/}
[[ $gates_own != "$gates_script" && $gates_own != *node_modules/* && $gates_own =~ [tT]est|spec ]] || exec -a "$gates_name" "$gates_program" "$@"

gates_quoted() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  printf '"%s"' "${text//[[:cntrl:]]/ }"
}
gates_record=$gates_folder/$$-$RANDOM.program
echo "{\"file\":$(gates_quoted "$gates_script"),\"args\":[$(gates_quoted "$*")]}" >>"$gates_record"
# Signals can be passed on only to a background job, which must be given back its input and Ctrl-C.
(trap - INT QUIT; exec -a "$gates_name" "$gates_program" "$@") <&0 &
child=$!
# The script has its environment now, so names and options are free from here on.
set +ex +o posix
# SIGKILL cannot be trapped, but it closes this pipe before a line is written.
exec 9> >(exec >/dev/null 2>&1; read -r || kill -KILL "$child")
last=
# shellcheck disable=SC2064 # Each trap is to name its own signal.
for signal in HUP INT QUIT TERM USR1 USR2; do trap "kill -$signal $child 2>/dev/null; signalled=1 last=$signal" "$signal"; done
while signalled=; wait "$child"; code=$?; [[ $signalled ]]; do :; done
trap '' PIPE
echo 2>/dev/null >&9
if ((code != 0)); then PATH=$gates_path sh "$gates_hooks/ancestors.sh" "$PPID" >"$gates_record.ancestors" 2>/dev/null; fi
# A server that is killed has not failed.
((code > 128)) || echo "{\"exit\":$code}" 2>/dev/null >>"$gates_record"
# Its caller may ask which signal ended it.
if ((code > 128)) && [[ $last && $(kill -l "$code" 2>/dev/null) == "$last" ]]; then
  trap - "$last"
  kill -"$last" $$
fi
exit "$code"
