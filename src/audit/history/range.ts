// Turns a range as the user typed it into the commits at which the walk starts and stops.
import { existsSync } from 'node:fs';
import { typedPath } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { shellQuote } from '../../lib/text.ts';
import { parseCommit } from './commit.ts';
import type { History, Span } from './history.ts';

/** `TIP`, `BASE..TIP`, `ONE...OTHER` or `COMMIT^!`. Parsed here so that git and nodegit agree. */
export async function resolveRange(history: History, range: string): Promise<Span[]> {
  const resolve = async (revision: string) => {
    const id = await history.resolve(revision || 'HEAD');
    if (id) return id;
    const hint = history.shallow.size > 0 ? '\nThis clone is shallow; get the rest: git fetch --unshallow' : '';
    throw new GatesError(
      `Unknown range "${range}": "${revision || 'HEAD'}" names no commit`,
      existsSync(typedPath(range))
        ? `For the commits that change a file or folder: git gates audit --path ${shellQuote(range)}`
        : `Give a branch, tag or commit, or two of them: git gates audit main..HEAD${hint}`,
    );
  };

  if (range.endsWith('^!')) {
    const tip = await resolve(range.slice(0, -2));
    const [object] = history.shallow.has(tip) ? [] : await history.read([tip]);
    return [{ tips: [tip], hidden: object ? parseCommit(tip, object).parents : [] }];
  }
  const dots = /\.\.\.?/.exec(range);
  if (!dots) return [{ tips: [await resolve(range)], hidden: [] }];
  const left = await resolve(range.slice(0, dots.index));
  const right = await resolve(range.slice(dots.index + dots[0].length));
  const spans = [{ tips: [right], hidden: [left] }];
  return dots[0] === '..' ? spans : [...spans, { tips: [left], hidden: [right] }];
}
