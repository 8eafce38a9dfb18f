// Follows a check's command to the package scripts, make recipes and shell files that it runs. Nothing is run.
import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { tryOrUndefined } from '../lib/error.ts';
import { textOrEmpty } from '../lib/files.ts';
import { findRecipe, type Recipe } from '../lib/makefile.ts';
import { IS_WINDOWS } from '../lib/platform.ts';
import {
  hasOption,
  optionValues,
  PACKAGE_MANAGERS,
  programName,
  readOptions,
  readShellCall,
  splitAssignments,
  unwrap,
} from '../lib/shell.ts';
import { shellQuote } from '../lib/text.ts';

/** Shell text, and the shell that will run it. */
export interface Script {
  root: string;
  text: string;
  /** The file that holds it. */
  path: string;
  /** Whether it is that whole file. */
  isFile?: boolean;
  /** Where it runs, from the root. */
  folder: string;
  errexit: boolean;
  pipefail: boolean;
  /** Whether the variables that give package managers and make a shell with pipefail were removed on the way. */
  lacksOurShell?: boolean;
  /** Whether it was seen to run. The lines of any make that it starts were seen too, and need no reading. */
  isObserved?: boolean;
}

/** A request to run a package script, such as `pnpm -C web run unit -- --bail`. */
interface ScriptRun {
  runner: string;
  name: string;
  /** What is added to the script's text. */
  args: string[];
  folders: string[];
  choosesShell?: boolean;
}

const PLAIN_SHELL = { errexit: false, pipefail: false, isFile: false };
export const WORKSPACE_OPTIONS = ['-r', '--recursive', '-F', '--filter', '--workspace', '--workspaces', '--ws', '-w'];

/** The scripts that a command runs, looking through any wrappers. */
export function calledScripts(words: readonly string[], outer: Script): Script[] {
  const { assignments, command } = splitAssignments(words);
  const [typed, ...args] = command;
  if (typed === undefined) return [];
  const program = programName(typed);
  const overridesShell = assignments.some((word) => /^(p?npm_config_script_shell|MAKEFLAGS|GPATH)=/i.test(word));
  const caller = overridesShell ? { ...outer, lacksOurShell: true } : outer;

  const runs = readScriptRuns(program, args);
  const scripts = runs.flatMap((run) => packageScripts(run, caller));
  if (scripts.length > 0 || (runs.length > 0 && program === 'npm')) return scripts;
  if (program === 'make') return caller.isObserved ? [] : recipes(args, caller);
  const shell = readShellCall(program, args);
  if (shell) {
    const inline = shell.script === undefined ? undefined : [{ ...caller, ...PLAIN_SHELL, text: shell.script }];
    return (inline ?? shellFile(shell.operands[0], caller, false)).map((script) => withOptions(script, shell.flags));
  }

  const wrapped = program === 'node' ? undefined : unwrap(program, args);
  if (!wrapped) return typed.includes('/') ? shellFile(typed, caller, true) : [];
  const folder = posix.join(caller.folder, ...(wrapped.folders ?? []));
  const inner = { ...caller, folder, lacksOurShell: caller.lacksOurShell || wrapped.clearsEnvironment };
  if (wrapped.script === undefined) return calledScripts(wrapped.words ?? [], inner);
  return [{ ...inner, ...(program !== 'eval' && PLAIN_SHELL), text: wrapped.script }];
}

/** Applies flags such as `-euo pipefail`. */
export function withOptions(script: Script, flags: readonly string[]): Script {
  const changed = { ...script };
  for (const [index, flag] of flags.entries()) {
    const option = /^[-+]\w*o$/.test(flag) ? flags[index + 1] : undefined;
    if (/^[-+]\w*e/.test(flag) || option === 'errexit') changed.errexit = flag.startsWith('-');
    if (option === 'pipefail') changed.pipefail = flag.startsWith('-');
  }
  return changed;
}

/** Scripts of a workspace's other packages are left to `workspaceCalls`. */
export function readScriptRuns(runner: string, words: readonly string[]): ScriptRun[] {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const valued = PACKAGE_MANAGERS.get(runner);
  const { options, operands } = readOptions(words.slice(0, end), {
    valued: valued ?? '--run',
    stopsAtOperand: runner === 'node',
  });
  const named = (names: readonly string[], more: Partial<ScriptRun> = {}) =>
    names.map((name) => ({ runner, name, args: words.slice(end + 1), folders: [], ...more }));
  if (runner === 'node') return named(optionValues(options, '--run'));
  if (['run-s', 'run-p', 'npm-run-all'].includes(runner)) return named(operands);
  if (valued === undefined || hasOption(options, ...WORKSPACE_OPTIONS)) return [];

  const [verb = '', second] = operands;
  let name: string | undefined = verb;
  if (verb === 'run' || verb === 'run-script') name = second;
  else if (runner === 'npm') name = verb === 'test' || verb === 't' ? 'test' : undefined;
  else if (runner === 'bun') name = verb === 'test' ? undefined : verb;
  if (!name) return [];
  return named([name], {
    // npm keeps the options before `--` for itself. The others pass on all that follows the name.
    ...(runner !== 'npm' && { args: words.slice(words.lastIndexOf(name) + 1).filter((word) => word !== '--') }),
    folders: optionValues(options, '-C', '--prefix', '--dir', '--cwd'),
    choosesShell: hasOption(options, '--script-shell', '--shell-emulator', '--config.shell-emulator'),
  });
}

const read = ({ root, folder }: Script, name: string): string => textOrEmpty(resolve(root, folder, name));

function packageScripts(run: ScriptRun, outer: Script): Script[] {
  const caller = { ...outer, folder: posix.join(outer.folder, ...run.folders) };
  const scripts: Record<string, string> = tryOrUndefined(() => JSON.parse(read(caller, 'package.json')).scripts) ?? {};
  // npm-run-all takes a pattern such as test:*.
  const prefix = /^(.*?)\*+$/.exec(run.name)?.[1];
  const names = Object.keys(scripts).filter((name) => (prefix ? name.startsWith(prefix) : name === run.name));
  const shell = { ...caller, ...PLAIN_SHELL, path: posix.join(caller.folder, 'package.json') };
  return names.flatMap((name) => {
    const own = [scripts[name], ...run.args.map(shellQuote)].join(' ');
    const texts = [scripts[`pre${name}`], own, scripts[`post${name}`]].filter((text) => typeof text === 'string');
    return texts.map((text) => ({ ...shell, text, pipefail: usesOurShell(run, caller) }));
  });
}

/** A package manager gets a shell with pipefail through its `script-shell` setting, which some ignore. */
function usesOurShell({ runner, choosesShell }: ScriptRun, caller: Script): boolean {
  if (IS_WINDOWS || caller.lacksOurShell || choosesShell || runner === 'node' || runner === 'bun') return false;
  const settings = (name: string) => read(caller, name) + read({ ...caller, folder: '.' }, name);
  const hasYarnSettings = [caller.folder, '.'].some((folder) =>
    existsSync(resolve(caller.root, folder, '.yarnrc.yml')),
  );
  if (runner === 'yarn') return !hasYarnSettings && !/"yarn@(?!1\.)/.test(settings('package.json'));
  const ownShell = /^\s*["']?(?:shell-?emulator["']?\s*[:=]\s*["']?true|scriptShell)/im;
  return runner !== 'pnpm' || !ownShell.test(`${settings('pnpm-workspace.yaml')}\n${settings('.npmrc')}`);
}

/** make gives each line a shell of its own, and ignores the failure of one that starts with a dash. */
function recipes(args: readonly string[], caller: Script): Script[] {
  const { options, operands } = readOptions(args, { valued: '-C --directory -f --file', attached: 'j' });
  if (hasOption(options, '-f', '--file')) return [];
  const folder = posix.join(caller.folder, ...optionValues(options, '-C', '--directory'));
  const pipefail = !IS_WINDOWS && !caller.lacksOurShell && !operands.some((word) => word.startsWith('SHELL='));
  const goals = operands.filter((word) => !/=|^\d+$/.test(word));
  const ignored = findRecipe(caller.root, folder, '.IGNORE')?.prerequisites;
  const ignoresAll = hasOption(options, '-i', '--ignore-errors') || ignored?.length === 0;
  const seen = new Set(goals);
  const commandsOf = (recipe: Recipe): string[] => [
    ...recipe.prerequisites.flatMap(ofPrerequisite),
    ...recipe.lines.map((line) => {
      const [, marks = '', command = ''] = /^([@+\s-]*)(.*)$/s.exec(line.replaceAll('$$', '$')) ?? [];
      return ignoresAll || recipe.ignoresErrors || marks.includes('-') ? `${command} || true` : command;
    }),
  ];
  // A prerequisite's recipe is read only if make ignores its errors. Any other counts as work.
  const ofPrerequisite = (name: string): string[] => {
    if (seen.has(name)) return [];
    seen.add(name);
    const recipe = findRecipe(caller.root, folder, name);
    if (!recipe) return [ignoresAll ? 'prerequisites || true' : 'prerequisites'];
    if (ignoresAll || recipe.ignoresErrors) return commandsOf(recipe);
    const earlier = recipe.prerequisites.flatMap(ofPrerequisite);
    return recipe.lines.length === 0 && earlier.length > 0 ? earlier : [...earlier, 'prerequisites'];
  };
  return goals.flatMap((goal) => {
    const found = findRecipe(caller.root, folder, goal);
    if (!found) return [];
    const makefile = read({ ...caller, folder: '.' }, found.path);
    const keepsOwnShell = /^(?:override +SHELL\b|SHELL\s*:*=(?!.*\b(?:ba)?sh\b))(?!.*pipefail)/m.test(makefile);
    const shell = { ...caller, ...PLAIN_SHELL, path: found.path, folder, pipefail: pipefail && !keepsOwnShell };
    const errexit = /^(?:\.SHELLFLAGS|SHELL)\b.*\s-\w*e/m.test(makefile);
    return commandsOf(found).map((text) => ({ ...shell, text, errexit }));
  });
}

function shellFile(name: string | undefined, caller: Script, byShebang: boolean): Script[] {
  if (name === undefined || posix.isAbsolute(name)) return [];
  const text = read(caller, name);
  const shebang = /^#!.*\b(?:ba|da|z)?sh\b(.*)/.exec(text);
  if (text === '' || (byShebang && !shebang)) return [];
  const script = { ...caller, ...PLAIN_SHELL, text, path: posix.join(caller.folder, name), isFile: true };
  return [byShebang ? withOptions(script, shebang?.[1]?.trim().split(/\s+/) ?? []) : script];
}
