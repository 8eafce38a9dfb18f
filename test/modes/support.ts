import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { commitState } from '../../src/verdict/local.ts';
import { judge } from '../../src/verdict/verdict.ts';
import { assertPassed } from '../support/assert.ts';
import { gatedRepo, type TestRepo } from '../support/repo.ts';
import type { Files } from '../support/sandbox.ts';

export const SUITE = 'for file in test/*.sh; do sh "$file"; done';

export const GOAL = '## Goal\n\nTax is rounded down.\n\n## Test approach\n\nA test reads the rule.\n';
export const DESIGN = `${GOAL}
## Problem\n\nReceipts are a yen too high.\n
## Non-goals\n\nDiscounts stay as they are.\n
## Specification\n\nThe tax of each receipt is rounded down once.\n
## Alternatives\n\nRounding each line, which the law forbids.\n
## Chosen approach\n\nOne function rounds the sum.\n
## Risks\n\nOld receipts may be printed again with another total.\n`;
export const ROLLBACK = '## Rollback plan\n\nRevert the commit; no data changes.\n';

export const HANDOFF = `## Requirements and results\n\n- Tax is rounded down — met\n
## Known issues\n\nNone\n\n## Later candidates\n\nDiscounts.\n\n## Compromises\n\nNone\n
## Handover notes\n\nWatch the first day's totals.\n`;

/** A change to a payment file, and the test that fails without it. */
export const FIX = { 'pay/tax.ts': 'rounded down\n' };
export const FIX_TEST = { 'test/tax.sh': 'echo reading the rule; grep down pay/tax.ts\n' };
export const FIX_LIST = '- modify: pay/tax.ts\n- add: test/tax.sh';

interface Options {
  /** The mode that files in pay/ have. */
  risk?: string;
  config?: object;
  files?: Files;
  branch?: string;
}

/** A repository that enforces modes, with a passing suite on main. */
export function shop({ risk = 'high-risk', config, files, branch }: Options = {}) {
  return gatedRepo({
    branch,
    config: { checks: { test: { run: SUITE } }, modes: { enforce: true, risk: { [risk]: ['pay/**'] } }, ...config },
    files: { 'pay/tax.ts': 'rounded up\n', 'test/smoke.sh': 'grep -q board src/board.ts\n', ...files },
  });
}

export function tryApprove(repo: TestRepo, sections: string, list: string, ...flags: string[]) {
  repo.write({ 'plans/work.md': `# Round tax down\n\n${sections}\n## Files to change\n\n${list}\n` });
  return repo.gates('plan', 'approve', 'plans/work.md', '--yes', ...flags);
}

export const approve = (...args: Parameters<typeof tryApprove>) => assertPassed(tryApprove(...args));

export function review(repo: TestRepo, ...severities: string[]) {
  const findings = severities.map((severity) => ({ severity, path: 'pay/tax.ts', line: 1, message: 'Zero is lost' }));
  repo.write({ 'plans/review.json': JSON.stringify({ reviewer: 'a fresh model', findings }) });
  return assertPassed(repo.gates('review', 'record', 'plans/review.json'));
}

export function handOff(repo: TestRepo) {
  repo.write({ 'plans/handoff.txt': HANDOFF });
  return assertPassed(repo.gates('handoff', '--write', 'plans/handoff.txt'));
}

/** The verdict on HEAD, in this process. */
export function verdictOf(repo: TestRepo, evidence = 'run') {
  const opened = openRepo(repo.root);
  return judge(opened, commitState(opened, 'HEAD', undefined), { evidence, quiet: true, testLanded: true });
}

/** The findings with this code, each as `severity: message`. */
export async function said(repo: TestRepo, code: string, evidence?: string) {
  const { findings } = await verdictOf(repo, evidence);
  return findings.filter((finding) => finding.code === code).map(({ severity, message }) => `${severity}: ${message}`);
}

/** Nothing else blocks, and the fix names this command. */
export async function assertBlocksAlone(repo: TestRepo, code: string, fix: string) {
  const blocks = (await verdictOf(repo)).findings.filter(({ severity }) => severity === 'block');
  assert.equal(
    blocks.map((finding) => finding.code),
    [code],
  );
  assert.match(blocks[0].fix, fix);
}

export const numbered = (amount: number, folder = 'src') =>
  Object.fromEntries(Array.from({ length: amount }, (_, index) => [`${folder}/part-${index}.ts`, 'part\n']));
