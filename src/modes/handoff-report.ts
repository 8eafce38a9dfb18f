// The parts of a handoff that come from git and the checks, and the whole handoff as Markdown.
import { realBase } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
import { resultFindings } from '../checks/format.ts';
import { isProven } from '../checks/result.ts';
import { checkTree } from '../checks/run.ts';
import { openStore } from '../checks/store.ts';
import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { printable, shortId } from '../lib/text.ts';
import { markdownBlock, markdownCode, markdownTable } from '../output/markdown.ts';
import type { Handoff } from '../records/kinds.ts';
import { taskTitles } from '../records/task.ts';
import { modeOfChanges } from './assess.ts';
import { formatSections, type Sections } from './handoff.ts';
import { intentOf } from './intent.ts';
import { bullets, documentOf, fileBullets, section } from './markdown.ts';
import { findingLines } from './review.ts';
import type { Proof } from './test-first.ts';

/** The part of a handoff that git knows. It is worked out anew each time, so no record holds it. */
export function handoffFacts(repo: Repo, branchState: BranchState, content: string) {
  const { range, changes, approvals, waivers } = branchState;
  const { mode, lowered } = modeOfChanges(branchState);
  const reviews = branchState.reviews.filter((review) => review.content === content);
  return {
    title: taskTitles(approvals) || printable(range.branch ?? 'HEAD'),
    base: range.base,
    mode,
    intent: intentOf(repo, branchState),
    changes: changes.map(({ path, kind }) => ({ path, kind })),
    decisions: [
      ...approvals.flatMap(({ id, by, conditions = [] }) => [
        `${id} approved by ${by}`,
        ...conditions.map((text) => `approved on condition: ${text}`),
      ]),
      ...(lowered?.grownBy.length === 0 ? [`lowered from ${lowered.from} by ${lowered.by}: ${lowered.reason}`] : []),
      ...waivers
        .filter((each) => each.content === content)
        .map(({ gate, by, reason }) => `${gate} waived by ${by}: ${reason}`),
      ...reviews.map(({ reviewer }) => `reviewed by ${reviewer}`),
    ],
    reviewFindings: reviews.flatMap(findingLines),
  };
}

export function formatHandoff(facts: ReturnType<typeof handoffFacts>, sections: Sections, ledger: Ledger): string {
  const rows = ledger.map(({ type, command, exit }) => [type, markdownCode(command), String(exit ?? 'not run')]);
  const excerpts = ledger.flatMap(({ type, command, excerpt }) =>
    excerpt ? `${type}, ${markdownCode(command)}:\n\n${markdownBlock(excerpt)}` : [],
  );
  return documentOf([
    `# Handoff: ${facts.title}`,
    bullets([
      `${facts.mode} mode, intent ${facts.intent}, since ${shortId(facts.base)}`,
      ...facts.decisions.map(printable),
    ]),
    ...formatSections(sections),
    section('Changed files', [fileBullets(facts.changes)]),
    section('Review findings', [bullets(facts.reviewFindings)]),
    section(
      'Evidence ledger',
      rows.length > 0 ? [markdownTable(['Type', 'Command', 'Exit code'], rows), ...excerpts] : [],
    ),
  ]);
}

type Ledger = Handoff['ledger'];

function subjectOf(repo: Repo, { range }: BranchState, config: Config) {
  const tree = git(repo, ['rev-parse', `${range.tree}^{tree}`]);
  return { ...config, tree, commit: range.tip, base: realBase(range) };
}

/** The stored results, without running anything. */
export function storedLedger(repo: Repo, branchState: BranchState, config: Config): Ledger {
  const store = openStore(repo, subjectOf(repo, branchState, config));
  return Object.entries(config.checks).map(([name, { run }]) => {
    return { type: 'check', command: run, exit: store.read(name)?.exit ?? null, excerpt: '' };
  });
}

/** A ledger is committed, so it holds none of a check's output, which may show values from the environment. */
export async function runLedger(repo: Repo, branchState: BranchState, config: Config) {
  const results = await checkTree(repo, subjectOf(repo, branchState, config));
  const ledger: Ledger = results.filter(isProven).map(({ command, exit }) => {
    return { type: 'check', command, exit, excerpt: '' };
  });
  return { ledger, findings: results.flatMap(resultFindings) };
}

export function proofLedger(proof: Proof): Ledger {
  if (proof.state !== 'proven') return [];
  const { command, exit, commit, isImportError } = proof;
  const onBase = `Failed on the base's source${isImportError ? ', but only because an import is missing' : ''}.`;
  const where = commit ? `Failed on ${shortId(commit)}, which changed only tests.` : onBase;
  return [{ type: 'test-first', command, exit, excerpt: where }];
}
