// Recognises paths in any checkout of this project: this worktree, its other worktrees, and other clones.

import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { CONFIG_PATH } from '../../config/paths.ts';
import type { Repo } from '../../git/repo.ts';
import { tryGit } from '../../git/run.ts';
import { WITHOUT_REPO_VARIABLES } from '../../lib/environment.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { inFolder, isWithin, realPath } from '../../lib/platform.ts';

/** The folder and each one above it, innermost first. */
export function foldersUpFrom(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

export class Checkouts {
  readonly #repo: Repo;
  readonly #isCheckout = new Map<string, boolean>();

  constructor(repo: Repo) {
    this.#repo = repo;
    this.#isCheckout.set(repo.root, true);
  }

  /** The root of the innermost checkout that holds this absolute path, after following links. */
  rootOf(path: string): string | undefined {
    const real = realPath(path);
    if (isWithin(this.#repo.commonDir, real) && !isWithin(this.#repo.commonDir, this.#repo.root)) return undefined;
    return foldersUpFrom(real).find((folder) => this.isRoot(folder));
  }

  /** Whether the path lies in a checkout other than this worktree. */
  isForeign(path: string): boolean {
    return (this.rootOf(path) ?? this.#repo.root) !== this.#repo.root;
  }

  /** The same place in `folder`, for a path in any checkout. Other paths stay as they are. */
  relocate(path: string, folder: string): string {
    const root = this.rootOf(path);
    if (!root || root === folder) return path;
    return join(folder, relative(root, realPath(path))) + (path.endsWith(sep) ? sep : '');
  }

  /** The checkouts that have been met so far. */
  known(): string[] {
    return [...this.#isCheckout].flatMap(([folder, isCheckout]) => (isCheckout ? folder : []));
  }

  isRoot(folder: string): boolean {
    let answer = this.#isCheckout.get(folder);
    if (answer === undefined) {
      answer = existsSync(inFolder(folder, '.git')) && (this.#isWorktree(folder) || this.#isClone(folder));
      this.#isCheckout.set(folder, answer);
    }
    return answer;
  }

  #isWorktree(folder: string): boolean {
    const pointer = tryOrUndefined(() => readFileSync(join(folder, '.git'), 'utf8'));
    const gitDir = realPath(resolve(folder, pointer?.replace('gitdir:', '').trim() ?? '.git'));
    return gitDir === this.#repo.commonDir || dirname(gitDir) === join(this.#repo.commonDir, 'worktrees');
  }

  /** Looks for our config first, to save a git call for nvm, pyenv and Homebrew, which are repositories too. */
  #isClone(folder: string): boolean {
    if (!existsSync(join(folder, CONFIG_PATH))) return false;
    const [theirs, ours] = [folder, this.#repo.root].map((root) =>
      tryGit({ root, env: WITHOUT_REPO_VARIABLES }, ['rev-list', '--max-parents=0', '--first-parent', 'HEAD']),
    );
    return theirs !== undefined && theirs === ours;
  }
}
