import { relative } from 'node:path';
import { type Repo, typedPath } from '../git/repo.ts';
import { shellQuote } from '../report/text.ts';

/** The installer's and doctor's commands work at the top. This is the one that leads there, for a caller below it. */
export function cdToTop(repo: Repo): string[] {
  const way = relative(typedPath('.'), repo.root).replaceAll('\\', '/');
  return way ? [`cd ${shellQuote(way)}`] : [];
}
