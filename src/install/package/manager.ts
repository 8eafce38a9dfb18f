// The differences between npm, pnpm, yarn and bun, and running the one that the project uses.
import { existsSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { LOCK_FILES } from '../../config/paths.ts';
import { type Repo, statePath } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { writeAtomic } from '../../lib/files.ts';
import { findProgram, runProgram } from '../../lib/program.ts';
import { shellQuote } from '../../lib/text.ts';
import { printError } from '../../output/terminal.ts';
import type { Manager, Project } from './project.ts';

interface ManagerTraits {
  program: string;
  /** Flags that make `install` include dev dependencies and update the lock file, even with CI or NODE_ENV set. */
  flags: string[];
  /** An install that leaves the lock file as it is. */
  frozenInstall: string;
}

const USUAL = { frozenInstall: 'install --frozen-lockfile' } as const;

export const MANAGERS: Record<Manager, ManagerTraits> = {
  npm: { ...USUAL, program: 'npm', flags: ['--include=dev', '--no-audit', '--no-fund'], frozenInstall: 'ci' },
  pnpm: { ...USUAL, program: 'pnpm', flags: ['--no-frozen-lockfile', '--prod=false'] },
  yarn: { ...USUAL, program: 'yarn', flags: ['--production=false', '--non-interactive'] },
  'yarn-berry': {
    program: 'yarn',
    flags: ['--no-immutable'],
    frozenInstall: 'install --immutable',
  },
  bun: { ...USUAL, program: 'bun', flags: [] },
};

const LINES_OF_FAILURE = 15;

/** A command for the project's package manager, as typed at the root. */
export function managerCommand({ folder, manager }: Project, words: string): string {
  return `${folder === '.' ? '' : `cd ${shellQuote(folder)} && `}${MANAGERS[manager].program} ${words}`;
}

export function requireManager({ manager }: Project): void {
  const { program } = MANAGERS[manager];
  if (findProgram(program)) return;
  throw new GatesError(
    `This project uses ${program}, which is not on PATH`,
    `Install it, then run this again: npm install --global ${program}`,
  );
}

export function lockFiles({ folder }: Project): string[] {
  const names = [...LOCK_FILES].flatMap(([lock, manifest]) => (manifest === 'package.json' ? lock : []));
  // A pnpm workspace needs no package.json at its root, and keeps its lock file there.
  return [...new Set([...names.map((name) => posix.join(folder, name)), 'pnpm-lock.yaml'])];
}

/** While this file exists, the lock file and the installed packages may lag behind package.json. */
const unsyncedMarker = (repo: Repo) => statePath(repo, 'unsynced');

export const noteUnsynced = (repo: Repo): void => writeAtomic(unsyncedMarker(repo), '');

export const isUnsynced = (repo: Repo): boolean => existsSync(unsyncedMarker(repo));

export const noteSynced = (repo: Repo): void => rmSync(unsyncedMarker(repo), { force: true });

/** Brings the lock file and the installed packages in line with package.json. */
export function syncDependencies(repo: Repo, project: Project): void {
  const { program, flags } = MANAGERS[project.manager];
  printError(`Running ${program} install …`);
  // Ctrl-C must stop only the package manager, so that the caller can still restore the files.
  const ignoreSignal = () => {};
  process.on('SIGINT', ignoreSignal);
  const { status, output } = runProgram(program, ['install', ...flags], {
    cwd: join(repo.root, project.folder),
    env: managerEnvironment(),
  });
  process.off('SIGINT', ignoreSignal);
  if (status === 0) return;
  if (status === undefined) throw new GatesError(`${program} install was stopped\n${output}`.trim());
  throw new GatesError(
    `${program} install failed:\n${output.split('\n').slice(-LINES_OF_FAILURE).join('\n')}`,
    `Fix what it reports, then run this again. To try it alone: ${managerCommand(project, 'install')}`,
  );
}

/**
 * `npx --ignore-scripts=false` is meant for our build alone, not for the project's dependencies.
 * npx exports that setting, as an empty variable, only when it overrides the user's `true`.
 */
function managerEnvironment(): NodeJS.ProcessEnv {
  const wasOverridden = process.env.npm_command === 'exec' && process.env.npm_config_ignore_scripts === '';
  return wasOverridden ? { ...process.env, npm_config_ignore_scripts: 'true' } : process.env;
}
