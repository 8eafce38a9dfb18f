import { gitConfig, type Repo } from './repo.ts';
import { git } from './run.ts';

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  message: string;
  author: { GIT_AUTHOR_NAME: string; GIT_AUTHOR_EMAIL: string; GIT_AUTHOR_DATE: string };
}

/** A new commit has no id or author yet. A rewritten one has those of its original. */
type Draft = Pick<Commit, 'tree' | 'parents' | 'message'> & Partial<Commit>;

/** Its text comes as UTF-8, whatever encoding it was made in. */
export function readCommit(repo: Repo, id: string): Commit {
  const format = ['--no-commit-header', '--encoding=UTF-8', '--date=raw', '--format=%T%n%P%n%an%n%ae%n%ad%n%B'];
  const lines = git(repo, ['rev-list', '--max-count=1', ...format, id, '--']).split('\n');
  const [tree = '', parents = '', name = '', email = '', date = '', ...message] = lines;
  return {
    id,
    tree,
    parents: parents.split(' ').filter(Boolean),
    message: message.join('\n'),
    author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` },
  };
}

/** Writes the object and moves no ref. */
export function writeCommit(repo: Repo, { id, tree, parents, message, author }: Draft): string {
  const args = [
    'commit-tree',
    tree,
    ...parents.flatMap((parent) => ['-p', parent]),
    ...(signs(repo, id) ? ['-S'] : []),
  ];
  return git(repo, ['-c', 'i18n.commitEncoding=UTF-8', ...args], { input: message, env: author });
}

/** Where `git commit` would sign, or the original was signed and the user has a key. */
function signs(repo: Repo, original: string | undefined): boolean {
  if (gitConfig(repo, 'commit.gpgSign', '--bool') === 'true') return true;
  if (!original || !gitConfig(repo, 'user.signingKey')) return false;
  const [headers = ''] = git(repo, ['cat-file', 'commit', original]).split('\n\n', 1);
  return headers.includes('\ngpgsig');
}
