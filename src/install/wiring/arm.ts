import { chmodSync, existsSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import husky from 'husky';
import { isPattern } from '../../config/glob.ts';
import { gitConfig, type Repo } from '../../git/repo.ts';
import { git } from '../../git/run.ts';
import { GatesError } from '../../report/error.ts';
import { writeAtomic } from '../../shell/files.ts';
import { packagePath, readTemplate } from '../../shell/package.ts';
import { copyPackage } from '../package/files.ts';
import { widenSparseCheckout } from './checkout.ts';
import { earlierHooks, rememberEarlierHooks } from './earlier-hooks.ts';
import type { Launcher } from './hook-files.ts';
import { GATE_HOOKS, LAUNCHER_PATH, SHIMS_FOLDER, shimPath, TRACKED_SHIMS, wiringPath } from './paths.ts';

export const TARGET_KEY = 'gates.target';

/** It runs a copy of the launcher, so that it also works on a branch from before the install. */
export const ALIAS = '!sh "$(git rev-parse --git-common-dir)/gates/wiring-1/launcher"';

/** Turns the committed hooks on in one clone. Nothing here belongs in a commit, but for the tracked shims. */
export function arm(repo: Repo, launcher: Launcher, targets: readonly string[]): void {
  widenSparseCheckout(repo);
  keepPrivateInstall(repo, launcher);
  writeAtomic(wiringPath(repo, 'launcher'), readFileSync(join(repo.root, LAUNCHER_PATH)));
  writeAtomic(wiringPath(repo, 'node'), `${process.execPath}\n${lastingPath()}\n`);
  rememberEarlierHooks(repo);
  writeAtomic(wiringPath(repo, 'earlier.sh'), readTemplate('husky/earlier.sh'));
  runHusky(repo);
  writeShims(repo);
  git(repo, ['config', 'alias.gates', ALIAS]);
  const target = targets.find((name) => !isPattern(name) && !name.startsWith('!'));
  // Only the first time: a branch that edits `targets` must not become the target through `npm install`.
  if (target && !gitConfig(repo, TARGET_KEY)) git(repo, ['config', TARGET_KEY, target]);
}

/** Where the launcher finds the package, in its order. */
export function packageHomes(repo: Repo, { home }: Launcher): string[] {
  const homes = [join(repo.root, home), join(dirname(repo.commonDir), home), wiringPath(repo, 'package')];
  return homes.filter((folder) => existsSync(join(folder, 'bin/dispatch.sh')) && existsSync(join(folder, 'dist')));
}

/** For a repository with no package.json, and for yarn's Plug'n'Play, which has no node_modules. */
function keepPrivateInstall(repo: Repo, launcher: Launcher): void {
  const folder = wiringPath(repo, 'package');
  const [found = folder] = packageHomes(repo, launcher);
  if (found !== folder) return;
  if (!existsSync(folder) || realpathSync(folder) !== realpathSync(packagePath())) copyPackage(packagePath(), folder);
}

/** Without the folders that a package manager adds for the length of a script. */
function lastingPath(): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !/node_modules|\n/.test(folder));
  // Git for Windows' sh wants another spelling of PATH; there the noted Node is enough.
  return process.platform === 'win32' ? '' : [...new Set([dirname(process.execPath), ...folders])].join(':');
}

export function runHusky(repo: Repo): void {
  const folder = process.cwd();
  process.chdir(repo.root);
  const problem = husky();
  process.chdir(folder);
  if (problem) throw new GatesError(`husky could not set up the hooks: ${problem}`);
}

function writeShims(repo: Repo): void {
  const inRepo = (name: string) => join(repo.root, shimPath(name));
  const relay = readTemplate('husky/relay');
  const earlier = earlierHooks(repo).map((file) => basename(file));
  const names = new Set([...readdirSync(join(repo.root, SHIMS_FOLDER)), ...earlier]);
  names.delete('.gitignore');

  // earlier.sh restores from these spares whatever a checkout or `git clean` takes away.
  rmSync(wiringPath(repo, 'shims'), { recursive: true, force: true });
  for (const name of names) {
    const isHook = name !== 'h' && name !== 'husky.sh';
    writeAtomic(wiringPath(repo, 'shims', name), isHook ? relay : readFileSync(inRepo(name)), isHook ? 0o755 : 0o644);
    if (GATE_HOOKS.includes(name)) chmodSync(inRepo(name), 0o755);
    else if (isHook) writeAtomic(inRepo(name), relay, 0o755);
  }
  writeAtomic(inRepo('.gitignore'), `*\n${TRACKED_SHIMS.map((name) => `!${name}\n`).join('')}`);
}
