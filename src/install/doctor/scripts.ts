import { posix } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { findRecipe } from '../detect/makefile.ts';
import { textOf } from '../detect/text-of.ts';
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
}

const SHELLS = ['sh', 'bash', 'dash', 'zsh'];
const RUN_VERBS = ['run', 'run-script'];
const PLAIN_SHELL = { errexit: false, pipefail: false };

/** The script that a command hands over to, where that can be known without running it. */
export function calledScript([program = '', ...args]: readonly string[], caller: Script): Script | undefined {
  if (['npm', 'pnpm', 'yarn', 'bun'].includes(program)) return packageScript(program, args, caller);
  if (program === 'make') return recipe(args, caller);
  if (!SHELLS.includes(program)) return program.includes('/') ? shellFile(program, caller, true) : undefined;

  const start = args.findIndex((arg, index) => !/^[-+]/.test(arg) && !/^[-+]\w*o$/.test(args[index - 1] ?? ''));
  const [flags, operand] = [args.slice(0, start), args[start]];
  if (operand === undefined) return undefined;
  const isInline = flags.some((flag) => /^-\w*c/.test(flag));
  const script = isInline ? { ...caller, ...PLAIN_SHELL, text: operand } : shellFile(operand, caller, false);
  return script && withOptions(script, flags);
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

/** The name of the package script that a command such as `npm run unit` asks for. */
export function scriptName([program = '', ...args]: readonly string[]): string | undefined {
  // With any other flag, the script may be that of a workspace.
  const [verb = '', ...rest] = args.filter((arg) => !/^(-s|--silent)$/.test(arg));
  const ownArgs = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
  if (!['npm', 'pnpm', 'yarn', 'bun'].includes(program) || [verb, ...ownArgs].some((arg) => arg.startsWith('-')))
    return undefined;
  if (RUN_VERBS.includes(verb)) return rest[0];
  if (program === 'npm') return verb === 'test' || verb === 't' ? 'test' : undefined;
  return program === 'bun' ? undefined : verb;
}

function packageScript(program: string, args: readonly string[], caller: Script): Script | undefined {
  const { repo, folder } = caller;
  const name = scriptName([program, ...args]);
  const manifest = name === undefined ? undefined : readManifest(repo, folder);
  const text = name && manifest?.scripts[name];
  if (!manifest || text === undefined) return undefined;
  const hasOwnShell = program === 'bun' || (program === 'yarn' && findManager(repo, folder, manifest) === 'yarn-berry');
  const steps = [manifest.scripts[`pre${name}`], text, manifest.scripts[`post${name}`]].filter(Boolean);
  const whole = steps.length > 1 ? steps.map((step) => `( ${step}\n)`).join(' && ') : text;
  return { ...caller, text: whole, path: manifestPath(folder), errexit: false, pipefail: !hasOwnShell };
}

/** make gives each line a shell of its own, and ignores the failure of one that starts with a dash. */
function recipe(args: readonly string[], caller: Script): Script | undefined {
  const [goal, ...others] = args.filter((arg) => !/^-(s|j\d*)$|=/.test(arg));
  const found = goal && others.length === 0 ? findRecipe(caller.repo, caller.folder, goal) : undefined;
  if (!found) return undefined;
  const lines = found.lines.map((line) => {
    const [, marks = '', command = ''] = /^([@+\s-]*)(.*)$/s.exec(line.replaceAll('$$', '$')) ?? [];
    return `( set +e; ${command}${marks.includes('-') ? ' || true' : ''}\n)`;
  });
  // What the goal depends on is not followed, so it counts as work.
  const text = [...(found.hasPrerequisites ? ['prerequisites'] : []), ...lines].join('\nset -e\n');
  return { ...caller, text, path: found.path, errexit: true, pipefail: true };
}

function shellFile(name: string, caller: Script, byShebang: boolean): Script | undefined {
  const path = posix.join(caller.folder, name);
  const text = posix.isAbsolute(name) ? '' : textOf(caller.repo, path);
  const shebang = /^#!.*\b(?:ba|da|z)?sh\b(.*)/.exec(text);
  if (text === '' || (byShebang && !shebang)) return undefined;
  const script = { ...caller, ...PLAIN_SHELL, text, path };
  return byShebang ? withOptions(script, shebang?.[1]?.trim().split(/\s+/) ?? []) : script;
}
