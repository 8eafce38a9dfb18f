// Tells whether a run with no caller is still about the content of some branch.
import type { Repo } from '../../git/repo.ts';
import { git, tryGit } from '../../git/run.ts';
import { memoize } from '../../lib/grouping.ts';
import { openStore } from '../store.ts';
import type { Job } from './caller.ts';

/**
 * Gives a test to repeat while the run lasts. Until other content is committed in its worktree, the run's may be about
 * to be. After that, some tip must have it.
 */
export function watchTips(repo: Repo, { subject, names }: Job): () => boolean {
  const firstHead = headOf(repo);
  const firstTips = new Set(tipsOf(repo));
  const keysOf = memoize((commitOrTree) => {
    const store = openStore(repo, { ...subject, tree: commitOrTree });
    return names.map(store.key);
  });
  const sharesKey = (commit: string) => keysOf(commit).some((key) => keysOf(subject.tree).includes(key));

  return () => {
    const head = headOf(repo);
    if (head === firstHead) return true;
    if (head && sharesKey(head)) return true;
    if (head && firstHead && keysOf(head).join() === keysOf(firstHead).join()) return true;
    // A repository may have hundreds of branches, and few of them can have this content.
    const candidates = tipsOf(repo).filter((tip) => !firstTips.has(tip) || tip === firstHead || tip === subject.commit);
    return candidates.some(sharesKey);
  };
}

const headOf = (repo: Repo) => tryGit(repo, ['rev-parse', '--quiet', '--verify', 'HEAD']);

function tipsOf(repo: Repo): string[] {
  return git(repo, ['for-each-ref', '--format=%(objectname)', 'refs/heads/']).split('\n').filter(Boolean);
}
