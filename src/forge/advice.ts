// Words a pull request's verdict for someone who has only a browser or a fresh clone.
import { blocks, type Finding } from '../findings/finding.ts';
import { listSome, printable, shellQuote } from '../lib/text.ts';
import { markdownBlock, markdownText } from '../output/markdown.ts';
import { nameToAccept, needsWords, waitsForPerson } from '../records/reviews.ts';
import { isOutsidePlan } from '../verdict/fix-hints.ts';
import type { Verdict } from '../verdict/verdict.ts';
import type { ForgeAnswer, Outcome } from './verify.ts';

/** Where the reader is. */
export interface Reader {
  number: number;
  /** The command that gives a fresh clone `git gates`, if it is known. */
  setup?: string;
}

const HEAD_DIGITS = 12;

const waitingIn = ({ findings }: Verdict): Finding[] => findings.filter(blocks).filter(waitsForPerson);

/** What a reviewer must write, beyond approving. */
function linesToPaste({ verdict, answer }: Outcome): string[] {
  const names = new Set(waitingIn(verdict).filter(needsWords).map(nameToAccept));
  return [...(answer?.approvalLines ?? []), ...[...names].map((name) => `/gates accept ${printable(name)}`)];
}

/** Whoever opened the pull request cannot review it. */
function whoMayReview({ reviewers, answer }: Outcome): string[] {
  return reviewers.filter((login) => login.toLowerCase() !== answer?.pullRequest.author.toLowerCase());
}

function request(outcome: Outcome): string {
  const others = whoMayReview(outcome);
  const who = others.length === 1 ? others[0] : `one of ${listSome(others)}`;
  return outcome.answer?.approvalLines ? `ask ${who} for a comment` : `ask ${who} for an approving review`;
}

function approvalSteps(outcome: Outcome, { number, setup }: Reader): string[] {
  const head = outcome.verdict.branchState.range.tip?.slice(0, HEAD_DIGITS);
  const command = `git gates approve --pull-request ${number} --head ${head}`;
  const inClone = [
    `have a person run, in any clone: ${command}`,
    ...(setup ? [`a fresh clone first needs: ${setup}`] : []),
  ];
  if (whoMayReview(outcome).length === 0) return inClone;
  const lines = linesToPaste(outcome);
  return lines.length > 0 ? [`${request(outcome)} that has these lines:`, ...lines] : [request(outcome)];
}

/** The usual fixes are for a checkout of the branch. */
export function withAdvice(outcome: Outcome, reader: Reader): Verdict {
  const [first, ...rest] = approvalSteps(outcome, reader);
  const fix = [
    'Not needed?  undo it and push; in a checkout of the branch, this gives the command: git gates verify',
    `Needed?      ${first}`,
    ...rest.map((line) => `             ${line}`),
  ].join('\n');
  const { verdict } = outcome;
  const findings = verdict.findings.map((finding) => (waitsForPerson(finding) ? { ...finding, fix } : finding));
  return { ...verdict, findings, scopeFix: findings.some(isOutsidePlan) ? fix : undefined };
}

function checkoutCommand({ pullRequest: { fork, sourceBranch }, headRef }: ForgeAnswer): string {
  if (sourceBranch && !fork) return `git switch ${shellQuote(sourceBranch)}`;
  return `git fetch origin ${headRef} && git switch --detach FETCH_HEAD`;
}

/** For the fixes that only a checkout can carry out. */
export function checkoutAdvice({ verdict, answer }: Outcome, { number, setup }: Reader): string[] {
  if (verdict.findings.filter(blocks).every(waitsForPerson)) return [];
  const checkout = answer ? checkoutCommand(answer) : `check out pull request ${number}`;
  return [
    `Run these commands in a checkout of the branch. In a fresh clone: ${checkout}${setup ? `, then: ${setup}` : ''}`,
  ];
}

/** The part of the summary that tells a reviewer what their review will do. */
export function reviewSection(outcome: Outcome): string[] {
  const names = [...new Set(waitingIn(outcome.verdict).map(nameToAccept))];
  if (whoMayReview(outcome).length === 0 || names.length === 0) return [];
  const lines = linesToPaste(outcome);
  const sentence = `Nobody has agreed to ${listSome(names)}. To accept that, ${request(outcome)}`;
  return [
    '### Waiting for a review',
    markdownText(`${sentence}${lines.length > 0 ? ' that has these lines:' : '.'}`),
    ...(lines.length > 0 ? [markdownBlock(lines.join('\n'), 'text')] : []),
  ];
}
