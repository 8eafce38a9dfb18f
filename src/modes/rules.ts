// The rules of the risk modes, as pure functions. gate.ts gathers their facts.
import type { BranchState } from '../branch/state.ts';
import { HANDOFFS_FOLDER, REVIEWS_FOLDER } from '../config/paths.ts';
import type { Mode } from '../config/schema.ts';
import type { Finding, FindingDetails } from '../findings/finding.ts';
import { shellQuote } from '../lib/text.ts';
import type { Handoff, Review } from '../records/kinds.ts';
import { type Design, type PlanRecord, recordPath, type Waiver } from '../records/record.ts';
import type { RecordsInForce } from '../records/rules.ts';
import { firstApprovals } from '../records/task.ts';
import { modeOfChanges } from './assess.ts';
import { designOf, headingChoices, headingsOf, missingItems } from './design.ts';
import { unansweredCriteria, unwrittenSections } from './handoff.ts';
import { hasNeed, type Need } from './needs.ts';
import type { Proof } from './test-first.ts';

const REVIEW_STEPS =
  'Give a fresh reviewer the output of: git gates review prompt\nRecord the answer: git gates review record FILE';
const waiveHint = (need: Need) => `have a person run: git gates waive mode/${need} --reason TEXT`;

const block = (need: Need, message: string, fix: string, more?: Partial<FindingDetails>): Finding => ({
  code: `mode/${need}`,
  severity: 'block',
  message,
  fix,
  ...more,
});

/** Whether any record is tied to the digest of the branch's changes. */
export const needsDigest = ({ reviews, handoffs, waivers }: RecordsInForce): boolean =>
  reviews.length + handoffs.length + waivers.length > 0;

/** All the rules, for the verdict and the audit. `fromCheckout` is what the records alone cannot show. */
export function judgeModeFacts(
  facts: RecordsInForce & Pick<BranchState, 'policy' | 'adopting' | 'changes'>,
  { content, fromCheckout = [] }: { content: string | undefined; fromCheckout?: Finding[] },
): Finding[] {
  const { mode, paths } = modeOfChanges(facts);
  if (paths.length === 0) return [];
  const { approvals, waivers, reviews, handoffs } = facts;
  return [
    ...judgeApprovers(mode, approvals),
    ...judgeWaivers(mode, waivers, content),
    ...judgeDesign(mode, approvals),
    ...fromCheckout,
    ...judgeReviews(mode, reviews, content),
    ...judgeHandoffs(mode, handoffs, content, designOf(approvals)),
  ];
}

export function judgeApprovers(mode: Mode, approvals: readonly PlanRecord[]): Finding[] {
  if (!hasNeed(mode, 'approval')) return [];
  return approvals
    .filter(({ how }) => how === 'agent')
    .map(({ id }) =>
      block(
        'approval',
        `approved by a coding agent, and a ${mode} change needs a person`,
        `Have a person run: git gates plan approve --again ${id}`,
        { path: recordPath(id) },
      ),
    );
}

/** A waiver needs a person too, or an agent could waive every requirement that the approver relied on. */
function judgeWaivers(mode: Mode, waivers: readonly Waiver[], content: string | undefined): Finding[] {
  if (!hasNeed(mode, 'approval')) return [];
  const fresh = waivers.filter((waiver) => waiver.content === content);
  return fresh
    .filter(({ gate }) => fresh.every((other) => other.gate !== gate || other.how === 'agent'))
    .map(({ id, gate }) =>
      block(
        'approval',
        `${gate} was waived by a coding agent, and a ${mode} change needs a person`,
        `Have a person run: git gates waive ${shellQuote(gate)} --reason TEXT\nOr take it back, and commit: git rm ${shellQuote(recordPath(id))}`,
        { path: recordPath(id) },
      ),
    );
}

export function judgeDesign(mode: Mode, approvals: readonly PlanRecord[]): Finding[] {
  const missing = missingItems(mode, designOf(approvals));
  const last = firstApprovals(approvals).at(-1);
  const file = last?.plan.file;
  const start = `git gates plan new NAME --mode ${mode}${last ? ` --from ${last.id}` : ''}`;
  const fix = file
    ? `Write the missing sections in ${file}, then have a person run: git gates approve\n` +
      `Without that file, start from the record: ${start}`
    : `Write a plan with those sections (${start}), then have a person run: git gates approve`;
  const groups = {
    design: missing.filter((item) => item !== 'rollback'),
    rollback: missing.filter((item) => item === 'rollback'),
  };
  return (['design', 'rollback'] as const)
    .filter((need) => groups[need].length > 0)
    .map((need) => ({
      ...block(need, `no approved plan has written: ${headingsOf(groups[need])}`, fix),
      detail: headingChoices(groups[need]),
    }));
}

export function ownBranchNeeded(mode: Mode, branch: string): Finding {
  return block(
    'branch',
    `a ${mode} change needs a branch of its own, and ${branch} is a target`,
    'Take the work to a new branch, and push that: git switch --create NAME && git push --set-upstream origin NAME',
  );
}

/** `canRunLater` is true in a clone, where the tests can still be run, and false on a server, where nothing runs. */
export function judgeProof(proof: Proof, canRunLater: boolean): Finding[] {
  const nothingToTest = `If there is nothing to test, ${waiveHint('tdd')}`;
  const writeTest = `Commit a test that fails without the change, then prove it: git gates verify\n${nothingToTest}`;
  switch (proof.state) {
    case 'proven': {
      // A new module's first test can only fail this way, so it counts. A reviewer should still know what it proves.
      const message =
        "the changed tests fail on the base's source only because an import is missing: no assertion was seen to fail";
      return proof.isImportError ? [{ code: 'mode/tdd', severity: 'note', message }] : [];
    }
    case 'no-check':
      return [
        block('tdd', 'the policy has no check that could run a test', `Add one to "checks", or ${waiveHint('tdd')}`),
      ];
    case 'no-tests':
      return [block('tdd', 'no test was added or changed', writeTest)];
    case 'no-source':
      return [block('tdd', 'only tests changed, so none can have failed first', nothingToTest)];
    case 'passes-on-base':
      return [block('tdd', "the changed tests pass on the base's source too", writeTest)];
    case 'not-run': {
      const message = "the changed tests have not been run on the base's source";
      return canRunLater
        ? [
            block(
              'tdd',
              message,
              'Once the work is committed, within its plan and passing, run them there: git gates verify',
            ),
          ]
        : [{ code: 'mode/tdd', severity: 'warn', message: `${message}, as no check runs here` }];
    }
    case 'inconclusive': {
      const { result, control } = proof;
      const missingFileFix = 'If the copy lacks a file, name it in isolate.copy.';
      const failure =
        control === 'tip'
          ? { why: `${result.name} fails in a copy even with the change`, fix: missingFileFix }
          : {
              why: `${result.name} fails in a copy even without them`,
              fix: `${missingFileFix} If the target is broken, fix it and rebase.`,
            };
      const { why, fix } = result.state === 'unproven' ? result.reason : failure;
      const message = `cannot tell whether the changed tests failed first: ${why}`;
      return [block('tdd', message, `${fix}\nOr ${waiveHint('tdd')}`, { detail: result.tail })];
    }
  }
}

/** A blocking finding remains until the change is edited and reviewed again: a second review of the same content adds to the first. */
export function judgeReviews(mode: Mode, reviews: readonly Review[], content: string | undefined): Finding[] {
  const blocksHere = (severity: string) => severity === 'critical' || (severity === 'major' && mode === 'critical');
  const fresh = reviews.filter((review) => review.content === content);
  if (fresh.length > 0) {
    const fix = `Fix it and commit, then review again: git gates review prompt\nIf the finding is wrong, ${waiveHint('review')}`;
    return fresh.flatMap(({ reviewer, findings }) =>
      findings
        .filter(({ severity }) => severity === 'critical' || severity === 'major')
        .map(({ severity, message, path, line }): Finding => {
          const text = `${severity}, says ${reviewer}: ${message}`;
          return blocksHere(severity)
            ? block('review', text, fix, { path, line })
            : { code: 'mode/review', severity: 'warn', message: text, path, line };
        }),
    );
  }
  const last = reviews.at(-1);
  if (!last) return hasNeed(mode, 'review') ? [block('review', 'no review is recorded', REVIEW_STEPS)] : [];
  const wasBlocked = reviews.some(
    (review) => review.content === last.content && review.findings.some(({ severity }) => blocksHere(severity)),
  );
  if (!wasBlocked && !hasNeed(mode, 'review')) return [];
  const message = `stale: the change was edited after this review${wasBlocked ? ', and its findings need a second look' : ''}`;
  return [block('review', message, REVIEW_STEPS, { path: `${REVIEWS_FOLDER}${last.id}.json` })];
}

export function judgeHandoffs(
  mode: Mode,
  handoffs: readonly Handoff[],
  content: string | undefined,
  design: Design,
): Finding[] {
  if (!hasNeed(mode, 'handoff')) return [];
  const fix = 'When the work is committed, write the handoff: git gates handoff --write';
  const handoff = handoffs.findLast((each) => each.content === content) ?? handoffs.at(-1);
  if (!handoff) return [block('handoff', 'no handoff is recorded', fix)];
  const path = `${HANDOFFS_FOLDER}${handoff.id}.json`;
  if (handoff.content !== content)
    return [block('handoff', 'stale: the change was edited after this handoff', fix, { path })];
  return [
    ...unwrittenSections(handoff.sections, design).map((problem) => block('handoff', problem, fix, { path })),
    // `handoff --write` refuses these. Earlier versions recorded them, and an upgrade must not block such a branch.
    ...unansweredCriteria(handoff.sections, design).map(
      (message): Finding => ({ code: 'mode/handoff', severity: 'note', path, message, fix }),
    ),
  ];
}
