import { type Standing, standingOf } from '../approval/standing.ts';
import { requireWorkingConfig } from '../config/read.ts';
import { currentBranch, type Repo, resolveCommit } from '../git/repo.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { localRange } from '../range/local.ts';

/** The standing with uncommitted work included. Its tree is gone by then: read its paths, not its objects. */
export function workingStanding(repo: Repo): Promise<Standing> {
  return withWorkingTree(repo, (snapshot, tree) => {
    const own = () => requireWorkingConfig(repo);
    const subject = { branch: currentBranch(repo), tip: resolveCommit(repo, 'HEAD'), tree };
    return standingOf(snapshot, localRange(snapshot, subject, own), own);
  });
}
