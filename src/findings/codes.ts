// The registry of finding codes. A test checks docs/findings.md against it.

export type Severity = 'block' | 'warn' | 'note';

/** The severities that each code may have. */
export const FINDING_CODES = {
  'scope/no-plan': ['block', 'warn'],
  'scope/unplanned': ['block', 'warn'],
  'scope/wrong-kind': ['block', 'warn'],
  'scope/unplanned-definition': ['block', 'warn'],
  'scope/unmentioned': ['note'],
  'scope/forbidden': ['block', 'warn'],
  'scope/protected': ['block', 'warn'],
  'scope/stale-target': ['warn'],
  'scope/renamed': ['warn'],
  'scope/allowed': ['note'],
  'scope/untouched': ['note'],

  'history/refused': ['block'],

  'tests/disabled': ['block', 'warn'],
  'tests/changed': ['block', 'warn'],
  'tests/accepted': ['note'],
  'tests/unchecked': ['block', 'warn', 'note'],

  'approval/invalid': ['block', 'warn'],
  'approval/rejected': ['block'],
  'approval/unsigned': ['block'],
  'approval/tampered': ['block'],
  'approval/shallow': ['block', 'warn'],
  'approval/conditions': ['warn'],
  'approval/stale-waiver': ['note'],
  'review/accepted': ['note'],
  'review/ignored': ['note'],
  waived: ['warn'],
  'config/invalid': ['block'],
  'config/no-signer': ['block'],
  'config/target-invalid': ['warn'],
  'config/target-missing': ['warn'],
  'config/behind': ['note'],

  'evidence/failed': ['block'],
  'evidence/missing': ['block'],
  'evidence/stale': ['block'],
  'evidence/masked': ['block'],
  'evidence/cut-short': ['block'],
  'evidence/no-tests': ['block'],
  'evidence/contradicted': ['block', 'warn'],
  'evidence/unstamped': ['note'],
  'evidence/uncovered': ['warn'],
  'evidence/skipped': ['note'],

  'adr/status': ['block', 'warn'],
  'adr/date': ['block', 'warn'],
  'adr/relation': ['block', 'warn'],
  'adr/unknown-target': ['block'],
  'adr/one-sided': ['block', 'note'],
  'adr/duplicate-id': ['block', 'warn'],
  'adr/cycle': ['block'],
  'adr/removed': ['block', 'warn'],
  'adr/index': ['block'],

  'mode/approval': ['block'],
  'mode/design': ['block'],
  'mode/rollback': ['block'],
  'mode/branch': ['block'],
  'mode/tdd': ['block', 'warn', 'note'],
  'mode/review': ['block', 'warn'],
  'mode/handoff': ['block', 'note'],

  'install/tools': ['block'],
  'install/hooks-off': ['block'],
  'install/wiring': ['block', 'warn', 'note'],
  'install/drill': ['block'],
  'install/target': ['block', 'warn'],
  'install/gates-nothing': ['warn'],
  'install/no-check': ['warn'],
  'install/missing-command': ['block'],
  'install/no-op': ['block', 'warn'],
  'install/masked': ['block', 'warn'],
  'install/copy': ['warn', 'note'],
  'install/watch-mode': ['warn'],
  'install/unmatched-path': ['warn'],
  'install/agents': ['note'],
  'install/ci': ['warn'],

  'audit/shallow': ['block'],
  'audit/not-rerun': ['block'],
  'audit/not-installed': ['warn'],
  'audit/empty': ['warn'],
  'audit/merge-untested': ['warn'],
  'audit/unfetched': ['note'],
  'audit/inferred': ['note'],
  'audit/odd-bytes': ['note'],
} as const satisfies Record<string, readonly Severity[]>;

export type FindingCode = keyof typeof FINDING_CODES;

/** The codes that may have this severity. */
export type CodeWith<Wanted extends Severity> = {
  [Code in FindingCode]: Wanted extends (typeof FINDING_CODES)[Code][number] ? Code : never;
}[FindingCode];
