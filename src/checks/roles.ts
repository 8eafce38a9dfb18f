// What a check is for. Nothing else decides whether a check is a test or a build.
import { declaredRole } from '../config/check-order.ts';
import type { Check } from '../config/schema.ts';
import type { TestReport } from '../reports/report.ts';

export type Role = 'test' | 'build' | 'other';

/** `report` is what a run of the check gave, where the caller has one. */
export function roleOf(name: string, check: Check, report?: TestReport): Role {
  return declaredRole(name, check) ?? (report ? 'test' : 'other');
}
