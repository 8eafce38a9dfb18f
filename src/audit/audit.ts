// The audit, step by step: read the history, group the commits, apply the rules of gates/, and build the report.
import { basename } from 'node:path';
import { blocks, type Finding } from '../findings/finding.ts';
import type { AuditedCommit, AuditOptions, AuditReport, CommitStatus } from '../findings/json/audit.ts';
import { belongsToGate } from '../gates/waivers.ts';
import { installerCommand } from '../lib/package.ts';
import { count, shortId } from '../lib/text.ts';
import { Arrivals } from './arrivals.ts';
import { dateAndAuthorFilter, filterByPath, filterFlags, stateFilter } from './filters.ts';
import { type CommitNode, readGraph } from './graph.ts';
import { groupCommits } from './groups.ts';
import { openGitHistory } from './history/git.ts';
import type { History } from './history/history.ts';
import { nodeGitWalk } from './history/nodegit.ts';
import { resolveRange } from './history/range.ts';
import { type JudgedGroup, judgeGroups, mergeNoPlanFindings } from './judge.ts';
import { findLandings, notesHint, readNotes } from './landings.ts';
import { judgeLandedModes } from './modes.ts';
import { Outcomes, withoutFix } from './outcomes.ts';
import { describeRecords } from './plans.ts';
import { tracePolicies } from './policies.ts';
import { readRecords } from './records.ts';
import { replayGroups } from './replay.ts';
import { rerun } from './rerun.ts';
import { findSkipped } from './skipped.ts';
import { traceSquashes } from './squashes.ts';
import { COMMIT_STATUSES, statusOf } from './status.ts';
import { type AuditTarget, findAuditTarget, judgeUnmerged, markTargetCommits } from './target.ts';

export async function openHistory(folder: string, engine: AuditOptions['engine']): Promise<History> {
  const history = openGitHistory(folder);
  return engine === 'nodegit' ? { ...history, walk: await nodeGitWalk(history.repo, folder) } : history;
}

/** The whole range is judged before any filter applies, so a filter never changes what is said about a commit. */
export async function buildReport(options: AuditOptions, showStep = (_step: string) => {}): Promise<AuditReport> {
  const { cwd = process.cwd(), range = 'HEAD', engine = 'git' } = options;
  const [isInPeriod, isInState] = [dateAndAuthorFilter(options), stateFilter(options)];
  const history = await openHistory(cwd, engine);
  const spans = await resolveRange(history, range);
  const notes = readNotes(history.repo);
  const graph = await readGraph(history, spans, {
    onRead: (total) => showStep(`Reading commits: ${total}`),
    comparedWith: notes.size > 0 ? (id) => notes.get(id)?.before : undefined,
  });
  const { nodes } = graph;

  showStep(`Checking ${count(nodes.length, 'commit')}`);
  await tracePolicies(history, graph);
  const records = await readRecords(history, nodes);
  const target = nodes[0] && (await findAuditTarget(history, nodes[0]));
  markTargetCommits(graph, target);
  const landings = findLandings(graph, notes);
  const arrivals = new Arrivals(nodes, records, landings);
  const groups = await judgeGroups(history, await groupCommits(history, nodes, records, target, landings, arrivals));
  await judgeLandedModes(history, nodes, landings);
  const groupOf: (JudgedGroup | undefined)[] = nodes.map(() => undefined);
  for (const group of groups) for (const { index } of group.nodes) groupOf[index] = group;
  const outcomes = new Outcomes(graph, records, target, await findSkipped(history, nodes, groupOf), landings);
  const hints = await traceSquashes(history, nodes, target, outcomes);
  const outcomeOf = (node: CommitNode) => outcomes.of(node, groupOf[node.index]);
  const onTip = target ? await missedOnBranch(history, nodes, target, outcomeOf) : [];

  const chosen = await filterByPath(history, nodes.filter(isInPeriod), options, cwd);
  const listed = chosen
    .map((node) => ({ node, commit: node.index === 0 ? withBlocks(outcomeOf(node), onTip) : outcomeOf(node) }))
    .filter(({ commit }) => isInState(commit));
  if (options.rerun) {
    await rerun(history.repo.root, listed, showStep);
    await replayGroups(history, groups, new Map(listed.map(({ node, commit }) => [node, commit])), showStep);
  }

  const unattested = listed.filter(
    ({ node, commit }) => commit.gap && !commit.landing && !target?.unmerged.has(node.id),
  );
  hints.push(...notesHint(history.repo, target, unattested.length));
  const clean = listed.filter(({ commit }) => !commit.gap && !commit.landing);
  const inferred = clean.filter(({ node }) => arrivals.isInferred(node));
  hints.push(...inferenceNote(inferred.length));
  const content = {
    findings: [...historyFindings(history, nodes), ...hints, ...(chosen.length > 0 ? [] : [nothingAudited(nodes)])],
    commits: listed.map(({ commit }) => commit),
    ...describeRecords(new Set(listed.map(({ node }) => groupOf[node.index])), groups, records),
  };
  return {
    version: 1,
    repository: basename(history.repo.root),
    range,
    tip: spans[0]?.tips[0] ?? '',
    filters: filterFlags(options),
    totals: totalsOf(content),
    ...content,
  };
}

/** If the range holds a whole unmerged branch and no commit of it is blocked, whatever blocks the branch as a whole. */
async function missedOnBranch(
  history: History,
  nodes: readonly CommitNode[],
  target: AuditTarget,
  outcomeOf: (node: CommitNode) => AuditedCommit,
): Promise<Finding[]> {
  const { unmerged } = target;
  const branch = nodes.filter(({ id }) => unmerged.has(id));
  const isBlocked = (node: CommitNode) =>
    outcomeOf(node).findings.some((finding) => blocks(finding) && !belongsToGate(finding.code, 'evidence'));
  if (!branch[0] || branch.length < unmerged.size || branch.some(({ id }) => history.shallow.has(id))) return [];
  return branch.some(isBlocked) ? [] : mergeNoPlanFindings(await judgeUnmerged(history, branch[0], target));
}

function withBlocks(commit: AuditedCommit, found: readonly Finding[]): AuditedCommit {
  const detail = 'Found by judging the branch as a whole, as its push is. For the fix: git gates verify';
  const findings = found.map((finding) => ({ ...withoutFix(finding), detail }));
  return found.length > 0 ? { ...commit, findings: [...commit.findings, ...findings], gap: true } : commit;
}

function totalsOf({
  commits,
  findings,
  plans,
  waivers,
}: Pick<AuditReport, 'commits' | 'findings' | 'plans' | 'waivers'>) {
  const statuses = Object.fromEntries(COMMIT_STATUSES.map((status) => [status, 0])) as Record<CommitStatus, number>;
  for (const commit of commits) statuses[statusOf(commit)] += 1;
  const gaps = findings.filter(blocks).length + commits.filter(({ gap }) => gap).length;
  return { commits: commits.length, ...statuses, gaps, plans: plans.length, waivers: waivers.length };
}

/** History does not record pushes, so a clean trail of such commits proves less than one with notes. */
function inferenceNote(commits: number): Finding[] {
  if (commits === 0) return [];
  const unconfirmed =
    "that their plans were unused, that no undone edit had landed, and the whole change's size and risk mode";
  const message = `no note or merge shows what landed together with ${count(commits, 'commit')}. Not confirmed: ${unconfirmed}`;
  return [{ code: 'audit/inferred', severity: 'note', message }];
}

/** A mistyped path or a reversed range must not read as a clean trail. */
function nothingAudited({ length }: readonly CommitNode[]): Finding {
  const why =
    length > 0 ? `the filters leave none of the range's ${count(length, 'commit')}` : 'the range has no commit';
  return { code: 'audit/empty', severity: 'warn', message: `nothing was audited: ${why}` };
}

function historyFindings({ shallow }: History, nodes: readonly CommitNode[]): Finding[] {
  const findings: Finding[] = [];
  const cut = nodes.find(({ id, parents }) => parents.length === 0 && shallow.has(id));
  if (cut) {
    const message = `this clone is shallow: what ${shortId(cut.id)} changed, and all before it, is not audited`;
    findings.push({ code: 'audit/shallow', severity: 'block', message, fix: 'Get the rest: git fetch --unshallow' });
  }
  if (nodes.length > 0 && !nodes.some(({ policy }) => policy.isInstalled)) {
    const message = 'the gates were not installed anywhere in this range';
    findings.push({
      code: 'audit/not-installed',
      severity: 'warn',
      message,
      fix: `Install them: ${installerCommand()}`,
    });
  }
  return findings;
}
