// Follows a check's command to the package scripts, make recipes and shell files that it runs. Nothing is run.

import { posix } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { tryGit } from '../../git/run.ts';
import { IS_WINDOWS } from '../../lib/platform.ts';
import {
  hasOption,
  optionValues,
  PACKAGE_MANAGERS,
  programName,
  readOptions,
  readShellCall,
  splitAssignments,
  unwrap,
} from '../../lib/shell.ts';
import { shellQuote } from '../../lib/text.ts';
import { findRecipe, searchableText } from '../detect.ts';
import { findManager, manifestPath, readManifest } from '../package/project.ts';

/** Shell text, and the shell that will run it. */
export interface Script {
  repo: Repo;
  text: string;
  /** The file that holds it. */
  path: string;
  /** Where it runs, from the root. */
  folder: string;
  errexit: boolean;
  pipefail: boolean;
  /** Why pipefail cannot reach this script, if the cause is something other than its shell's options. */
  noPipefailCause?: string | undefined;
  /**
   * The command or assignment that removed the variables which give package managers and make a shell with pipefail.
   */
  environmentLostBy?: string;
  /** True if we cannot be sure that the command runs this script. */
  isUncertain?: boolean;
}

/** A request to run a package script, such as `pnpm -C web run unit -- --bail`. */
export interface ScriptRun {
  runner: string;
  name: string;
  /** What is added to the script's text. */
  args: string[];
  folders: string[];
  /** Whether it runs the script of other packages of a workspace. */
  inWorkspaces?: boolean;
  choosesShell?: boolean;
}

const PLAIN_SHELL = { errexit: false, pipefail: false, noPipefailCause: undefined };
const WORKSPACE_OPTIONS = ['-r', '--recursive', '-F', '--filter', '--workspace', '--workspaces'];
/** These run a command on another system, which has none of our environment. */
const REMOTE_RUNNERS = ['docker', 'docker-compose', 'podman', 'ssh', 'kubectl'];
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|make|sh|bash)( |$)/;

/** The scripts that a command runs, looking through any wrappers. */
export function calledScripts(words: readonly string[], outer: Script): Script[] {
  const { assignments, command } = splitAssignments(words);
  const [typed, ...args] = command;
  if (typed === undefined) return [];
  const program = programName(typed);
  const override = assignments.find((word) => /^(p?npm_config_script_shell|MAKEFLAGS)=/i.test(word));
  const caller = override ? { ...outer, environmentLostBy: override } : outer;

  const runs = readScriptRuns(program, args);
  const scripts = runs.flatMap((run) => packageScripts(run, caller));
  if (scripts.length > 0 || (runs.length > 0 && program === 'npm')) return scripts;
  if (program === 'make') return recipes(args, caller);
  const shell = readShellCall(program, args);
  if (shell) {
    const inline = shell.script === undefined ? undefined : [{ ...caller, ...PLAIN_SHELL, text: shell.script }];
    return (inline ?? shellFile(shell.operands[0], caller, false)).map((script) => withOptions(script, shell.flags));
  }

  const wrapped = program === 'node' ? undefined : unwrap(program, args);
  if (!wrapped)
    return [
      ...(typed.includes('/') ? shellFile(typed, caller, true) : []),
      ...scriptsOfUnknownWrapper(command, caller),
    ];
  const inner: Script = {
    ...caller,
    folder: posix.join(caller.folder, ...(wrapped.folders ?? [])),
    ...(wrapped.clearsEnvironment && { environmentLostBy: program }),
  };
  if (wrapped.script === undefined) return calledScripts(wrapped.words ?? [], inner);
  return [{ ...inner, ...(program !== 'eval' && PLAIN_SHELL), text: wrapped.script }];
}

/** A program that we do not know may be a wrapper too, if its arguments look like a command that runs a script. */
function scriptsOfUnknownWrapper([typed = '', ...args]: readonly string[], outer: Script): Script[] {
  const program = programName(typed);
  const caller = {
    ...outer,
    isUncertain: true,
    ...(REMOTE_RUNNERS.includes(program) && { environmentLostBy: program }),
  };
  const start = args.findIndex((arg) => SCRIPT_RUNNER.test(arg) && !arg.includes(' '));
  if (start >= 0) return calledScripts(args.slice(start), caller);
  // As in `concurrently "npm test" "npm:lint"`.
  return args
    .map((arg) => arg.replace(/^(npm|pnpm|yarn|bun):/, '$1 run '))
    .filter((arg) => SCRIPT_RUNNER.test(arg))
    .map((text) => ({ ...caller, ...PLAIN_SHELL, text }));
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
  if (runner === 'turbo' || runner === 'lerna') return named(operands, { inWorkspaces: true });
  if (valued === undefined) return [];

  const [verb = '', second] = operands;
  const isYarnWorkspace = runner === 'yarn' && /^workspaces?$/.test(verb);
  let name: string | undefined = verb;
  if (isYarnWorkspace) name = operands.at(-1);
  else if (verb === 'run' || verb === 'run-script') name = second;
  else if (runner === 'npm') name = verb === 'test' || verb === 't' ? 'test' : undefined;
  else if (runner === 'bun') name = verb === 'test' ? undefined : verb;
  if (!name) return [];
  return named([name], {
    // npm keeps the options before `--` for itself. The others pass on all that follows the name.
    ...(runner !== 'npm' && { args: words.slice(words.lastIndexOf(name) + 1).filter((word) => word !== '--') }),
    folders: optionValues(options, '-C', '--prefix', '--dir', '--cwd'),
    inWorkspaces: isYarnWorkspace || hasOption(options, ...WORKSPACE_OPTIONS, ...(runner === 'npm' ? ['-w'] : [])),
    choosesShell: hasOption(options, '--script-shell', '--shell-emulator', '--config.shell-emulator'),
  });
}

function packageScripts(run: ScriptRun, caller: Script): Script[] {
  const { repo } = caller;
  const start = posix.join(caller.folder, ...run.folders);
  const folders = run.inWorkspaces ? packagesBelow(repo, start) : [start];
  return folders.flatMap((folder) => {
    const scripts = readManifest(repo, folder)?.scripts ?? {};
    // npm-run-all takes a pattern such as test:*.
    const prefix = /^(.*?)\*+$/.exec(run.name)?.[1];
    const names = Object.keys(scripts).filter((name) => (prefix ? name.startsWith(prefix) : name === run.name));
    return names.map((name) => {
      const text = [scripts[name], ...run.args.map(shellQuote)].join(' ');
      const steps = [scripts[`pre${name}`], text, scripts[`post${name}`]].filter(Boolean);
      const noPipefailCause = whyNoPipefail(run, { ...caller, folder });
      return {
        ...caller,
        text: steps.length > 1 ? steps.map((step) => `( ${step}\n)`).join(' && ') : text,
        path: manifestPath(folder),
        folder,
        errexit: false,
        pipefail: !noPipefailCause,
        noPipefailCause,
        isUncertain: Boolean(caller.isUncertain || run.inWorkspaces),
      };
    });
  });
}

/** The committed packages below a folder. A workspace, or a filter on it, may hold only some of them. */
function packagesBelow(repo: Repo, folder: string): string[] {
  const pattern = `:(glob)${posix.join(folder, '*/**/package.json')}`;
  const listed = tryGit(repo, ['--no-literal-pathspecs', 'ls-files', '-z', '--', pattern]) ?? '';
  return listed
    .split('\0')
    .filter((path) => path && !/(^|\/)(node_modules|(__)?fixtures(__)?)\//.test(path))
    .map((path) => posix.dirname(path));
}

/** We give a package manager a shell with pipefail through its `script-shell` setting, which these cases ignore. */
function whyNoPipefail({ runner, choosesShell }: ScriptRun, { repo, folder, environmentLostBy }: Script) {
  if (IS_WINDOWS) return 'on Windows, package scripts keep their own shell, which is usually cmd.exe';
  if (environmentLostBy) return `${environmentLostBy} drops the setting for it`;
  if (choosesShell) return 'the command chooses its own shell';
  if (runner === 'node') return 'node --run always uses sh';
  const manifest = readManifest(repo, folder);
  // A task runner such as turbo hands each script to the repository's package manager.
  const detected = manifest && findManager(repo, folder, manifest);
  const manager = PACKAGE_MANAGERS.has(runner) && runner !== 'yarn' ? runner : detected;
  if (manager === 'bun' || manager === 'yarn-berry') return `${manager === 'bun' ? 'bun' : 'Yarn'} has its own shell`;
  if (manager !== 'pnpm') return undefined;
  for (let parent = folder; ; parent = posix.dirname(parent)) {
    const workspace = /^["']?(shellEmulator(?=["']?:\s*["']?true)|scriptShell)/m.exec(
      searchableText(repo, posix.join(parent, 'pnpm-workspace.yaml')),
    );
    if (workspace) return `pnpm-workspace.yaml sets ${workspace[1]}`;
    const npmrc = searchableText(repo, posix.join(parent, '.npmrc'));
    if (/^\s*shell-emulator\s*=\s*["']?true/m.test(npmrc)) return '.npmrc sets shell-emulator';
    if (parent === posix.dirname(parent)) return undefined;
  }
}

/** make gives each line a shell of its own, and ignores the failure of one that starts with a dash. */
function recipes(args: readonly string[], caller: Script): Script[] {
  const { options, operands } = readOptions(args, { valued: '-C --directory -f --file', attached: 'j' });
  if (hasOption(options, '-f', '--file')) return [];
  const folder = posix.join(caller.folder, ...optionValues(options, '-C', '--directory'));
  const lostBy = operands.find((word) => word.startsWith('SHELL=')) ?? caller.environmentLostBy;
  const goals = operands.filter((word) => !/=|^\d+$/.test(word));
  return goals.flatMap((goal) => {
    const found = findRecipe(caller.repo, folder, goal);
    if (!found) return [];
    const lines = found.lines.map((line) => {
      const [, marks = '', command = ''] = /^([@+\s-]*)(.*)$/s.exec(line.replaceAll('$$', '$')) ?? [];
      return `( set +e; ${command}${marks.includes('-') ? ' || true' : ''}\n)`;
    });
    // What the goal depends on is not followed, so it counts as work.
    const text = [...(found.hasPrerequisites ? ['prerequisites'] : []), ...lines].join(' && ');
    const overrides = /^override\s+SHELL\b(?!.*pipefail)/m.test(searchableText(caller.repo, found.path));
    const cause = overrides ? 'the makefile overrides SHELL' : lostBy && `${lostBy} drops the setting for it`;
    const noPipefailCause = IS_WINDOWS ? 'on Windows, make keeps its own shell' : cause;
    return { ...caller, text, path: found.path, folder, errexit: false, pipefail: !noPipefailCause, noPipefailCause };
  });
}

function shellFile(name: string | undefined, caller: Script, byShebang: boolean): Script[] {
  if (name === undefined || posix.isAbsolute(name)) return [];
  const path = posix.join(caller.folder, name);
  const text = searchableText(caller.repo, path);
  const shebang = /^#!.*\b(?:ba|da|z)?sh\b(.*)/.exec(text);
  if (text === '' || (byShebang && !shebang)) return [];
  const script = { ...caller, ...PLAIN_SHELL, text, path };
  return [byShebang ? withOptions(script, shebang?.[1]?.trim().split(/\s+/) ?? []) : script];
}
