// Judges an unmerged branch as a whole, as `verify` does. The rest of the audit has to infer which commits were pushed
// together and trusts their trailers; here the branch and its target are known, so nothing is inferred.
import { reconcileWithMerge } from '../branch/merge.ts';
import { CONFIG_PATH, isRecordPath, SIGNERS_PATH } from '../config/paths.ts';
import { interpretConfig } from '../config/read.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { applyWaivers, waiversFor } from '../gates/waivers.ts';
import type { Change } from '../git/diff.ts';
import { judgeModeFacts, needsDigest } from '../modes/index.ts';
import { digestOfPatch } from '../records/content.ts';
import { parseRecords, type RecordFile } from '../records/kinds.ts';
import { classifyRecordChanges, judgeRecords, tamperedRecord } from '../records/rules.ts';
import { signerOf } from '../records/signature.ts';
import { type CommitNode, readCommits } from './graph.ts';
import type { HistoryCommit } from './history/commit.ts';
import { commitsIn, emptyTreeLike, type History, type Remerged, readNewContents } from './history/history.ts';
import { judgeChanges } from './judge.ts';
import type { AuditTarget } from './target.ts';

/** What would block a push of `tip` on scope, records, waivers, config, or the records that its risk mode needs. */
export async function judgeUnmerged(history: History, tip: CommitNode, target: AuditTarget): Promise<Finding[]> {
  const policy = target.config ?? tip.policy.config;
  if (!policy) return [];
  const [ownFile, targetSigners] = await history.read([
    `${tip.tree}:${CONFIG_PATH}`,
    `${target.commit}:${SIGNERS_PATH}`,
  ]);
  const signers = target.config ? String(targetSigners ?? '') : tip.policy.signers;

  const base = (await baseTree(history, target.unmerged)) ?? emptyTreeLike(tip.id);
  const [diff = []] = await history.diff([[base, tip.tree]]);
  const { added, tampered } = await readRecordChanges(history, diff, target);
  const records = judgeRecords(added, policy, (record) => Boolean(signerOf(record, signers)));
  const facts = {
    ...records,
    policy,
    adopting: !target.config,
    changes: (await changesOnMerge(history, tip, target, diff)).filter(({ path }) => !isRecordPath(path)),
    before: [base, target.commit],
    tree: tip.tree,
    own: { ...interpretConfig(ownFile), signers: () => tip.policy.signers },
  };
  const content = needsDigest(records) ? digestOfPatch(await history.patch([base, tip.tree])) : undefined;
  const found = [
    ...tampered.map(({ path }) => tamperedRecord(path, target.commit)),
    ...records.findings,
    ...(await judgeChanges(history, [facts])).flat(),
    ...(policy.modes.enforce ? judgeModeFacts(facts, { content }) : []),
  ];
  return applyWaivers(waiversFor(records.waivers, content ?? ''), found).filter(blocks);
}

/** The part of the diff that the target lacks, and the files that it reaches because the target has renamed them. */
async function changesOnMerge(history: History, tip: CommitNode, target: AuditTarget, diff: readonly Change[]) {
  const [{ id, tree }] = (await readCommits(history, [target.commit])) as [HistoryCommit];
  const [{ differing, conflicts }] = (await history.remerge([{ parents: [id, tip.id], tree }])) as [Remerged];
  const unknown = { oldId: '0', newId: '0', oldMode: '100644', newMode: '100644' };
  const added = diff.filter(({ kind }) => kind === 'add').map(({ path }) => path);
  const onTarget = await history.read(added.map((path) => `${tree}:${path}`));
  const isNew = new Set(added.filter((_, index) => onTarget[index] === undefined));
  const merged = [...differing]
    .sort()
    .map((path): Change => ({ path, kind: isNew.has(path) ? 'add' : 'modify', ...unknown }));
  return reconcileWithMerge(diff, merged, [...conflicts]);
}

/** The tree of the merge base: of the merged parents of the branch's commits, those that no other one contains. */
async function baseTree(history: History, unmerged: AuditTarget['unmerged']): Promise<string | undefined> {
  const ids = [...new Set([...unmerged.values()].flatMap(({ parents }) => parents))].filter((id) => !unmerged.has(id));
  const bases: string[] = [];
  for (const tip of ids) {
    const hidden = ids.filter((id) => id !== tip);
    if (hidden.length === 0 || (await commitsIn(history, { tips: [tip], hidden })).length > 0) bases.push(tip);
  }
  const [newest] = (await readCommits(history, bases.sort())).sort((a, b) => b.time - a.time);
  return (bases.length > 1 ? await history.mergeBases(bases) : undefined) ?? newest?.tree;
}

async function readRecordChanges(history: History, diff: readonly Change[], target: AuditTarget) {
  const changes = diff.filter(({ path, kind }) => isRecordPath(path) && kind !== 'delete');
  const contents = await readNewContents(history, changes);
  const fileOf = ({ path, newId }: Change): RecordFile => ({ path, content: contents.get(newId) as Buffer });
  const landed = new Map<string, Set<string>>();
  for (const change of changes) {
    const file = fileOf(change);
    const versions = await landedVersions(history, target, file);
    const isSame = versions.some((content) => content.equals(file.content));
    if (versions.length > 0) landed.set(file.path, new Set(isSame ? [change.newId] : []));
  }
  const { fresh, tampered } = classifyRecordChanges(changes, landed);
  return { added: fresh.map(fileOf), tampered };
}

/** What the target has held at a record's path. An approval cannot have landed before the base that it names. */
async function landedVersions(history: History, { commit }: AuditTarget, file: RecordFile): Promise<Buffer[]> {
  const [approval] = parseRecords([file]).approval;
  const since = approval?.base && (await history.resolve(approval.base));
  const commits = approval ? await commitsIn(history, { tips: [commit], hidden: since ? [since] : [] }) : [];
  const versions = await history.read([commit, ...commits.map(({ tree }) => tree)].map((id) => `${id}:${file.path}`));
  return versions.filter((content) => content !== undefined);
}
