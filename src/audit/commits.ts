import { isPlanRecord, isWaiver, type Waiver } from '../approval/record.ts';
import { blocks, type Finding } from '../report/finding.ts';
import { applyWaivers, waivedEvidence } from '../verdict/waivers.ts';
import { judgeEvidence } from './evidence.ts';
import type { Node } from './graph.ts';
import type { Records } from './records.ts';
import type { AuditedCommit } from './report.ts';
import type { JudgedWork } from './scope.ts';

/** What a commit's work gives it. */
export interface Cover {
  work: JudgedWork;
  /** A waiver speaks of the content that its approver saw, so it reaches back and never forward. */
  waivers: readonly Waiver[];
  /** The plans for a commit that names none. */
  inferred: readonly string[];
}

const NONE: readonly never[] = [];

/** Leaves out the commits of works that have no record, which in a long history may be all of them. */
export function coversOf(works: readonly JudgedWork[], blamed: ReadonlySet<Node>): Map<Node, Cover> {
  const covers = new Map<Node, Cover>();
  for (const work of works.filter(({ records }) => records.size > 0)) {
    let cover: Cover = { work, waivers: NONE, inferred: work.approvals.map(({ id }) => id) };
    for (const node of work.nodes.toReversed()) {
      for (const stored of work.records.get(node) ?? NONE) {
        if (isWaiver(stored.record) && work.trusted.includes(stored)) {
          cover = { ...cover, waivers: [stored.record, ...cover.waivers] };
        }
      }
      covers.set(node, blamed.has(node) ? { ...cover, inferred: NONE } : cover);
    }
  }
  return covers;
}

export function auditCommit(node: Node, cover: Cover | undefined, records: Records): AuditedCommit {
  const { state, exempt, findings: evidenceFindings } = judgeEvidence(node);
  const waivers = cover?.waivers ?? NONE;
  let findings = evidenceFindings ? [...evidenceFindings, ...node.findings] : node.findings;
  let lacksEvidence = state !== 'passed' && !exempt;
  if (waivers.length > 0) {
    const waived = lacksEvidence && waivedEvidence(waivers);
    findings = [...(waived || NONE), ...applyWaivers(waivers, findings)];
    lacksEvidence &&= !waived;
  }

  const unknown = node.plans.filter((id) => !records.has(id));
  if (unknown.length > 0) findings = [...findings, UNKNOWN_PLAN];
  const named = plansOf(node, cover);
  const inferred = named.length === 0 && cover?.inferred.length ? cover.inferred : undefined;
  return {
    sha: node.id,
    date: `${new Date(node.time * 1000).toISOString().slice(0, -5)}Z`,
    author: node.author,
    subject: node.subject,
    state,
    exempt,
    evidence: node.evidence,
    plans: inferred ?? named,
    inferred: inferred && true,
    waivers: waivers.length > 0 ? waivers.map(({ id }) => id) : NONE,
    findings,
    gap: lacksEvidence || findings.some(blocks),
  };
}

const UNKNOWN_PLAN: Finding = {
  code: 'approval/invalid',
  severity: 'warn',
  message: 'names a plan that has no valid record here',
};

/** Those that it names, then those that it adds. */
function plansOf(node: Node, cover: Cover | undefined): readonly string[] {
  const own = node.gateChanges.length > 0 ? cover?.work.records.get(node) : undefined;
  if (!own) return node.plans;
  const added = own.map(({ record }) => record).filter(isPlanRecord);
  return [...new Set([...node.plans, ...added.map(({ id }) => id)])];
}
