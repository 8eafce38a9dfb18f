// Rewrites a PowerShell command line as Bash that starts the same programs with the same arguments. It is never run.
import { shellQuote } from '../lib/text.ts';

/** The first that matches at a place wins. */
const TOKENS: [pattern: RegExp, toBash: (text: string) => string][] = [
  // Comments, a line's continuation and an assignment's left side leave only the command.
  [/<#.*?#>|(?<!\S)#[^\n]*|`\r?\n|\r|\$\w+ *\+?=/sy, () => ' '],
  // The call operator begins a command.
  [/(?<![&>])&(?!&)/y, () => '\n'],
  [/@(['"])\r?\n.*?\n\1@/sy, (text) => shellQuote(text.slice(2, -2).trim())],
  [/'(?:[^']|'')*'/y, (text) => shellQuote(withSlashes(text.slice(1, -1).replaceAll("''", "'")))],
  [/"(?:[^"`]|`.|"")*"/sy, (text) => `"${withSlashes(text.slice(1, -1)).replace(/`(.)|"(")/gs, '\\$1$2')}"`],
  [/\$\{[^}]*\}/y, shellQuote],
  // Conditions, blocks and expressions all hold commands, as a substitution does.
  [/[$@]?[({]/y, () => '$( '],
  [/[)}]/y, () => ' )'],
  [/\*>/y, () => '>'],
  [/[\s;|&<>]/y, (text) => text],
  [/`./y, (text) => shellQuote(text.slice(1))],
  [/(?:if|else|for|while|until|do|function|select)(?=[\s({])/y, (text) => `'${text}'`],
  [/(?:[^\s;|&<>(){}'"`$]|\$(?![({]))+|./sy, (text) => shellQuote(withSlashes(text))],
];

const withSlashes = (text: string) => text.replaceAll('\\', '/');

export function powerShellAsBash(command: string): string {
  let bash = '';
  for (let at = 0; at < command.length; ) {
    for (const [pattern, toBash] of TOKENS) {
      pattern.lastIndex = at;
      const text = pattern.exec(command)?.[0];
      if (text === undefined) continue;
      bash += toBash(text);
      at += text.length;
      break;
    }
  }
  return bash;
}

/** What `iex`, `pwsh -Command` or `cmd /c` is given to run, as Bash. */
export function windowsScript(program: string, args: readonly string[]): string | undefined {
  if (program === 'iex' || program === 'invoke-expression') return powerShellAsBash(args.join(' '));
  if (!['pwsh', 'powershell', 'cmd'].includes(program)) return undefined;
  const option = args.findIndex((arg) => ['-c', '-command', '/c'].includes(arg.toLowerCase()));
  return option < 0 ? undefined : powerShellAsBash(args.slice(option + 1).join(' '));
}
