// A finding, which is what every gate returns, and the decision and exit code that a list of them leads to.
import { type CodeWith, FINDING_CODES, type FindingCode, type Severity } from './codes.ts';

export type { CodeWith, FindingCode, Severity };
export type Decision = 'APPROVE' | 'CONDITIONAL' | 'BLOCK';

/** A code with a severity that the registry does not give it does not compile. */
export type Rating =
  | { code: CodeWith<'block'>; severity: 'block' }
  | { code: CodeWith<'warn'>; severity: 'warn' }
  | { code: CodeWith<'note'>; severity: 'note' };

export type Finding = FindingDetails & Rating;

export interface FindingDetails {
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

export const blocks = (finding: { severity: Severity }): boolean => finding.severity === 'block';

function mayWarn(code: FindingCode): code is CodeWith<'warn'> {
  const severities: readonly Severity[] = FINDING_CODES[code];
  return severities.includes('warn');
}

/** The same finding as a warning. One whose code never warns stays as it is. */
export function asWarning<Found extends Finding>(finding: Found, fix = finding.fix): Found {
  return mayWarn(finding.code) ? { ...finding, severity: 'warn', ...(fix && { fix }) } : finding;
}

export function decide(findings: readonly Finding[]): Decision {
  if (findings.some(blocks)) return 'BLOCK';
  return findings.some((finding) => finding.severity === 'warn') ? 'CONDITIONAL' : 'APPROVE';
}

export function exitCodeOf(findings: readonly { severity: Severity }[]): number {
  return findings.some(blocks) ? 1 : 0;
}
