// The registry of finding codes. A test checks docs/findings.md against it.

export type Severity = 'block' | 'warn' | 'note';

interface CodeDefinition {
  /** The severities that the manual gives for it. */
  severities: Severity[];
}

export const FINDING_CODES = {
  'scope/no-plan': { severities: ['block', 'warn'] },
  'scope/unplanned': { severities: ['block', 'warn'] },
  'scope/wrong-kind': { severities: ['block', 'warn'] },
  'scope/unplanned-definition': { severities: ['block', 'warn'] },
  'scope/unmentioned': { severities: ['note'] },
  'scope/forbidden': { severities: ['block'] },
  'scope/protected': { severities: ['block'] },
  'scope/stale-target': { severities: ['warn'] },
  'scope/renamed': { severities: ['warn'] },
  'scope/allowed': { severities: ['note'] },
  'scope/untouched': { severities: ['note'] },

  'history/refused': { severities: ['block'] },

  'tests/disabled': { severities: ['block', 'warn'] },
  'tests/changed': { severities: ['block', 'warn'] },
  'tests/accepted': { severities: ['note'] },
  'tests/unchecked': { severities: ['block', 'warn', 'note'] },

  'approval/invalid': { severities: ['block'] },
  'approval/rejected': { severities: ['block'] },
  'approval/unsigned': { severities: ['block'] },
  'approval/tampered': { severities: ['block'] },
  'approval/shallow': { severities: ['block', 'warn'] },
  'approval/conditions': { severities: ['warn'] },
  'approval/stale-waiver': { severities: ['note'] },
  'review/accepted': { severities: ['note'] },
  'review/ignored': { severities: ['note'] },
  waived: { severities: ['warn'] },
  'config/invalid': { severities: ['block'] },
  'config/no-signer': { severities: ['block'] },
  'config/target-invalid': { severities: ['warn'] },
  'config/target-missing': { severities: ['warn'] },
  'config/behind': { severities: ['note'] },

  'evidence/failed': { severities: ['block'] },
  'evidence/missing': { severities: ['block'] },
  'evidence/stale': { severities: ['block'] },
  'evidence/masked': { severities: ['block'] },
  'evidence/cut-short': { severities: ['block'] },
  'evidence/no-tests': { severities: ['block'] },
  'evidence/contradicted': { severities: ['block'] },
  'evidence/unstamped': { severities: ['note'] },
  'evidence/uncovered': { severities: ['warn'] },
  'evidence/skipped': { severities: ['note'] },

  'adr/status': { severities: ['block'] },
  'adr/date': { severities: ['block'] },
  'adr/relation': { severities: ['block', 'warn'] },
  'adr/unknown-target': { severities: ['block'] },
  'adr/one-sided': { severities: ['block'] },
  'adr/duplicate-id': { severities: ['block'] },
  'adr/cycle': { severities: ['block'] },
  'adr/removed': { severities: ['block'] },
  'adr/index': { severities: ['block'] },

  'mode/approval': { severities: ['block'] },
  'mode/design': { severities: ['block'] },
  'mode/rollback': { severities: ['block'] },
  'mode/branch': { severities: ['block'] },
  'mode/tdd': { severities: ['block', 'warn', 'note'] },
  'mode/review': { severities: ['block', 'warn'] },
  'mode/handoff': { severities: ['block', 'note'] },

  'install/tools': { severities: ['block'] },
  'install/hooks-off': { severities: ['block'] },
  'install/wiring': { severities: ['block', 'warn', 'note'] },
  'install/drill': { severities: ['block'] },
  'install/target': { severities: ['block', 'warn'] },
  'install/gates-nothing': { severities: ['warn'] },
  'install/no-check': { severities: ['warn'] },
  'install/missing-command': { severities: ['block'] },
  'install/no-op': { severities: ['block', 'warn'] },
  'install/masked': { severities: ['block', 'warn'] },
  'install/copy': { severities: ['warn', 'note'] },
  'install/watch-mode': { severities: ['warn'] },
  'install/unmatched-path': { severities: ['warn'] },
  'install/agents': { severities: ['note'] },
  'install/ci': { severities: ['warn'] },

  'audit/shallow': { severities: ['block'] },
  'audit/not-rerun': { severities: ['block'] },
  'audit/not-installed': { severities: ['warn'] },
  'audit/empty': { severities: ['warn'] },
  'audit/merge-untested': { severities: ['warn'] },
  'audit/unfetched': { severities: ['note'] },
  'audit/odd-bytes': { severities: ['note'] },
} satisfies Record<string, CodeDefinition>;

export type FindingCode = keyof typeof FINDING_CODES;
