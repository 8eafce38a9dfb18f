// Checks a tree out into another folder, as a repository that looks to a check like the user's own.

import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { WITHOUT_REPO_VARIABLES } from '../lib/environment.ts';
import { GatesError } from '../lib/error.ts';
import { SUBMODULE_MODE } from '../lib/file-modes.ts';
import { nativePath } from '../lib/platform.ts';
import { shellQuote, shortId } from '../lib/text.ts';
import { listTree, type TreeEntry } from './objects.ts';
import { type Repo, resolveCommit } from './repo.ts';
import { git, gitBytes, type Place, tryGit } from './run.ts';
import { borrowObjects, objectFolder } from './snapshot.ts';
import { keepsModes } from './worktree.ts';

/** Each of these describes the user's own checkout, and would leave the copy incomplete or unreadable. */
const SETTINGS_TURNED_OFF = [
  'core.sparseCheckout',
  'index.sparse',
  'core.splitIndex',
  'core.fsmonitor',
  'core.ignoreStat',
  'core.untrackedCache',
  'submodule.recurse',
];

const CHECKOUT_SETTINGS = [
  ...SETTINGS_TURNED_OFF.map((key) => `${key}=false`),
  // The copy lies deeper than the user's folder, and on Windows git stops at 260 characters without this.
  'core.longpaths=true',
];

export interface Checkout {
  tree: string;
  files: readonly TreeEntry[];
  /** What HEAD is in the folder, for checks that ask git. By default it is the user's HEAD. */
  commit?: string;
  /** Untracked paths to leave in the folder. Everything else that is not in the tree goes. */
  keep: readonly string[];
  /** More paths to keep, as .gitignore patterns. */
  keepPatterns?: readonly string[];
}

/**
 * Makes a folder hold a tree, writing only the files that differ. The result runs git there with the
 * user's config, so that filters, line endings and a partial clone's fetches work as usual.
 */
export function checkOut(
  repo: Repo,
  folder: string,
  { tree, files, commit, keep, keepPatterns = [] }: Checkout,
): Place {
  const submodules = files.filter(({ mode }) => mode === SUBMODULE_MODE);
  makeGitFolder(repo, folder, commit ?? resolveCommit(repo, 'HEAD'), tree.length);
  // A mode that one run changed must not stay for the next, whatever the user's own core.fileMode.
  const settings = [...CHECKOUT_SETTINGS, `core.fileMode=${keepsModes(folder)}`];
  const place = {
    root: folder,
    env: {
      ...repo.env,
      GIT_DIR: repo.gitDir,
      GIT_WORK_TREE: folder,
      GIT_INDEX_FILE: join(folder, '.git/gates-index'),
      GIT_CONFIG_PARAMETERS: settings.map((setting) => `'${setting}'`).join(' '),
    },
  };
  const kept = [...keep.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`), ...keepPatterns];
  gitBytes(place, ['read-tree', '--reset', '-u', tree]);
  gitBytes(place, ['clean', '-ffdxq', ...kept.flatMap((pattern) => ['-e', pattern])]);
  // The check gets an index of its own: whatever it stages there cannot hide a change to the files.
  copyFileSync(place.env.GIT_INDEX_FILE, join(folder, '.git/index'));
  for (const submodule of submodules) checkOutSubmodule(repo, folder, submodule, keep);
  return place;
}

/** Makes a separate .git with the user's history, refs, branch and config, which a check may change freely. */
function makeGitFolder(repo: Repo, folder: string, head: string | undefined, idLength: number): void {
  const gitDir = join(folder, '.git');
  const write = (name: string, content: string) => {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), `${content}\n`);
  };
  for (const name of ['refs', 'objects', 'info', 'shallow', 'index.lock'])
    rmSync(join(gitDir, name), { recursive: true, force: true });
  for (const name of ['refs', 'info']) mkdirSync(join(gitDir, name), { recursive: true });
  borrowObjects(join(gitDir, 'objects'), objectFolder(repo));
  for (const name of ['shallow', 'info/exclude', 'info/attributes'])
    if (existsSync(join(repo.commonDir, name))) copyFileSync(join(repo.commonDir, name), join(gitDir, name));
  write('config', gitConfigFor(repo, idLength));

  const format = '--format=%(objectname) %(refname) %(symref) %(HEAD)';
  const lines = git(repo, ['for-each-ref', format, 'refs/heads', 'refs/remotes', 'refs/tags']).split('\n');
  const refs = lines.filter(Boolean).map((line) => {
    const [id, name = '', target, mark] = line.split(' ');
    return { id, name, target, isCurrent: mark === '*' };
  });
  if (refs.length > 0) write('packed-refs', refs.map(({ id, name }) => `${id} ${name}`).join('\n'));
  else rmSync(join(gitDir, 'packed-refs'), { force: true });
  for (const { name, target } of refs) if (target) write(name, `ref: ${target}`);

  // A commit that is no branch's tip, such as an earlier one that is being stamped, counts as on the current branch.
  const tips = refs.filter(({ id, name }) => id === head && name.startsWith('refs/heads/'));
  const current = tryGit(repo, ['symbolic-ref', '--quiet', 'HEAD']);
  const isUsersHead = tips.some(({ isCurrent }) => isCurrent) || head === resolveCommit(repo, 'HEAD');
  const branch = isUsersHead ? current : (tips[0]?.name ?? current);
  if (branch && head) write(branch, head);
  write('HEAD', branch ? `ref: ${branch}` : (head ?? 'ref: refs/heads/unborn'));
}

/** Includes the user's config, for its remotes and identity, then undoes what describes their folder. */
function gitConfigFor(repo: Repo, idLength: number): string {
  const format = idLength === 64 ? '1\n[extensions]\nobjectFormat = sha256' : '0';
  return [
    `[include]\npath = ${JSON.stringify(join(repo.commonDir, 'config'))}`,
    ...['core.bare=false', ...CHECKOUT_SETTINGS].map((setting) => `[${setting.replace('.', ']\n')}`),
    `[core]\nhooksPath = /dev/null\nrepositoryFormatVersion = ${format}`,
  ].join('\n');
}

/** Opens a submodule. Undefined if it is not checked out. */
export function openSubmodule(repo: Repo, path: string): Repo | undefined {
  const place = { root: join(repo.root, path), env: WITHOUT_REPO_VARIABLES };
  if (!existsSync(join(place.root, '.git'))) return undefined;
  const folders = git(place, ['rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir']);
  const [gitDir = '', commonDir = ''] = folders.split('\n').map(nativePath);
  return { ...place, gitDir, commonDir };
}

/** A submodule that the user has not checked out stays empty, as it is for them. */
function checkOutSubmodule(repo: Repo, folder: string, { path, id }: TreeEntry, keep: readonly string[]): void {
  const source = openSubmodule(repo, path);
  const target = join(folder, path);
  if (!source) {
    rmSync(target, { recursive: true, force: true });
    mkdirSync(target);
    return;
  }
  const tree = tryGit(source, ['rev-parse', '--quiet', '--verify', `${id}^{tree}`]);
  if (!tree) {
    throw new GatesError(
      `The submodule ${path} lacks the commit ${shortId(id)}, so that content cannot be checked`,
      `Fetch it: git -C ${shellQuote(path)} fetch`,
    );
  }
  const keptInside = keep.filter((kept) => kept.startsWith(`${path}/`)).map((kept) => kept.slice(path.length + 1));
  checkOut(source, target, { tree, files: listTree(source, tree), commit: id, keep: keptInside });
}
