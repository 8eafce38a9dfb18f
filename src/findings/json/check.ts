// What `check --json` prints.
import type { Decision, Finding } from '../finding.ts';

export interface CheckJson {
  decision: Decision;
  findings: Finding[];
  checks: {
    check: string;
    command: string;
    state: 'passed' | 'failed' | 'unproven' | 'skipped';
    exit?: number;
    /** How many tests passed and were skipped, where the runner said. */
    tests?: number;
    skipped?: number;
    ms?: number;
    how?: 'ran' | 'copy' | 'reused';
    log?: string;
  }[];
}
