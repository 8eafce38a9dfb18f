// Which checks are left out: those that a branch does not affect, and those that one developer skips at commit.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { configAt } from '../branch/policy.ts';
import type { Range } from '../branch/range.ts';
import type { Config } from '../config/schema.ts';
import { matchPaths, unaffectedChecks } from '../gates/affected.ts';
import { diffTrees } from '../git/diff.ts';
import { listTree, type TreeEntry } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { tryOrUndefined } from '../lib/error.ts';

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

/** The names in GATES_SKIP and in git's `gates.skip`. */
export function skippedByDeveloper(repo: Repo): string[] {
  const configured = mayBeConfigured(repo, 'skip') ? tryGit(repo, ['config', '--get-all', 'gates.skip']) : '';
  return [...namesIn(process.env.GATES_SKIP), ...namesIn(configured)];
}

/** Spares most commits a git call: git is asked only if a config file contains the setting's name or includes another file. */
export function mayBeConfigured({ gitDir, commonDir }: Repo, name: 'skip' | 'wait'): boolean {
  const { env } = process;
  if (env.GIT_CONFIG_PARAMETERS || env.GIT_CONFIG_COUNT) return true;
  const files = [
    join(commonDir, 'config'),
    join(gitDir, 'config.worktree'),
    env.GIT_CONFIG_GLOBAL ?? join(env.HOME ?? homedir(), '.gitconfig'),
    join(env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), '.config'), 'git/config'),
    env.GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
  ];
  const sign = new RegExp(`\\b${name}\\b|\\[include`, 'i');
  return files.some((file) => sign.test(tryOrUndefined(() => readFileSync(file, 'latin1')) ?? ''));
}
