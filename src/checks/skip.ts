import { configAt } from '../branch/policy.ts';
import type { Range } from '../branch/range.ts';
import type { Config } from '../config/schema.ts';
import { matchPaths, unaffectedChecks } from '../gates/affected.ts';
import { diffTrees } from '../git/diff.ts';
import { listTree, type TreeEntry } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';

/**
 * The checks that `onlyIfChanged` skips on this tree. Without a target none is skipped, as the base may be untested.
 */
export function findUnaffected(
  repo: Repo,
  { checks, tree }: { checks: Config['checks']; tree: string },
  range: Pick<Range, 'base' | 'target'> | undefined,
): string[] {
  if (!range?.target || !Object.values(checks).some(({ onlyIfChanged }) => onlyIfChanged)) return [];
  let files: TreeEntry[] | undefined;
  return unaffectedChecks({
    checks,
    baseChecks: configAt(repo, range.base).config?.checks ?? {},
    changes: diffTrees(repo, range.base, tree),
    hasMatch(glob) {
      const matches = matchPaths([glob]);
      files ??= listTree(repo, tree);
      return files.some(({ path }) => matches(path));
    },
  });
}

export const namesIn = (list = ''): string[] => list.split(/[\s,]+/).filter(Boolean);

/** One developer's own choices for commits: the names in GATES_SKIP and in git's `gates.skip`, and `gates.wait`. */
export function developerSettings(repo: Repo): { skip: string[]; wait: string | undefined } {
  const entries = tryGit(repo, ['config', '-z', '--get-regexp', '^gates\\.(skip|wait)$'])?.split('\0') ?? [];
  const valuesOf = (key: string) =>
    entries.filter((entry) => entry.startsWith(key)).map((entry) => entry.slice(key.length + 1));
  return {
    skip: [process.env.GATES_SKIP, ...valuesOf('gates.skip')].flatMap(namesIn),
    wait: valuesOf('gates.wait').at(-1),
  };
}
