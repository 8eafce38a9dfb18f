// A finding, which is what every gate returns, and the decision and exit code that a list of them leads to.
import type { FindingCode, Severity } from './codes.ts';

export type { FindingCode, Severity };
export type Decision = 'APPROVE' | 'CONDITIONAL' | 'BLOCK';

export interface Finding {
  code: FindingCode;
  severity: Severity;
  path?: string;
  line?: number;
  /** One line: what is wrong. */
  message: string;
  /** Lines shown under the message, such as the end of a log. */
  detail?: string;
  /** What resolves it, ending in a command where there is one. Every block has a fix. */
  fix?: string;
  /** The commit from which to restore `path`. The verdict appends the command for that to `fix`. */
  restoreFrom?: string;
  /** On a finding of the test guard: the test or runner setting, and a digest of what a person would accept. */
  test?: { name: string; digest: string };
  /** On `scope/unmentioned` and `scope/unplanned-definition`: the definitions that it is about, such as `Bill.total`. */
  definitions?: string[];
  /** On a change outside the plan that a person has declined. */
  declined?: { by: string; reason: string };
  /** On a `review/accepted` note: the login of the reviewer. */
  reviewer?: string;
  /** On a `scope/allowed` note: the kind in `scope.allow` that covers the change. */
  allowed?: 'tests' | 'changelog' | 'docs' | 'versions';
  /** On a `waived` finding: the code that would have blocked, or `evidence` for all checks. */
  waived?: FindingCode | 'evidence';
}

export const blocks = (finding: Finding): boolean => finding.severity === 'block';

export function decide(findings: readonly Finding[]): Decision {
  if (findings.some(blocks)) return 'BLOCK';
  return findings.some((finding) => finding.severity === 'warn') ? 'CONDITIONAL' : 'APPROVE';
}

export function exitCodeOf(findings: readonly Finding[]): number {
  return findings.some(blocks) ? 1 : 0;
}
