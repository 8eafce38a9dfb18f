import { rmSync } from 'node:fs';
import { assertMentions } from '../../test/support/assert.ts';
import type { TestRepo } from '../../test/support/repo.ts';
import { adrFiles, planList, sourceFiles, type Texts } from '../content.ts';
import { type Figure, ratio } from '../figure.ts';
import { bareNode, type Contender, race } from '../measure.ts';
import { gatedProject } from '../project.ts';

export function push(): Figure[] {
  const repo = gatedProject({ ...adrFiles(), ...sourceFiles(50) });
  repo.approve(planList('modify', sourceFiles(50)));
  repo.commit(sourceFiles(50, 1));
  const ms = race(
    {
      unparsed: gatedPush(repo, 50),
      gated: { ...gatedPush(repo, 50), prepare: newBranchPush(repo).prepare },
      hookless: newBranchPush(repo, '--no-verify'),
      bareNode,
    },
    41,
  );
  return [
    ratio('50 files, over a hookless push, to node -e 0', ms.gated - ms.hookless, ms.bareNode, { must: 4, aim: 2.5 }),
    ratio('the same, where no earlier verdict has parsed them', ms.unparsed - ms.hookless, ms.bareNode),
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

const FUNCTIONS_IN_FILE = 25;
const FUNCTION_IN = {
  ts: (name: string, limit: number) =>
    `export function ${name}(items: Item[]): number {\n  let sum = 0;\n  for (const item of items) {\n    if (item.price > ${limit}) sum += item.price * item.amount;\n  }\n  return Math.round(sum);\n}\n`,
  py: (name: string, limit: number) =>
    `def ${name}(items):\n    total = 0\n    for item in items:\n        if item.price > ${limit}:\n            total += item.price * item.amount\n    return round(total)\n\n`,
  go: (name: string, limit: number) =>
    `func ${name}(items []Item) (sum int) {\n\tfor _, item := range items {\n\t\tif item.Price > ${limit} {\n\t\t\tsum += item.Price * item.Amount\n\t\t}\n\t}\n\treturn\n}\n`,
};

/** 50 files of about 200 lines, in three languages. Each edition changes one function of each. */
function programs(edition: number, suffix: string): Texts {
  const endings = Object.keys(FUNCTION_IN) as (keyof typeof FUNCTION_IN)[];
  const files = Array.from({ length: 50 }, (_, file) => {
    const ending = endings[file % endings.length];
    const functions = Array.from({ length: FUNCTIONS_IN_FILE }, (_, index) =>
      FUNCTION_IN[ending](`sum${file}x${index}`, index === 9 ? edition : index),
    );
    return [`src/part${file}.${ending}${suffix}`, functions.join('\n')];
  });
  return Object.fromEntries(files);
}

/** What comparing definitions adds to a push: the same files are pushed under names that no parser reads. */
export function definitions(): Figure[] {
  const pushOf = (suffix: string) => {
    const repo = gatedProject(programs(0, suffix));
    repo.approve('- modify: src/');
    repo.commit(programs(1, suffix));
    return gatedPush(repo, 50);
  };
  const parsed = { ...pushOf(''), confirm: (result) => assertMentions(result, '50 unmentioned definitions') };
  const ms = race({ parsed, whole: pushOf('.tmpl') }, 21);
  return [{ name: '50 source files, over files judged whole', value: ms.parsed - ms.whole, unit: 'ms', must: 300 }];
}

/** After the first round the remote has the objects, so the time is not that of sending them. */
function newBranchPush(repo: TestRepo, ...flags: string[]): Contender {
  return {
    prepare: () => repo.push('--no-verify', ':refs/heads/work'),
    run: () => repo.push('work', ...flags),
  };
}

/** A verdict keeps its comparisons of definitions for the next, so those are removed first. */
export function gatedPush(repo: TestRepo, changes: number): Contender {
  const { prepare, run } = newBranchPush(repo);
  return {
    prepare() {
      prepare?.();
      rmSync(repo.path('.git/gates/definitions-1'), { recursive: true, force: true });
    },
    run,
    confirm: (result) => assertMentions(result, '✔', `${changes} change`),
  };
}
