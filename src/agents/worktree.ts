// Finds the worktree that a path belongs to, for hooks that must not start git.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CONFIG_PATH } from '../config/paths.ts';

/** The top of the gated worktree that holds a path, found without starting git. */
export function gatedRoot(path: string): string | undefined {
  const root = worktreeRoot(path);
  return root && [CONFIG_PATH, '.husky/gates'].some((mark) => existsSync(join(root, mark))) ? root : undefined;
}

/** Like `gatedRoot`, but also where an armed clone has a branch from before the install checked out. */
export function gatedCloneRoot(path: string): string | undefined {
  const root = worktreeRoot(path);
  if (!root || gatedRoot(root)) return root;
  const commonDirs = [gitDirOf(root), join(gitDirOf(root), '../..')];
  return commonDirs.some((folder) => existsSync(join(folder, 'gates/wiring-1/launcher'))) ? root : undefined;
}

function worktreeRoot(path: string): string | undefined {
  for (let folder = path; ; folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/** A linked worktree's `.git` is a file that names its git folder. */
export function gitDirOf(root: string): string {
  const dotGit = join(root, '.git');
  return statSync(dotGit).isFile() ? resolve(root, readFileSync(dotGit, 'utf8').replace('gitdir:', '').trim()) : dotGit;
}
