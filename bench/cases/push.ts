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

const testOf = (value: number) =>
  `require('node:test')('price', () => require('node:assert').equal(require('../src/price.js'), ${value}));\n`;

/** The edited test needs a replay before a person can approve, and the push must not wait for that. */
export function blockedPush(): Figure[] {
  const files = { ...adrFiles(), 'src/price.js': 'module.exports = 0;\n', 'test/price.test.js': testOf(0) };
  const settings = { test: 'sleep 5 && node --test', config: { tests: { guard: 'block' } } };
  const [allowed, blocked] = [gatedProject(files, settings), gatedProject(files, settings)];
  for (const repo of [allowed, blocked]) repo.approve('- modify: src/price.js');
  allowed.commit({ 'src/price.js': 'module.exports = 0; // free\n' });
  const edits = { 'src/price.js': 'module.exports = 1;\n', 'test/price.test.js': testOf(1), 'src/tax.js': '' };
  blocked.commit(edits);

  const blockedPush: Contender = {
    run: () => blocked.push('work'),
    isBlocked: true,
    confirm(result) {
      assertMentions(result, 'src/tax.js');
      assertMentions(blocked.gates('check', '--cancel'), 'Ended 1 run');
    },
  };
  const ms = race({ blocked: blockedPush, allowed: gatedPush(allowed, 1) }, 15);
  return [ratio('blocked by scope with an edited test, to an allowed push', ms.blocked, ms.allowed, { must: 2 })];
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
