// The Markdown summary of a verdict for a pull request. It leads with what a reviewer would not expect from the plan.
import { realBase } from '../branch/range.ts';
import type { BranchState } from '../branch/state.ts';
import { countWords } from '../checks/format.ts';
import { findUnaffected } from '../checks/skip.ts';
import { openStore, type StoredResult } from '../checks/store.ts';
import type { Finding } from '../findings/finding.ts';
import { judgeClaims } from '../gates/evidence.ts';
import { trailerValues } from '../git/commit.ts';
import type { Repo } from '../git/repo.ts';
import { printableLines, shortId } from '../lib/text.ts';
import { bySeverity, placeOf } from '../output/findings.ts';
import { markdownBlock, markdownCode, markdownTable, markdownText } from '../output/markdown.ts';
import { duration } from '../output/progress.ts';
import { parseRecords } from '../records/kinds.ts';
import { entryKey, entryLabel, isApproval, type PlanRecord } from '../records/record.ts';
import { firstApprovalOf } from '../records/task.ts';
import { EVIDENCE_KEY, evidenceTrailer, parseEvidence, planTrailer } from '../records/trailers.ts';
import { isOutsidePlan } from './fix-hints.ts';
import { summaryOf } from './format.ts';
import { type Guide, readingGuide } from './guide.ts';
import { guideMarkdown } from './guide-format.ts';
import type { Verdict, VerdictOptions } from './verdict.ts';

// GitHub drops a job summary of over 1 MiB whole.
const TABLE_BYTES = 100_000;
const BLOCK_BYTES = 50_000;
const CELL_LENGTH = 1000;

/** `forReviewer` is more Markdown, which goes after the reading guide. */
export function pullRequestSummary(
  verdict: Verdict,
  { guide, checks, trailers }: PullRequestEvidence,
  forReviewer: readonly string[] = [],
): string {
  const { branchState, decision, findings } = verdict;
  const { tip, tree, target } = branchState.range;
  const against = target ? ` against ${markdownCode(target.label)}` : '';
  const additions = table(['File', 'Change', 'Approved by', 'When', 'Reason given'], additionRows(branchState, guide));
  return [
    `## Gates: ${decision}`,
    `${text(summaryOf(branchState, findings))}. Judged at ${shortId(tip ?? tree)}${against}.`,
    guideMarkdown(guide, '###'),
    ...forReviewer,
    ...section('Added after the first approval', additions),
    ...section('Findings', describeFindings(verdict)),
    ...section('Evidence', table(['Check', 'Command', 'Result here', "The tip's trailer"], checks.map(checkRow))),
    ...section('Trailers for a squash message', decision === 'BLOCK' ? [] : squashBlock(branchState, trailers)),
  ].join('\n\n');
}

function describeFindings({ findings, scopeFix }: Verdict): string[] {
  const isOnlyForGuide = ({ code, allowed }: Finding) => allowed !== undefined || code === 'scope/unmentioned';
  const listed = bySeverity(findings.filter((finding) => !isOnlyForGuide(finding)));
  const rows = listed.map((finding) => [
    finding.severity === 'block' ? '**block**' : finding.severity,
    finding.path === undefined ? '' : code(placeOf(finding)),
    text(finding.message),
    code(finding.code),
  ]);
  // A detail may be a check's output, in which the forge masks secrets only in the job's log.
  const details = listed.some(({ detail }) => detail) ? ["The details are in the job's log."] : [];
  const fixes = new Set(listed.flatMap((finding) => (isOutsidePlan(finding) ? scopeFix : finding.fix) ?? []));
  return [...table(['Severity', 'File', 'Finding', 'Code'], rows), ...details, ...fenced([...fixes])];
}

/** Each entry and accepted test finding that a task gained after its first approval, with the record that first had it. */
function additionRows({ added, approvals }: BranchState, guide: Guide): string[][] {
  const unexplained = new Set(guide.first.map(({ path }) => path));
  const records = parseRecords(added).approval.filter(isApproval);
  return approvals.flatMap((approval) => {
    // Approving an edited plan replaces the earlier approval, which stays on the branch.
    const versions = new Set([approval]);
    for (const { replaces } of versions) {
      const replaced = records.find(({ id }) => id === replaces);
      if (replaced) versions.add(replaced);
    }
    const oldest = [...versions].at(-1);
    const row = ({ by, at }: PlanRecord, path: string, change: string, reason = '') => [
      code(path),
      change,
      text(by),
      code(at.replace(/T(\d\d:\d\d).*Z$/, ' $1 UTC')),
      text(reason),
    ];
    const isAddition = firstApprovalOf(approval, approvals) !== undefined;
    const firstWith = new Map(
      [...versions].flatMap((record) => record.entries.map((entry) => [entryKey(entry), record])),
    );
    const files = approval.entries.flatMap((entry) => {
      const first = firstWith.get(entryKey(entry)) ?? approval;
      const change = entry.kind === 'any' ? 'add or modify' : entry.kind;
      const reason = unexplained.has(entry.path) ? '' : entry.reason;
      return isAddition || first !== oldest ? [row(first, entryLabel(entry), change, reason)] : [];
    });
    const tests = isAddition ? (approval.tests ?? []) : [];
    return [...files, ...tests.map(({ path, name }) => row(approval, path, '**test weakened**', name))];
  });
}

function checkRow({ name, command, result, claim }: CheckEvidence): string[] {
  const outcome = result && (result.exit === 0 ? 'passed' : `**failed** with exit ${result.exit}`);
  const counts = result?.report ? ` (${countWords(result.report)})` : '';
  return [code(name), code(command), result ? `${outcome} in ${duration(result.ms)}${counts}` : 'none', claim];
}

function squashBlock({ range: { target, base } }: BranchState, trailers: readonly string[]): string[] {
  if (trailers.length === 0 || !target || target.commit === base) return fenced(trailers, '\n');
  const warning = `${markdownCode(target.label)} has moved on, so a squash makes another tree and this evidence will read as stale. Update the branch first.`;
  return [warning, ...fenced(trailers, '\n')];
}

const section = (title: string, blocks: string[]) => (blocks.length > 0 ? [`### ${title}`, ...blocks] : []);

const clipped = (value: string) => (value.length > CELL_LENGTH ? `${value.slice(0, CELL_LENGTH)}…` : value);
const text = (value: string) => markdownText(clipped(value));
const code = (value: string) => markdownCode(clipped(value));

function table(headings: readonly string[], rows: readonly string[][]): string[] {
  const shown = fitting(rows, TABLE_BYTES, (row) => row.join(' | '));
  return [...(shown.length > 0 ? [markdownTable(headings, shown)] : []), ...leftOut(rows.length - shown.length)];
}

/** One code block with as many of the parts as fit. */
function fenced(parts: readonly string[], separator = '\n\n'): string[] {
  const shown = fitting(
    parts.map((part) => printableLines(part)),
    BLOCK_BYTES,
    String,
  );
  const body = shown.join(separator);
  return [...(body ? [markdownBlock(body, 'text')] : []), ...leftOut(parts.length - shown.length)];
}

/** Never cuts an item, since someone might paste half a command. */
function fitting<Item>(items: readonly Item[], maxBytes: number, textOf: (item: Item) => string): Item[] {
  let bytes = 0;
  return items.filter((item) => {
    bytes += Buffer.byteLength(textOf(item));
    return bytes <= maxBytes;
  });
}

const leftOut = (amount: number) => (amount > 0 ? [`${amount} more: \`git gates verify\` prints every finding.`] : []);

interface CheckEvidence {
  name: string;
  command: string;
  /** This machine's result on the tip's content, if it has one. */
  result: StoredResult | undefined;
  /** What the tip's trailer says: passed, failed, stale or missing. Or `skipped`, where none is needed. */
  claim: string;
}

interface PullRequestEvidence {
  guide: Guide;
  checks: CheckEvidence[];
  /** Whole lines for a squash commit's message. */
  trailers: string[];
}

/** Reads stored results and trailers; it runs no check. */
export function pullRequestEvidence(
  repo: Repo,
  { branchState, config, findings }: Verdict,
  source: VerdictOptions['evidence'],
): PullRequestEvidence {
  const { range } = branchState;
  const { tip, tree } = range;
  const store = openStore(repo, { ...config, tree, base: realBase(range) });
  const skipped = findUnaffected(repo, { ...config, tree }, range);
  const values = tip ? trailerValues(repo, tip, EVIDENCE_KEY) : [];
  const checks = Object.entries(config.checks).map(([name, { run: command }]): CheckEvidence => {
    if (skipped.includes(name)) return { name, command, result: undefined, claim: 'skipped' };
    const claim = judgeClaims(values, tree, name, command)[0]?.code.replace('evidence/', '') ?? 'passed';
    return { name, command, result: source === 'run' ? store.read(name) : undefined, claim };
  });
  const claimed = new Set(checks.flatMap(({ name, claim }) => (claim === 'passed' ? name : [])));
  const evidence =
    source === 'run'
      ? checks.flatMap(({ name, command, result }) =>
          result?.exit === 0 ? evidenceTrailer({ name, command, how: 'reused', ...result }, tree) : [],
        )
      : values.flatMap((value) => {
          const read = parseEvidence(value);
          return read && claimed.has(read.check) && tree.startsWith(read.tree) ? `${EVIDENCE_KEY}: ${value}` : [];
        });
  const guide = readingGuide(repo, branchState, findings);
  return { guide, checks, trailers: [...evidence, ...branchState.approvals.map(({ id }) => planTrailer(id))] };
}
