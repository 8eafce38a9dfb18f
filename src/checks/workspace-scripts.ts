// Finds the package scripts that a command such as `pnpm -r test` or `turbo run test` runs across a workspace.
import { posix, resolve } from 'node:path';
import { compileGlob, compileGlobs } from '../config/glob.ts';
import { tryGit } from '../git/run.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { textOrEmpty } from '../lib/files.ts';
import { library } from '../lib/library.ts';
import { hasOption, optionValues, PACKAGE_MANAGERS, programName, readOptions } from '../lib/shell.ts';
import { shellQuote } from '../lib/text.ts';
import { type Script, WORKSPACE_OPTIONS } from './scripts.ts';

interface Member {
  folder: string;
  name: string;
  scripts: Record<string, string>;
}

const TASK_RUNNERS = ['turbo', 'nx', 'lerna'];
const SELECTING = ['-F', '--filter', '-w', '--workspace', '--scope', '-p', '--projects', '--include'];

/** One call for each script of each package. `command` has no wrappers, and stands in `caller`. */
export function workspaceCalls(command: readonly string[], caller: Script): Script[] {
  const start = command.findIndex((word) => TASK_RUNNERS.includes(programName(word)));
  const [typed = '', ...args] = command.slice(Math.max(0, start));
  const program = programName(typed);
  const isTaskRunner = start >= 0;
  if (!isTaskRunner && !PACKAGE_MANAGERS.has(program)) return [];
  // Only npm's -w takes a value.
  const valued = SELECTING.filter((name) => name !== '-w' || program === 'npm');
  const { options, operands } = readOptions(args, { valued: valued.join(' ') });
  const [verb, named = ''] = operands;
  const isAcross = isTaskRunner || verb?.startsWith('workspace') || hasOption(options, ...WORKSPACE_OPTIONS);
  const isAtRoot = program === 'pnpm' && hasOption(options, '-w');
  if (!isAcross || isAtRoot) return [];

  const selectors = verb === 'workspace' ? [named] : optionValues(options, ...valued);
  const words = args.flatMap((word) => word.replace(/^--\w+=/, '').split(','));
  // A task runner starts the scripts with variables of its own choice.
  const manager = isTaskRunner ? 'npm' : program;
  const lacksOurShell = caller.lacksOurShell || isTaskRunner;
  return select(membersOf(caller), selectors).flatMap(({ folder, scripts }) => {
    const names = Object.keys(scripts).filter((name) => words.includes(name));
    return names.map((name) => ({ ...caller, folder, lacksOurShell, text: `${manager} run ${shellQuote(name)}` }));
  });
}

/** A selector that is neither a name nor a folder, such as `...[main]`, may stand for any package. */
function select(members: readonly Member[], selectors: readonly string[]): readonly Member[] {
  const matching = (selector: string) => {
    const matches = compileGlob(selector.replace(/^\.\/|\/$/g, ''));
    return members.filter(({ name, folder }) => matches(name) || matches(folder));
  };
  const excluded = selectors.filter((each) => each.startsWith('!')).flatMap((each) => matching(each.slice(1)));
  const chosen = selectors.filter((each) => !each.startsWith('!')).map(matching);
  const isKnown = chosen.length > 0 && chosen.every((found) => found.length > 0);
  return (isKnown ? chosen.flat() : members).filter((member) => !excluded.includes(member));
}

function membersOf(caller: Script): Member[] {
  const top = resolve(caller.root, caller.folder);
  const readManifest = (path: string) => tryOrUndefined(() => JSON.parse(textOrEmpty(resolve(top, path)))) ?? {};
  const { workspaces } = readManifest('package.json');
  const ofPnpm = () =>
    library('js-yaml').load(textOrEmpty(resolve(top, 'pnpm-workspace.yaml'))) as { packages: unknown };
  const globs = workspaces?.packages ?? workspaces ?? tryOrUndefined(() => ofPnpm().packages);
  if (!Array.isArray(globs)) return [];
  const isMember = compileGlobs(
    globs.map((glob) => `${glob}/package.json`.replace(/^(!?)\.\//, '$1').replace('//', '/')),
  );
  const tracked = tryGit({ root: top }, ['ls-files', '-z'])?.split('\0') ?? [];
  return tracked.filter(isMember).map((path) => {
    const { name = '', scripts = {} } = readManifest(path);
    return { folder: posix.join(caller.folder, posix.dirname(path)), name, scripts };
  });
}
