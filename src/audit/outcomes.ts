// The report's entry for each commit: its evidence, plans, waivers and findings, and whether it is a gap.
import type { Check, Config } from '../config/schema.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import type { AuditedCommit, AuditedEvidence, CommitState, Exemption } from '../findings/json/audit.ts';
import { skippedNotes } from '../gates/affected.ts';
import { claimResult } from '../gates/evidence.ts';
import { applyWaivers, belongsToGate, waivedChecks, waivedEvidence } from '../gates/waivers.ts';
import { isPlanRecord, type Waiver } from '../records/record.ts';
import { parseEvidence } from '../records/trailers.ts';
import { type CommitNode, type Graph, isMerge, NONE } from './graph.ts';
import type { JudgedGroup } from './judge.ts';
import type { Landing } from './landings.ts';
import type { Records, StoredRecord } from './records.ts';
import type { AuditTarget } from './target.ts';
import { evidenceOf } from './trailers.ts';

interface EvidenceVerdict {
  state: CommitState;
  exempt?: Exemption;
  branch?: AuditedCommit['branch'];
  findings: readonly Finding[];
}

type Checks = readonly [name: string, check: Check][];

const WORST_FIRST = ['malformed', 'failed', 'stale'] as const;
const PASSED: EvidenceVerdict = { state: 'passed', findings: NONE };
const MISSING: EvidenceVerdict = { state: 'missing', findings: NONE };

const UNKNOWN_PLAN: Finding = {
  code: 'approval/invalid',
  severity: 'warn',
  message: 'names a plan that has no valid record here',
};

const MERGE_UNTESTED: Finding = {
  code: 'audit/merge-untested',
  severity: 'warn',
  message: 'passed on its branch; the merged tree was not tested',
};

const isAboutEvidence = (finding: Finding) =>
  finding.code === MERGE_UNTESTED.code || (blocks(finding) && belongsToGate(finding.code, 'evidence'));

function failedInCi({ check, exit }: AuditedEvidence): Finding {
  return {
    code: 'evidence/failed',
    severity: 'block',
    message: `${check} failed in CI on the landed tree, with exit ${exit}`,
  };
}

/** A fix is for the checkout of a branch, and does not apply to a commit in history. */
export const withoutFix = ({ fix: _, restoreFrom: __, ...finding }: Finding): Finding => finding;

/** What the trailers of several commits say, by the tree that they are about. */
export class EvidenceByTree {
  private readonly claims = new Map<string, AuditedEvidence[]>();

  of({ tree }: CommitNode): readonly AuditedEvidence[] {
    return this.claims.get(tree.slice(0, 16)) ?? NONE;
  }

  addOwn({ tree, claims }: CommitNode): void {
    for (const claim of claims.evidence) if (claim.state !== 'stale') this.add(tree, claim);
  }

  addEarlier({ claims }: CommitNode): void {
    for (const value of claims.earlier) {
      const tree = parseEvidence(value)?.tree;
      if (tree) this.add(tree, evidenceOf(value, tree));
    }
  }

  private add(tree: string, claim: AuditedEvidence): void {
    const key = tree.slice(0, 16);
    this.claims.set(key, [...(this.claims.get(key) ?? []), claim]);
  }
}

export class Outcomes {
  /** The configs that the target has had, oldest first. */
  private readonly targetConfigs: Config[];
  /** What later commits record about earlier ones: results from the background, and `stamp`'s for pushed commits. */
  private readonly stampedLater = new EvidenceByTree();
  /** The commits that a later commit of their branch has passed after. Filled only if some check was left pending. */
  private readonly beforeAPass = new Set<CommitNode>();
  /** Most commits share their list of evidence with their neighbours, so it is judged once for each config. */
  private readonly passedUnder = new WeakMap<readonly AuditedEvidence[], Config>();
  /** The squashes whose branch passed. squashes.ts fills this in. */
  readonly squashed = new Map<CommitNode, Pick<AuditedCommit, 'branch'> & { isSameTree: boolean }>();
  /** The results for a squash's own tree on its branch, passing or not. A waiver of one check needs the others' passes. */
  readonly evidenceOnBranch = new Map<CommitNode, readonly AuditedEvidence[]>();

  constructor(
    { nodes, boundary }: Graph,
    private readonly records: Records,
    target: AuditTarget | undefined,
    /** The checks that `onlyIfChanged` skipped. */
    readonly skipped: Map<CommitNode, string[]>,
    private readonly landings: ReadonlyMap<CommitNode, Landing>,
  ) {
    const configs = [...boundary, ...nodes.toReversed()].map(({ onTarget, policy }) => onTarget && policy.config);
    this.targetConfigs = [...new Set([...configs, target?.config])].filter((config) => typeof config === 'object');
    for (const node of nodes) {
      if (node.tree === node.before) this.stampedLater.addOwn(node);
      this.stampedLater.addEarlier(node);
    }
    if (!nodes.some(({ claims }) => claims.pending.length > 0)) return;
    for (const node of nodes) {
      const [parent] = node.parents;
      const isCovered = this.beforeAPass.has(node) || this.passes(node, this.allEvidence(node));
      if (parent && isCovered) this.beforeAPass.add(parent);
    }
  }

  of(node: CommitNode, group: JudgedGroup | undefined): AuditedCommit {
    const commit = this.byTrailers(node, group);
    const landing = this.landings.get(node);
    return landing && group ? this.withNote({ ...commit, landing: landing.summary }, landing, group) : commit;
  }

  /** What CI saw on the landed tree settles the evidence of every commit that landed with it. */
  private withNote(commit: AuditedCommit, landing: Landing, group: JudgedGroup): AuditedCommit {
    const { evidence } = landing;
    const isLast = commit.sha === landing.commit.id;
    const due = this.checksDue(landing.commit, landing.commit.policy.config);
    const isExcused = excuseEvidence(evidence, due, waiversCovering(landing.commit, group)) !== undefined;
    if (this.passes(landing.commit, evidence) || isExcused) {
      const findings = commit.findings.filter((finding) => !isAboutEvidence(finding));
      const lacksOwn = commit.state === 'missing' || commit.state === 'stale';
      return {
        ...commit,
        exempt: commit.exempt ?? (lacksOwn ? 'attested' : undefined),
        findings,
        gap: findings.some(blocks),
      };
    }
    const failures = isLast ? evidence.filter(({ state }) => state === 'failed').map(failedInCi) : NONE;
    return failures.length > 0 ? { ...commit, findings: [...commit.findings, ...failures], gap: true } : commit;
  }

  private byTrailers(node: CommitNode, group: JudgedGroup | undefined): AuditedCommit {
    const { state, exempt, branch, findings: aboutEvidence } = this.judgeEvidence(node);
    const waivers = group ? waiversCovering(node, group) : NONE;
    const lacksEvidence = state !== 'passed' && !exempt;
    const evidence = this.evidenceOnBranch.get(node) ?? node.claims.evidence;
    const excused = lacksEvidence
      ? excuseEvidence(evidence, this.checksDue(node, node.policy.config), waivers)
      : undefined;
    const unknown = node.claims.plans.every((id) => this.records.has(id)) ? NONE : [UNKNOWN_PLAN];
    const notes = node.isRecordsOnly ? NONE : skippedNotes(this.skipped.get(node) ?? NONE);
    const found = [...(excused ?? aboutEvidence), ...notes, ...node.findings, ...unknown];
    const findings = found.length > 0 ? applyWaivers(waivers, found).map(withoutFix) : NONE;
    const named = plansNamedBy(node);
    const isInferred = named.length === 0 && group?.approvals.length && !group.blamed.has(node);
    return {
      sha: node.id,
      date: isoDate(node.time),
      author: node.author,
      subject: node.subject,
      state,
      exempt,
      branch,
      evidence: node.claims.pending.length > 0 ? this.allEvidence(node) : node.claims.evidence,
      plans: isInferred ? group.approvals.map(({ id }) => id) : named,
      inferred: isInferred ? true : undefined,
      waivers: waivers.length > 0 ? waivers.map(({ id }) => id) : NONE,
      findings,
      gap: (lacksEvidence && !excused) || findings.some(blocks),
    };
  }

  /** Whether the commit needs evidence, and nothing in the range says how its tree did. */
  isUntested(node: CommitNode): boolean {
    if (this.landings.get(node)?.evidence.length) return false;
    const { state, exempt } = this.judgeEvidence(node);
    const known = [...(node.claims.squashed ?? NONE), ...this.stampedLater.of(node)];
    return !exempt && (state === 'missing' || state === 'stale') && !known.some((claim) => claim.state === 'failed');
  }

  /** A commit's state comes from its own trailers and its pending checks; an exemption says why it needs no better one. */
  private judgeEvidence(node: CommitNode): EvidenceVerdict {
    const verdict = this.judgeTrailers(node, node.claims.evidence);
    const { state } = verdict;
    if (verdict === PASSED || state === 'failed' || state === 'malformed') return verdict;
    if (node.claims.pending.length > 0) {
      const late = this.judgePending(node);
      if (late) return late;
    }
    const isStamped = this.passes(node, this.stampedLater.of(node));
    if (state === 'passed') return isStamped ? PASSED : verdict;
    const { branch, isSameTree } = this.squashed.get(node) ?? {};
    const exempt = this.exemptionOf(node) ?? (isStamped || isSameTree ? 'same-tree' : undefined);
    if (exempt) return { state, exempt, branch, findings: NONE };
    return branch ? { state, branch, findings: [...verdict.findings, MERGE_UNTESTED] } : verdict;
  }

  private allEvidence(node: CommitNode): readonly AuditedEvidence[] {
    return [...node.claims.evidence, ...this.stampedLater.of(node)];
  }

  /** The results of its pending checks are in later commits. A run that was cancelled has none, and a later pass stands in. */
  private judgePending(node: CommitNode): EvidenceVerdict | undefined {
    const evidence = this.allEvidence(node);
    const verdict = this.judgeTrailers(node, evidence);
    if (verdict === PASSED || verdict.state === 'failed') return verdict;
    const others = this.checksDue(node, node.policy.config).filter(([name]) => !node.claims.pending.includes(name));
    const isSuperseded = this.beforeAPass.has(node) && judgeChecks(evidence, others) === PASSED;
    return isSuperseded ? { state: 'missing', exempt: 'later-pass', findings: NONE } : undefined;
  }

  private exemptionOf(node: CommitNode): Exemption | undefined {
    const { isInstalled, config } = node.policy;
    if (!isInstalled) return 'before-install';
    if (node.isRecordsOnly) return 'records-only';
    if (config && !this.checksDue(node, config).some(([, { when }]) => when === 'commit')) return 'no-checks';
    const wasTested = isMerge(node)
      ? node.parents.some(
          (parent) => parent.tree === node.tree && this.passes(node, lastTested(parent).claims.evidence),
        )
      : this.passes(node, node.claims.squashed);
    return wasTested ? 'same-tree' : undefined;
  }

  passes(node: CommitNode, evidence: readonly AuditedEvidence[] = NONE): boolean {
    return this.judgeTrailers(node, evidence) === PASSED;
  }

  private checksDue(node: CommitNode, config: Config | undefined): Checks {
    const checks = Object.entries(config?.checks ?? {});
    const skipped = this.skipped.get(node);
    return skipped ? checks.filter(([name]) => !skipped.includes(name)) : checks;
  }

  /** A branch that is behind its target runs the target's newer checks, so those count as well as the commit's own. */
  private judgeTrailers(node: CommitNode, evidence: readonly AuditedEvidence[]): EvidenceVerdict {
    if (evidence.length === 0) return MISSING;
    const { config } = node.policy;
    if (config && this.passedUnder.get(evidence) === config) return PASSED;
    const verdict = judgeChecks(evidence, this.checksDue(node, config));
    if (config && verdict === PASSED && !this.skipped.has(node)) this.passedUnder.set(evidence, config);
    if (verdict.findings.length === 0) return verdict;
    const text = JSON.stringify(config);
    const position = this.targetConfigs.findIndex((each) => JSON.stringify(each) === text);
    // A config that the target never had is the branch's own edit.
    const newer = position < 0 ? [] : this.targetConfigs.slice(position + 1);
    const isFor = (policy: Config) =>
      evidence.some(({ check = '' }) => check in policy.checks) &&
      judgeChecks(evidence, this.checksDue(node, policy)) === PASSED;
    return newer.some(isFor) ? PASSED : verdict;
  }
}

/** The warnings that replace a commit's evidence, if all checks are waived, or all that did not pass. */
function excuseEvidence(
  claims: readonly AuditedEvidence[],
  due: Checks,
  waivers: readonly Waiver[],
): Finding[] | undefined {
  const waived = waivedChecks(waivers);
  const evidence = claims.filter(({ check = '' }) => !waived.has(check));
  const checks = due.filter(([name]) => !waived.has(name));
  const othersPassed = waived.size > 0 && judgeChecks(evidence, checks) === PASSED;
  return waivedEvidence(waivers) ?? (othersPassed ? [...waived.values()] : undefined);
}

/** Every `commit` check needs a trailer. A `push` check needs none, but one that it has must be for its command. */
function judgeChecks(evidence: readonly AuditedEvidence[], checks: Checks): EvidenceVerdict {
  const worst = WORST_FIRST.find((state) => evidence.some((claim) => claim.state === state));
  if (worst) return { state: worst, findings: NONE };

  const findings: Finding[] = [];
  let state: CommitState = 'passed';
  for (const [name, { run, when }] of checks) {
    const result = claimResult(evidence, name, run);
    if (result === 'missing' && when === 'commit') {
      state = 'missing';
      findings.push({ code: 'evidence/missing', severity: 'block', message: `no trailer for ${name}` });
    } else if (result === 'other-command') {
      const message = `the trailer for ${name} is not for the config's command: ${run}`;
      findings.push({ code: 'evidence/missing', severity: 'block', message });
    }
  }
  return findings.length > 0 ? { state, findings } : PASSED;
}

const DAY_SECONDS = 24 * 3600;
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));
const dayTexts = new Map<number, string>();

/** As `2026-12-25T09:30:00Z`. This takes a fraction of the time of `toISOString`, which shows in a long history. */
function isoDate(seconds: number): string {
  const day = Math.floor(seconds / DAY_SECONDS);
  if (!dayTexts.has(day)) dayTexts.set(day, new Date(seconds * 1000).toISOString().slice(0, 'YYYY-MM-DDT'.length));
  const hour = TWO_DIGITS[Math.floor(seconds / 3600) % 24];
  const minute = TWO_DIGITS[Math.floor(seconds / 60) % 60];
  return [dayTexts.get(day), hour, ':', minute, ':', TWO_DIGITS[seconds % 60], 'Z'].join('');
}

/** The commit that has a branch's results, where the branch ends with records or with a forge's merges. */
export function lastTested(tip: CommitNode): CommitNode {
  let node = tip;
  for (let parent = testedAs(node); parent; parent = testedAs(node)) node = parent;
  return node;
}

/** No result depends on the records, and a merge that changes nothing on one side has that side's. */
function testedAs(node: CommitNode): CommitNode | undefined {
  if (node.isRecordsOnly) return node.parents[0];
  const isUntestedMerge = isMerge(node) && node.claims.evidence.length === 0;
  return isUntestedMerge ? node.parents.findLast(({ tree }) => tree === node.tree) : undefined;
}

const isConfirmedWaiver = ({ oldestWaived }: StoredRecord) => oldestWaived !== undefined;

/** A waiver is for the content that its approver saw, so it covers the commits before it and none after. */
export function waiversCovering(node: CommitNode, { trusted }: JudgedGroup): readonly Waiver[] {
  if (!trusted.some(isConfirmedWaiver)) return NONE;
  const covers = (stored: StoredRecord) => {
    if (stored.oldestWaived === undefined || stored.oldestWaived < node.index) return false;
    return node.records.includes(stored) || (stored.addedBy?.index ?? Infinity) < node.index;
  };
  return trusted.filter(covers).map(({ record }) => record as Waiver);
}

function plansNamedBy({ claims, records, gateChanges }: CommitNode): readonly string[] {
  if (gateChanges.length === 0) return claims.plans;
  const added = records.map(({ record }) => record).filter(isPlanRecord);
  return [...new Set([...claims.plans, ...added.map(({ id }) => id)])];
}
