// `audit --rerun`: runs the checks of past commits again, and compares the results with their trailers.
import { readsBase } from '../checks/base.ts';
import { resultFindings } from '../checks/format.ts';
import { type CheckResult, isProven } from '../checks/result.ts';
import { checkTree } from '../checks/run.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import type { AuditedCommit } from '../findings/json/audit.ts';
import { isBareRepo, openRepo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { shellQuote, shortId } from '../lib/text.ts';
import type { CommitNode } from './graph.ts';
import { withoutFix } from './outcomes.ts';

/** Runs the checks of each commit's own config on its own tree, in a copy, and updates the commit's entry. */
export async function rerun(
  root: string,
  listed: readonly { node: CommitNode; commit: AuditedCommit }[],
  show: (step: string) => void,
) {
  if (isBareRepo(root)) {
    throw new GatesError(
      '--rerun needs a working tree to take dependencies from, and this repository is bare',
      `Run it in a clone: git clone ${shellQuote(root)}`,
    );
  }
  const repo = openRepo(root);
  const testable = listed.flatMap(({ commit, node: { id, tree, policy, isRecordsOnly, parents, before } }) =>
    policy.config && !isRecordsOnly ? { commit, id, tree, config: policy.config, base: parents[0]?.id ?? before } : [],
  );
  const known = new Map<string, CheckResult[]>();
  for (const [index, { commit, id, tree, config, base }] of testable.entries()) {
    show(`Testing ${shortId(id)} again, ${index + 1} of ${testable.length}`);
    const request = { ...config, tree, commit: id, base, force: true, inCopy: true, quiet: true };
    const key = Object.values(config.checks).some(readsBase) ? `${tree} ${base}` : tree;
    const results = known.get(key) ?? (await checkTree(repo, request));
    known.set(key, results);
    if (results.length > 0) Object.assign(commit, withResults(commit, results));
  }
}

function withResults(commit: AuditedCommit, results: readonly CheckResult[]): AuditedCommit {
  const added = results.flatMap((result) => compare(commit, result));
  // A new run makes up for evidence that is missing or stale, but does not cancel a recorded failure.
  const isProvenNow = added.length === 0 && (commit.state === 'missing' || commit.state === 'stale');
  const isSettled = ({ code }: Finding) =>
    code === 'audit/merge-untested' ? results.every(isProven) : isProvenNow && code === 'evidence/missing';
  const findings = [...commit.findings.filter((finding) => !isSettled(finding)), ...added];
  return {
    ...commit,
    findings,
    gap: (commit.gap && !isProvenNow) || findings.some(blocks),
    rerun: results.filter(isProven).map(({ name, exit }) => ({ check: name, exit })),
  };
}

function compare({ evidence }: AuditedCommit, result: CheckResult): Finding[] {
  if (result.state === 'unproven') {
    const { why, fix } = result.reason;
    return [
      { code: 'audit/not-rerun', severity: 'block', message: `${result.name} could not be run again: ${why}`, fix },
    ];
  }
  const claimed = (state: string) => evidence.some((claim) => claim.check === result.name && claim.state === state);
  if (result.state === 'passed') {
    const message = `the trailer says that ${result.name} failed, but it passes now`;
    return claimed('failed') ? [{ code: 'evidence/contradicted', severity: 'warn', message }] : [];
  }
  return resultFindings(result).map((failure) => withoutFix(claimed('passed') ? contradiction(failure) : failure));
}

function contradiction({ message, detail }: Finding): Finding {
  return {
    code: 'evidence/contradicted',
    severity: 'block',
    message: `the trailer claims a pass, but ${message}`,
    detail,
  };
}
