import { assertMentions } from '../../test/support/assert.ts';
import type { TestRepo } from '../../test/support/repo.ts';
import { adrFiles, planList, sourceFiles } from '../content.ts';
import { type Figure, ratio } from '../figure.ts';
import { bareNode, type Contender, race } from '../measure.ts';
import { gatedProject } from '../project.ts';

export function push(): Figure[] {
  const repo = gatedProject({ ...adrFiles(), ...sourceFiles(50) });
  repo.approve(planList('modify', sourceFiles(50)));
  repo.commit(sourceFiles(50, 1));
  const ms = race({ gated: gatedPush(repo, 50), hookless: newBranchPush(repo, '--no-verify'), bareNode }, 41);
  return [
    ratio('50 files, over a hookless push, to node -e 0', ms.gated - ms.hookless, ms.bareNode, { must: 4, aim: 2.5 }),
  ];
}

/** After the first round the remote has the objects, so the time is not that of sending them. */
function newBranchPush(repo: TestRepo, ...flags: string[]): Contender {
  return {
    prepare: () => repo.push('--no-verify', ':refs/heads/work'),
    run: () => repo.push('work', ...flags),
  };
}

export function gatedPush(repo: TestRepo, changes: number): Contender {
  return { ...newBranchPush(repo), confirm: (result) => assertMentions(result, '✔', `${changes} change`) };
}
