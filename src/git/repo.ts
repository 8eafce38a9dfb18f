// Finds the repository, and converts between its paths and those that the user types.
import { relative, resolve } from 'node:path';
import { GatesError } from '../lib/error.ts';
import { inFolder, nativePath, withSlashes } from '../lib/platform.ts';
import { shellQuote } from '../lib/text.ts';
import { fieldsOf, type Place, runGit, tryGit } from './run.ts';

/** Absolute paths. In a bare repository `root` is the git directory. */
export interface Repo extends Place {
  gitDir: string;
  /** The git directory that all worktrees share. */
  commonDir: string;
}

export function openRepo(folder = process.cwd()): Repo {
  return locate(folder, '--show-toplevel');
}

export function openBareRepo(folder = process.cwd()): Repo {
  return locate(folder, '--git-dir');
}

export function isBareRepo(folder = typedPath('.')): boolean {
  return tryGit({ root: folder }, ['rev-parse', '--is-bare-repository']) === 'true';
}

function locate(folder: string, rootFlag: string): Repo {
  const args = ['rev-parse', '--path-format=absolute', rootFlag, '--git-dir', '--git-common-dir'];
  const { status, stdout, stderr } = runGit({ root: folder }, args);
  const [root, gitDir, commonDir] = stdout.toString().split('\n');
  if (status === 0 && root && gitDir && commonDir)
    return { root: nativePath(root), gitDir: nativePath(gitDir), commonDir: nativePath(commonDir) };
  if (isBareRepo(folder)) {
    throw new GatesError(
      `${folder} is a bare repository, and this command needs a working tree`,
      `Run it in a clone: git clone ${shellQuote(folder)}`,
    );
  }
  throw new GatesError(
    `${folder} is not in a git repository's working tree (${stderr})`,
    'Run this inside your repository, or make one: git init',
  );
}

/** Local state that all worktrees share: results, logs. */
export function statePath(repo: Repo, ...segments: string[]): string {
  return inFolder(repo.commonDir, 'gates', ...segments);
}

/** A path as the user typed it. A git alias runs at the top, with the caller's folder in GIT_PREFIX. */
export function typedPath(path: string): string {
  return nativePath(resolve(process.env.GIT_PREFIX ?? '', path));
}

/** The form that git uses: from the root, with forward slashes. It starts with `../` outside the repository. */
export function repoPath(repo: Repo, absolutePath: string): string {
  return withSlashes(relative(repo.root, absolutePath));
}

export function resolveCommit(repo: Repo, revision: string): string | undefined {
  return tryGit(repo, ['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`]);
}

/** Undefined on a detached HEAD. */
export function currentBranch(repo: Repo): string | undefined {
  return tryGit(repo, ['symbolic-ref', '--quiet', 'HEAD'])?.replace(/^refs\/heads\//, '');
}

export function gitConfig(repo: Repo, key: string, ...flags: string[]): string | undefined {
  return tryGit(repo, ['config', ...flags, '--get', key]);
}

export interface GitSetting {
  /** In lower case, apart from a subsection. */
  key: string;
  value: string;
}

export const LIST_SETTINGS = ['config', '-z', '--list'];

/** Reads the output of `LIST_SETTINGS`. */
export function settingsIn(listing: Buffer): GitSetting[] {
  return fieldsOf(listing).map((entry) => {
    const [key = '', ...lines] = entry.split('\n');
    return { key, value: lines.join('\n') };
  });
}

/** The relative path to the root from the folder where the user typed the command. */
export function upToRoot(repo: Repo): string {
  return withSlashes(relative(typedPath('.'), repo.root));
}
