// Turns the working tree into a git tree, without writing to the user's index or objects.
import { constants, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOrEmpty } from '../lib/files.ts';
import type { Repo } from './repo.ts';
import { git, gitBytes } from './run.ts';
import { withPrivateIndex } from './scratch.ts';
import { listWorkingTree } from './worktree.ts';

export function objectFolder(repo: Repo): string {
  return repo.env?.GIT_OBJECT_DIRECTORY ?? join(repo.commonDir, 'objects');
}

/** Makes an empty object folder that reads through to another. */
export function borrowObjects(folder: string, source: string): void {
  mkdirSync(join(folder, 'info'), { recursive: true });
  writeFileSync(join(folder, 'info/alternates'), `${source}\n`);
}

/** The same repository with its temporary objects, if it has any, copied to a folder that the caller looks after. */
export function keepObjects(repo: Repo, folder: string): Repo {
  const lasting = join(repo.commonDir, 'objects');
  if (objectFolder(repo) === lasting) return repo;
  for (let source = objectFolder(repo); source && source !== lasting; source = lenderOf(source))
    cpSync(source, folder, { recursive: true, force: false, mode: constants.COPYFILE_FICLONE });
  borrowObjects(folder, lasting);
  return { ...repo, env: { ...repo.env, GIT_OBJECT_DIRECTORY: folder } };
}

const lenderOf = (folder: string): string => textOrEmpty(join(folder, 'info/alternates')).trimEnd();

/**
 * Runs a job with the id of the tree that committing everything would give, less untracked nested repositories.
 * Its objects are temporary: only git calls through the job's Repo can read them, and only during the job.
 */
export function withWorkingTree<Result>(
  repo: Repo,
  job: (repoWithObjects: Repo, tree: string) => Result | Promise<Result>,
): Promise<Result> {
  return withPrivateIndex(repo, (repoWithIndex, folder) => {
    const objects = { GIT_OBJECT_DIRECTORY: join(folder, 'objects') };
    borrowObjects(objects.GIT_OBJECT_DIRECTORY, objectFolder(repo));
    const place = { root: repo.root, env: { ...repoWithIndex.env, ...objects } };

    const { untracked, devices } = listWorkingTree(place);
    const nested = untracked.filter((path) => path.endsWith('/'));
    const input = ['.', ...[...nested, ...devices].map((path) => `:(exclude,literal)${path}`)].join('\0');
    const add = ['add', '--all', '--sparse', '--pathspec-from-file=-', '--pathspec-file-nul'];
    gitBytes(place, ['--no-literal-pathspecs', '-c', 'core.safecrlf=false', ...add], { input });
    return job({ ...repo, env: { ...repo.env, ...objects } }, git(place, ['write-tree']));
  });
}
