// Reads and writes commit objects. Nothing here moves a ref.
import { gitConfig, type Repo } from './repo.ts';
import { cachedGit, type GitQuery, git } from './run.ts';

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  message: string;
  author: { GIT_AUTHOR_NAME: string; GIT_AUTHOR_EMAIL: string; GIT_AUTHOR_DATE: string };
}

/** A new commit has no id or author yet. A rewritten one has those of its original. */
type Draft = Pick<Commit, 'tree' | 'parents' | 'message'> & Partial<Commit>;

/** The message and author are converted to UTF-8, whatever the commit's encoding. */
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

/** Signs the commit if `git commit` would, or if the commit that it replaces was signed. */
export function writeCommit(repo: Repo, { id, tree, parents, message, author }: Draft): string {
  const args = [
    'commit-tree',
    tree,
    ...parents.flatMap((parent) => ['-p', parent]),
    ...(alwaysSigns(repo) || (id && signerOf(repo, id)) ? ['-S'] : []),
  ];
  return git(repo, ['-c', 'i18n.commitEncoding=UTF-8', ...args], { input: message, env: author });
}

/** Gives each rewritten commit the notes of its original, from every notes ref. */
export function copyNotes(repo: Repo, successors: ReadonlyMap<string, string>): void {
  if (successors.size === 0) return;
  const input = [...successors].map(([before, after]) => `${before} ${after}\n`).join('');
  const env = { GIT_NOTES_REWRITE_REF: 'refs/notes/*', GIT_NOTES_REWRITE_MODE: 'overwrite' };
  git(repo, ['notes', 'copy', '--for-rewrite=gates', '--stdin'], { input, env });
}

export function trailersQuery(selection: readonly string[], keys: readonly string[]): GitQuery {
  const format = `--format=%H %T %P%x00%(trailers:${keys.map((key) => `key=${key},`).join('')}valueonly,unfold,separator=%x00)`;
  const args = ['-c', 'trailer.separators=:', 'rev-list', '--no-commit-header', '--encoding=UTF-8', format];
  return { args: [...args, ...selection, '--'] };
}

/** The commits that `rev-list` selects, with the values of these trailers as git reads them with its default settings. */
export function listTrailers(repo: Repo, selection: readonly string[], keys: readonly string[]) {
  const lines = cachedGit(repo, selection, trailersQuery(selection, keys)).toString().split('\n');
  return lines.filter(Boolean).map((line) => {
    const [ids = '', ...values] = line.split('\0');
    const [id = '', tree = '', ...parents] = ids.trim().split(' ');
    return { id, tree, parents, values: values.filter(Boolean) };
  });
}

/** The values of a commit's trailers with these keys. */
export function trailerValues(repo: Repo, commit: string, ...keys: [string, ...string[]]): string[] {
  return listTrailers(repo, ['--max-count=1', commit], keys).flatMap(({ values }) => values);
}

/** Whether the commit has a signature that the user cannot make again: it is someone else's, or they have no key. */
export function wouldLoseSignature(repo: Repo, id: string): boolean {
  const signer = signerOf(repo, id);
  if (signer === undefined) return false;
  const canSign = alwaysSigns(repo) || Boolean(gitConfig(repo, 'user.signingKey'));
  return !canSign || !git(repo, ['var', 'GIT_COMMITTER_IDENT']).includes(signer);
}

const alwaysSigns = (repo: Repo): boolean => gitConfig(repo, 'commit.gpgSign', '--bool') === 'true';

/** The committer's `<email>`, if the commit is signed. */
function signerOf(repo: Repo, id: string): string | undefined {
  const [headers = ''] = git(repo, ['cat-file', 'commit', id]).split('\n\n', 1);
  return headers.includes('\ngpgsig') ? /^committer .*(<.*>)/m.exec(headers)?.[1] : undefined;
}
