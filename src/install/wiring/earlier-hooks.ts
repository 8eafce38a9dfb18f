import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gitConfig, type Repo } from '../../git/repo.ts';
import { git } from '../../git/run.ts';
import { GatesError } from '../../report/error.ts';
import { shellQuote } from '../../report/text.ts';
import { writeAtomic } from '../../shell/files.ts';
import { SHIMS_FOLDER, wiringPath } from './paths.ts';

export const EARLIER_PATH_KEY = 'gates.earlierHooksPath';

/** Every hook that git runs at the top of the working tree. */
const WORKTREE_HOOKS =
  /^(applypatch-msg|(pre|post)-applypatch|pre-(commit|merge-commit|rebase|push|auto-gc)|(prepare-)?commit-msg|post-(commit|checkout|merge|rewrite|index-change)|reference-transaction|sendemail-validate|p4-[a-z-]+)$/;
/** Git runs these inside the git directory, where husky's relative path leads nowhere. */
const RECEIVING_HOOKS = /^((pre|proc|post)-receive|(post-)?update|push-to-checkout)$/;

export const hooksPath = (repo: Repo): string | undefined => gitConfig(repo, 'core.hooksPath', '--type=path');

/** `.husky` is where husky 8 pointed git. */
export const isHuskyPath = (repo: Repo, path: string | undefined): boolean =>
  path !== undefined && ['.husky', SHIMS_FOLDER].some((own) => resolve(repo.root, path) === join(repo.root, own));

export const isHuskyShim = (text: string): boolean => /\/h"|husky\.sh/.test(text);

/** The hooks that git ran in this clone before it was armed, and that the gates now run for it. */
export function earlierHooks(repo: Repo): string[] {
  return [earlierFolder(repo), wiringPath(repo, 'displaced')].flatMap((folder) => hooksIn(folder, WORKTREE_HOOKS));
}

export function refuseUnchainable(repo: Repo): undefined {
  const [scope] = gitConfig(repo, 'core.hooksPath', '--show-scope')?.split('\t') ?? [];
  if ((scope === 'worktree' || scope === 'command') && hooksPath(repo) !== SHIMS_FOLDER) {
    throw new GatesError(
      `core.hooksPath is set for this ${scope}, which overrides the value that husky sets`,
      scope === 'worktree' ? 'git config --worktree --unset core.hooksPath' : 'Run this again without that setting.',
    );
  }
  const [receiving] = hooksIn(earlierFolder(repo), RECEIVING_HOOKS);
  if (receiving) {
    throw new GatesError(
      `${receiving} would stop running: under husky, git finds no hook for a push into this clone`,
      `If nobody pushes into this clone: chmod -x ${shellQuote(receiving)}\nOtherwise install in another clone.`,
    );
  }
}

/** Notes where git looks for hooks now, before husky points it elsewhere. */
export function rememberEarlierHooks(repo: Repo): void {
  const note = wiringPath(repo, 'earlier-folder');
  const path = hooksPath(repo);
  if (!isHuskyPath(repo, path) || !existsSync(note)) {
    const local = gitConfig(repo, 'core.hooksPath', '--local');
    // An empty value stands for none: after `git config --unset core.hooksPath`, an older one must not come back.
    git(repo, ['config', EARLIER_PATH_KEY, local ?? '']);
    // Under husky, .git/hooks was silent already, and stays so. An empty line stands for .git/hooks.
    writeAtomic(note, `${isHuskyPath(repo, path) ? '/dev/null' : (path ?? '')}\n`);
  }
  // Git LFS and other tools write their hooks wherever core.hooksPath points, and husky would overwrite them.
  for (const file of hooksIn(join(repo.root, SHIMS_FOLDER), WORKTREE_HOOKS)) {
    if (isHuskyShim(readFileSync(file, 'utf8'))) continue;
    mkdirSync(wiringPath(repo, 'displaced'), { recursive: true });
    renameSync(
      file,
      file.replace(join(repo.root, SHIMS_FOLDER), () => wiringPath(repo, 'displaced')),
    );
  }
}

function earlierFolder(repo: Repo): string {
  const note = wiringPath(repo, 'earlier-folder');
  let path = hooksPath(repo);
  if (isHuskyPath(repo, path)) path = existsSync(note) ? readFileSync(note, 'utf8').trimEnd() : '/dev/null';
  return path ? resolve(repo.root, path) : join(repo.commonDir, 'hooks');
}

function hooksIn(folder: string, names: RegExp): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .filter((name) => names.test(name))
    .map((name) => join(folder, name))
    .filter(isExecutable);
}

export function isExecutable(file: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  return Boolean(stats?.isFile() && (process.platform === 'win32' || stats.mode & 0o100));
}
