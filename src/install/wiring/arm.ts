// Turns the committed hooks on and off in one clone. Apart from the tracked shims, nothing here belongs in a commit.

import { existsSync, lchownSync, lstatSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { isPattern } from '../../config/glob.ts';
import { readWorkingConfig } from '../../config/read.ts';
import { currentBranch, gitConfig, openRepo, type Repo, statePath } from '../../git/repo.ts';
import { git, tryGit } from '../../git/run.ts';
import { GatesError, systemCode, unlessGatesError } from '../../lib/error.ts';
import { writeAtomic } from '../../lib/files.ts';
import { IS_WINDOWS, withSlashes } from '../../lib/platform.ts';
import { removeIfEmpty } from '../edit.ts';
import { excludePlansInClone, removeCloneExcludes } from '../exclusions.ts';
import { isPackage } from '../package/files.ts';
import { findHiddenFile, widenSparseCheckout } from './checkout.ts';
import { installIdleManagers, leaveIdleManagers } from './hook-managers.ts';
import { installPrivately, readArmedLauncher, readLauncher } from './launcher.ts';
import {
  adoptedHooks,
  adoptHooks,
  copyCompanions,
  hooksPath,
  isHuskyPath,
  restoreHooksPath,
  setLocalConfig,
  takeOverHooksPath,
} from './other-hooks.ts';
import { addConfigHook, removeConfigHook, removeReplacedWiring, writeOwnHooks } from './own-hooks.ts';
import { LAUNCHER_PATH, OWN_FOLDERS, ownHooksFolder, SHIMS_FOLDER, wiringPath } from './paths.ts';
import { pinHooksPath, unpinHooksPath } from './pin.ts';
import { huskyShims, writeScripts, writeShims } from './shims.ts';

export const TARGET_KEY = 'gates.target';

/**
 * The alias `git gates`. It falls back on the launcher's copy in .git, so it also works on a branch from before the
 * install.
 */
export const ALIAS =
  '!l=.husky/gates; [ -f $l ] || l=$(git rev-parse --git-common-dir)/gates/wiring-1/launcher; exec sh "$l"';

/** `gates arm`: turns the hooks on in the current clone, or returns why there is nothing to do. */
export function armClone(): string | undefined {
  if (process.env.HUSKY === '0') return 'HUSKY=0 is set';
  const repo = unlessGatesError(openRepo);
  if (!repo) return 'git finds no working tree here';
  // Called by a hook that found the wiring broken. Its PATH may be a GUI client's, and must not be recorded.
  if (process.env.GATES_REPAIR) {
    changeWiring(repo, () => wireHooks(repo));
    return undefined;
  }
  if (findHiddenFile(repo, OWN_FOLDERS)) widenSparseCheckout(repo);
  if (!readLauncher(repo) && !readArmedLauncher(repo)) return `${LAUNCHER_PATH} is not there yet`;
  // A broken config must not leave the hooks off: they are what reports it.
  const targets = unlessGatesError(() => readWorkingConfig(repo))?.targets ?? [];
  // A branch may not name itself as the target: in a clone of that branch alone, nothing would contradict it.
  const branch = currentBranch(repo);
  arm(
    repo,
    targets.filter((target) => target !== branch),
    installIdleManagers,
  );
  return undefined;
}

export function arm(repo: Repo, targets: readonly string[], handleIdleManagers = leaveIdleManagers): void {
  changeWiring(repo, () => {
    widenSparseCheckout(repo);
    installPrivately(repo);
    // Root is usually in a container, whose Node must not replace that of the clone's owner.
    if (!isRootInUsersClone(repo) || !existsSync(wiringPath(repo, 'node'))) {
      writeAtomic(wiringPath(repo, 'node'), `${withSlashes(process.execPath)}\n${permanentPath()}\n`);
    }
    handleIdleManagers(repo);
    wireHooks(repo);
    const config = unlessGatesError(() => readWorkingConfig(repo));
    if (config) excludePlansInClone(repo, config.scope.plans);
    const target = targets.find((name) => !isPattern(name) && !name.startsWith('!'));
    // Only the first time: a branch that edits `targets` must not become the target through `npm install`.
    if (target && !gitConfig(repo, TARGET_KEY)) git(repo, ['config', TARGET_KEY, target]);
  });
}

/** Git is pointed at the hooks last, so that an interruption leaves those of before in force. */
function wireHooks(repo: Repo): void {
  const huskyFiles = huskyShims();
  if (!isPackage(wiringPath(repo, 'package'))) installPrivately(repo);
  adoptHooks(repo, ownHooksFolder(repo));
  // A branch from before the install has neither the launcher nor the shims.
  if (existsSync(join(repo.root, LAUNCHER_PATH))) {
    writeAtomic(wiringPath(repo, 'launcher'), readFileSync(join(repo.root, LAUNCHER_PATH)));
    adoptHooks(repo, join(repo.root, SHIMS_FOLDER));
    writeShims(repo, huskyFiles);
  }
  writeOwnHooks(repo, huskyFiles);
  takeOverHooksPath(repo);
  pinHooksPath(repo);
  addConfigHook(repo);
  setLocalConfig(repo, 'alias.gates', ALIAS);
  removeReplacedWiring(repo);
}

const isRootInUsersClone = (repo: Repo) => process.getuid?.() === 0 && statSync(repo.commonDir).uid !== 0;

/** Runs a job that writes the wiring, and leaves the files to whoever uses the clone. */
function changeWiring(repo: Repo, job: () => void): void {
  // Git marks its folders setgid under core.sharedRepository, where the whole group must be able to write.
  if (statSync(join(repo.commonDir, 'refs')).mode & 0o2000) process.umask(0o002);
  try {
    job();
  } catch (error) {
    if (!['EACCES', 'EPERM', 'EROFS'].includes(systemCode(error) ?? '')) throw error;
    throw new GatesError(
      `The hooks cannot be installed: ${(error as Error).message}`,
      `As the clone's owner, and outside any sandbox, run: sh ${LAUNCHER_PATH} arm`,
    );
  }
  if (!isRootInUsersClone(repo)) return;
  const written = ['gates', 'hooks', 'info', 'config', 'config.worktree', 'worktrees'].map((name) =>
    join(repo.commonDir, name),
  );
  const owner = statSync(repo.commonDir);
  for (const path of [...written, join(repo.root, SHIMS_FOLDER)].filter(existsSync)) chownRecursively(owner, path);
}

/** Links are not followed: they may lead out of the clone. */
function chownRecursively(owner: { uid: number; gid: number }, path: string): void {
  lchownSync(path, owner.uid, owner.gid);
  if (lstatSync(path).isDirectory()) for (const name of readdirSync(path)) chownRecursively(owner, join(path, name));
}

/** PATH without the folders that a package manager adds while a script runs. */
function permanentPath(): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !/node_modules|\n/.test(folder));
  // Git for Windows' sh wants another spelling of PATH; there the recorded Node is enough.
  return IS_WINDOWS ? '' : [...new Set([dirname(process.execPath), ...folders])].join(':');
}

/** Gives a clone back the hooks that it had. Call it once the gates' own files are gone from .husky. */
export function disarm(repo: Repo): void {
  removeCloneExcludes(repo);
  removeConfigHook(repo);
  removeReplacedWiring(repo);
  adoptHooks(repo, ownHooksFolder(repo));
  unpinHooksPath(repo);
  restoreHooksPath(repo);
  git(repo, ['rm', '-r', '--quiet', '--cached', '--force', '--sparse', '--ignore-unmatch', '--', SHIMS_FOLDER]);
  if (isHuskyPath(repo, hooksPath(repo))) writeScripts(join(repo.root, SHIMS_FOLDER), huskyShims());
  else rmSync(join(repo.root, SHIMS_FOLDER), { recursive: true, force: true });
  removeIfEmpty(repo, '.husky');

  const folder = git(repo, ['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
  const adopted = adoptedHooks(repo);
  if (isHuskyPath(repo, folder)) for (const hook of adopted) rmSync(join(folder, basename(hook)), { force: true });
  for (const hook of adopted) {
    // Git runs one hook of each name. Another tool's is left beside it, so that it is not lost.
    const file = join(folder, basename(hook));
    writeAtomic(existsSync(file) ? `${file}.${basename(dirname(hook))}` : file, readFileSync(hook), 0o755);
    copyCompanions(hook, folder, { replaces: false });
  }
}

/** Removes the alias and the local state, and with them the way to run an uninstall again. */
export function removeLocalState(repo: Repo): void {
  tryGit(repo, ['config', '--remove-section', 'gates']);
  if (gitConfig(repo, 'alias.gates') === ALIAS) git(repo, ['config', '--unset', 'alias.gates']);
  rmSync(statePath(repo), { recursive: true, force: true });
}
