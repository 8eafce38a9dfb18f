import { configAt } from '../branch/policy.ts';
import type { Range } from '../branch/range.ts';
import type { Config } from '../config/schema.ts';
import { matchPaths, unaffectedChecks } from '../gates/affected.ts';
import { diffTrees } from '../git/diff.ts';
import { listTree, type TreeEntry } from '../git/objects.ts';
import type { GitSetting, Repo } from '../git/repo.ts';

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
export function developerSettings(settings: readonly GitSetting[]): { skip: string[]; wait: string | undefined } {
  const valuesOf = (wanted: string) => settings.filter(({ key }) => key === wanted).map(({ value }) => value);
  return {
    skip: [process.env.GATES_SKIP, ...valuesOf('gates.skip')].flatMap(namesIn),
    wait: valuesOf('gates.wait').at(-1),
  };
}
