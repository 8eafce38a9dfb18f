// What `git gates audit --json` prints.
import type { Finding } from '../finding.ts';

/** What a commit's own trailers say. */
export type CommitState = 'passed' | 'failed' | 'stale' | 'missing' | 'malformed';

/** Why a commit needs no evidence of its own. */
export type Exemption = 'before-install' | 'records-only' | 'same-tree' | 'later-pass' | 'no-checks' | 'attested';

/** What a reader sees: the state, unless the commit is exempt, or is a squash that passed only on its branch. */
export type CommitStatus = CommitState | 'branch-passed' | 'exempt' | 'before-install';

export interface AuditFilters {
  since?: string;
  until?: string;
  author?: string[];
  state?: (CommitStatus | 'gap')[];
  path?: string[];
}

export interface AuditOptions extends AuditFilters {
  /** A folder of the repository; by default the current one. Paths are relative to it. */
  cwd?: string;
  /** `TIP`, `BASE..TIP`, `ONE...OTHER` or `COMMIT^!`; by default `HEAD`. */
  range?: string;
  engine?: 'git' | 'nodegit';
  /** Run the checks of the listed commits again. */
  rerun?: boolean;
}

/** One trailer. A malformed one has only its `text`. */
export interface AuditedEvidence {
  check?: string;
  exit?: number;
  state: Exclude<CommitState, 'missing'>;
  /** How many tests passed and were skipped, where the runner said. */
  tests?: number;
  skipped?: number;
  how?: string;
  cmd?: string;
  text?: string;
}

/** What CI's note says of the change that a commit landed with. */
export interface AuditedLanding {
  /** The change's last commit, which has the note. */
  sha: string;
  pullRequest?: number;
  reviewers: string[];
  /** The results for that commit's tree. */
  evidence: AuditedEvidence[];
}

export interface AuditedCommit {
  sha: string;
  /** When it was committed, as `2026-12-25T09:30:00Z`. */
  date: string;
  author: string;
  subject: string;
  state: CommitState;
  exempt?: Exemption;
  /** For a squash, the commit that passed on its branch. That has the same tree if `exempt` is set, and otherwise not. */
  branch?: { ref: string; sha: string };
  evidence: readonly AuditedEvidence[];
  landing?: AuditedLanding;
  plans: readonly string[];
  /** The commit names no plan itself: `plans` comes from the commits around it. */
  inferred?: true;
  waivers: readonly string[];
  /** Whatever `state` does not already say. */
  findings: readonly Finding[];
  gap: boolean;
  rerun?: { check: string; exit: number }[];
}

export type SignatureState = 'valid' | 'invalid' | 'unchecked' | 'unsigned';

export interface AuditedRecord {
  id: string;
  approver: string;
  date: string;
  signature: SignatureState;
  /** Whose key made a valid signature; `approver` is only a claim. */
  signer?: string;
  /** The commit that added the record, where that lies in the range. */
  commit?: string;
}

export interface AuditedEntry {
  path: string;
  kind: 'add' | 'modify' | 'delete' | 'any';
  reason?: string;
  /** Where the entry grants only these definitions of the file. */
  definitions?: string[];
}

export interface AuditedPlan extends AuditedRecord {
  title: string;
  /** The plan's Goal section. */
  goal?: string;
  /** For an addition to a task, the id of the task's first approval. */
  addsTo?: string;
  decision: 'APPROVED' | 'CONDITIONAL' | 'REJECTED';
  /** A rejection of only the files and tests that it lists, not of the plan. */
  declinesFiles?: true;
  conditions: readonly string[];
  /** Why it was rejected. */
  reason?: string;
  /** The approver lowered the risk mode. */
  lowered?: { from: string; to: string; reason: string; files: string[] };
  planned: (AuditedEntry & { changed: number })[];
  /** The net change of the plan's commits. `entry` is the path of the entry that covers a file. */
  changed: {
    path: string;
    kind: 'add' | 'modify' | 'delete' | 'type';
    entry?: string;
    outside?: true;
    allowed?: Finding['allowed'];
    /** Whose review accepted a file that the plan does not cover. */
    reviewer?: string;
  }[];
  replacedBy?: string;
  /** How the scope differs from that of the plan which this one replaced or was added to. */
  growth?: { since: string; added: AuditedEntry[]; dropped: AuditedEntry[] };
}

export interface AuditedWaiver extends AuditedRecord {
  gate: string;
  reason: string;
}

export interface AuditReport {
  version: 1;
  repository: string;
  range: string;
  /** The commit at the range's end. */
  tip: string;
  /** The filters, as flags. */
  filters: string[];
  totals: Record<CommitStatus | 'commits' | 'gaps' | 'plans' | 'waivers', number>;
  /** About the history as a whole. */
  findings: Finding[];
  /** Newest first. */
  commits: AuditedCommit[];
  plans: AuditedPlan[];
  waivers: AuditedWaiver[];
}
