// Puts bin/interpreter.sh on a check's PATH under the names of interpreters, to reach what no variable does.
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { writeAtomic } from '../lib/files.ts';
import { sha256 } from '../lib/hash.ts';
import { packagePath } from '../lib/package.ts';
import { isTestProgram } from './programs.ts';

export const NODE = ['node'];
export const PYTHONS = ['python', 'python3', 'pytest'];

export interface ScriptLanguage {
  /** Matches the end of a script's path. */
  ending: string;
  names: string[];
}

/** Those whose interpreters cannot tell a hook their exit code. */
export const SCRIPT_LANGUAGES: ScriptLanguage[] = [
  { ending: String.raw`(?:\.sh|\.bash|/[^./\0]+)`, names: ['sh', 'bash'] },
  { ending: String.raw`\.py`, names: PYTHONS },
  { ending: String.raw`\.rb`, names: ['ruby'] },
  { ending: String.raw`\.(?:pl|t)`, names: ['perl'] },
  { ending: String.raw`\.php`, names: ['php'] },
];

/** The languages in which the tree has test scripts. Like bin/interpreter.sh, it looks only at paths with these words. */
export function languagesOfTests(findTracked: (ending: string) => string[]): ScriptLanguage[] {
  const endings = SCRIPT_LANGUAGES.map(({ ending }) => ending).join('|');
  const scripts = findTracked(`(?:[tT]est|spec)[^\\0]*(?:${endings})`);
  const hasTests = ({ ending }: ScriptLanguage) => {
    const pattern = new RegExp(`${ending}$`);
    return scripts.some((path) => pattern.test(path) && isTestProgram(path));
  };
  return SCRIPT_LANGUAGES.filter(hasTests);
}

/** Gives the folder for PATH. It has only the names that are on `path`, as a script may ask which are. */
export function installStandIns(hooks: string, names: readonly string[], path = ''): string | undefined {
  const find = (name: string) =>
    path
      .split(delimiter)
      .map((folder) => join(folder, name))
      .find((file) => existsSync(file));
  const bash = find('bash');
  const found = [...new Set(['bash', ...names])].filter(find);
  // Neither PATH nor a shebang can quote.
  if (!bash || !/^\/\S+$/.test(bash) || hooks.includes(delimiter) || found.length === 0) return undefined;
  const text = readFileSync(packagePath('bin/interpreter.sh'), 'utf8').replace(/^.*/, `#!${bash}`);
  const folder = join(hooks, `stand-ins-${sha256(JSON.stringify([found, text])).slice(0, 16)}`);
  for (const name of found) {
    if (!existsSync(join(folder, name))) writeAtomic(join(folder, name), text, 0o755);
  }
  return folder;
}
