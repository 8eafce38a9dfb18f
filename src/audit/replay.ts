// `audit --rerun`: makes the test guard's runs for each group of commits, as its push did or should have done.
import { checkTree } from '../checks/run.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import type { AuditedCommit } from '../findings/json/audit.ts';
import { diffTrees } from '../git/diff.ts';
import { openRepo, type Repo } from '../git/repo.ts';
import { shortId } from '../lib/text.ts';
import { applyReviews } from '../records/reviews.ts';
import { pathsOf } from '../test-guard/compare.ts';
import { judgeTestRuns } from '../test-guard/runs.ts';
import { changedPaths, lastMerged } from './changes.ts';
import { type CommitNode, NONE } from './graph.ts';
import type { History } from './history/history.ts';
import type { JudgedGroup } from './judge.ts';
import { waiversCovering, withoutFix } from './outcomes.ts';

/** Adds what the runs find to the listed commits that touched the file, or else to their group's last commit. */
export async function replayGroups(
  history: History,
  groups: readonly JudgedGroup[],
  listed: ReadonlyMap<CommitNode, AuditedCommit>,
  show: (step: string) => void,
): Promise<void> {
  const repo = openRepo(history.repo.root);
  for (const group of groups.filter(({ nodes }) => nodes.some((node) => listed.has(node)))) {
    const findings = await replayGroup(repo, group, show);
    if (findings.length === 0) continue;
    const touched = await changedPaths(history, group.nodes);
    for (const finding of findings) {
      const causes = group.nodes.filter((node) => touched.get(node)?.includes(finding.path ?? ''));
      const blamed = causes.length > 0 ? causes : group.nodes.filter(({ isRecordsOnly }) => !isRecordsOnly).slice(-1);
      for (const node of blamed) addFinding(listed.get(node), finding);
    }
  }
}

async function replayGroup(repo: Repo, group: JudgedGroup, show: (step: string) => void): Promise<Finding[]> {
  const { facts, from, nodes, landing } = group;
  // Tests that came in with a merge of the target were answered for there.
  const base = landing ? from : (lastMerged(nodes) ?? from);
  const tip = nodes.at(-1) as CommitNode;
  const config = tip.policy.config;
  if (!base || !config || facts.changes.length === 0 || facts.policy.tests.guard === 'off') return [];

  show(`Running the earlier tests on ${shortId(tip.id)}`);
  // The guard compares with the tip's results, and a filter may have left the tip out.
  await checkTree(repo, { ...config, tree: tip.tree, commit: tip.id, base: base.id, inCopy: true, quiet: true });
  const state = {
    policy: facts.policy,
    changes: [...facts.changes],
    approvals: [...facts.approvals],
    rejections: [...facts.rejections],
    waivers: [...waiversCovering(tip, group)],
    range: { base: base.id, tip: tip.id, tree: tip.tree, ontoTarget: false },
  };
  const findings = await judgeTestRuns(repo, state, { config, source: 'run', quiet: true, isRunner: true });
  // A merge among its commits brings files for which another group answers.
  const brought = pathsOf(diffTrees(repo, base.id, tip.id));
  for (const { path } of facts.changes) brought.delete(path);
  const own = findings.filter(({ path = '' }) => !brought.has(path));
  return applyReviews(own, landing?.reviews ?? NONE).map(withoutFix);
}

function addFinding(commit: AuditedCommit | undefined, finding: Finding): void {
  if (!commit) return;
  commit.findings = [...commit.findings, finding];
  commit.gap ||= blocks(finding);
}
