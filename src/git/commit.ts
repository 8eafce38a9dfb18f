import { readObjects } from './objects.ts';
import { gitConfig, type Repo } from './repo.ts';
import { git } from './run.ts';

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** In `encoding`. */
  message: Buffer;
  encoding: string;
  /** Name, address and date, as the commit has them. A new commit has none yet. */
  author?: string;
  isSigned?: boolean;
}

export function readCommits(repo: Repo, ids: readonly string[]): Commit[] {
  return readObjects(repo, ids).flatMap((object) => (object ? parseCommit(object.id, object.content) : []));
}

function parseCommit(id: string, content: Buffer): Commit {
  const blankLine = content.indexOf('\n\n');
  const headers = content.subarray(0, blankLine < 0 ? undefined : blankLine);
  const valuesOf = (key: string) =>
    headers
      .toString()
      .split('\n')
      .flatMap((line) => (line.startsWith(`${key} `) ? line.slice(key.length + 1) : []));
  return {
    id,
    tree: valuesOf('tree')[0] ?? '',
    parents: valuesOf('parent'),
    message: content.subarray(headers.length + 2),
    encoding: valuesOf('encoding')[0] ?? 'UTF-8',
    author: valuesOf('author')[0],
    isSigned: valuesOf('gpgsig').length + valuesOf('gpgsig-sha256').length > 0,
  };
}

/** Writes the object and moves no ref. It is signed where `git commit` would sign, or where the original was. */
export function writeCommit(
  repo: Repo,
  { tree, parents, message, encoding, author, isSigned }: Omit<Commit, 'id'>,
): string {
  const [name, email, date] = author?.split(/ ?[<>] ?/) ?? [];
  const env = author ? { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` } : undefined;
  const signs =
    gitConfig(repo, 'commit.gpgSign', '--bool') === 'true' || (isSigned && gitConfig(repo, 'user.signingKey'));
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent]), ...(signs ? ['-S'] : [])];
  return git(repo, ['-c', `i18n.commitEncoding=${encoding}`, ...args], { input: message, env });
}
