// Remembers what was pushed to a URL. No tracking branch shows that, and `stamp` must not rewrite it.
import { type Repo, statePath } from '../git/repo.ts';
import { textOrEmpty, writeAtomic } from '../lib/files.ts';

const MOST_REMEMBERED = 1000;

const listOf = (repo: Repo) => statePath(repo, 'pushed-to-urls');

export const pushedToUrls = (repo: Repo): string[] => textOrEmpty(listOf(repo)).split('\n').filter(Boolean);

export function rememberPush(repo: Repo, tips: readonly string[]): void {
  writeAtomic(listOf(repo), [...pushedToUrls(repo), ...tips].slice(-MOST_REMEMBERED).join('\n'));
}
