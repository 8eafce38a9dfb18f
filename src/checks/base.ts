// The base commit that GATES_BASE and `onlyIfChanged` refer to.
import { localRange, type Range, realBase } from '../branch/range.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { Check } from '../config/schema.ts';
import { emptyTree } from '../git/objects.ts';
import { currentBranch, type Repo, resolveCommit } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { WITHOUT_REPO_VARIABLES } from '../lib/environment.ts';
import { unlessGatesError } from '../lib/error.ts';

export const BASE_VARIABLE = 'GATES_BASE';

export const readsBase = ({ env }: Check): boolean => env.includes(BASE_VARIABLE);

/** The range that a push of the commit would have, found with no network. Undefined where it cannot be found. */
export function rangeOf(repo: Repo, commit = resolveCommit(repo, 'HEAD')): Range | undefined {
  if (!commit) return { base: emptyTree(repo), tree: emptyTree(repo), ontoTarget: false };
  return unlessGatesError(() => {
    const subject = { branch: currentBranch(repo), tip: commit, tree: commit };
    return localRange(repo, subject, () => requireWorkingConfig(repo), { offline: true });
  });
}

/** The value of GATES_BASE: the caller's, or else the branch's. It costs git calls only if a check reads it. */
export function baseFor(
  repo: Repo,
  { base, commit }: { base?: string; commit?: string },
  checks: readonly Check[],
): string | undefined {
  return checks.some(readsBase) ? base || branchBase(repo, commit) : base;
}

function branchBase(repo: Repo, commit: string | undefined): string | undefined {
  const range = rangeOf(repo, commit);
  return range && realBase(range);
}

/** Whether the changes since a revision include all of the branch's. `folder` is the checkout in which it was named. */
export function isAtOrBeforeBase(
  repo: Repo,
  { base, commit }: { base?: string; commit?: string },
  folder: string,
  revision: string,
): boolean {
  if (revision === base) return true;
  const start = base ?? branchBase(repo, commit);
  const checkout = { root: folder, env: WITHOUT_REPO_VARIABLES };
  const forkPoint = tryGit(checkout, ['merge-base', '--end-of-options', revision, 'HEAD']);
  if (!start || !forkPoint) return false;
  return tryGit(repo, ['merge-base', '--is-ancestor', forkPoint, start]) !== undefined;
}
