// What a check is for. Nothing else decides whether a check is a test or a build.
import type { Check } from '../config/schema.ts';
import type { TestReport } from '../reports/report.ts';

export type Role = 'test' | 'build' | 'other';

/** `report` is what a run of the check gave, where the caller has one. */
export function roleOf(name: string, check: Check, report?: TestReport): Role {
  if (check.role) return check.role;
  if (name === 'test' || name === 'build') return name;
  return report ? 'test' : 'other';
}
