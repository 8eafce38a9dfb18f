// Gives the test guard's findings their severity under `tests.guard`, and applies the approvals that accept them.
import { createHash } from 'node:crypto';
import type { BranchState } from '../branch/state.ts';
import type { Finding } from '../findings/finding.ts';
import type { PlanRecord } from '../records/record.ts';

export type AcceptedTest = NonNullable<PlanRecord['tests']>[number];

export interface TestProblem {
  code: 'tests/disabled' | 'tests/changed';
  path: string;
  line?: number;
  /** The test's name with its suites, or the runner's setting. */
  name: string;
  /** What the person is asked to accept, such as the test's text. An acceptance lapses when this changes. */
  content: string;
  message: string;
  detail?: string;
}

const FIX =
  'Make the test pass as it was. If it is wrong or obsolete, say so, and have a person run: git gates approve';

/** Turns problems into findings. One that a person has accepted becomes a note. */
export function judgeTestProblems(
  problems: readonly TestProblem[],
  { policy, approvals, rejections }: Pick<BranchState, 'policy' | 'approvals' | 'rejections'>,
): Finding[] {
  const { guard } = policy.tests;
  if (guard === 'off') return [];
  const [accepted, declined] = [recordsByTest(approvals), recordsByTest(rejections)];
  return problems.map(({ code, name, content, message, ...place }): Finding => {
    const test = { name, digest: createHash('sha256').update(`${code}\0${content}`).digest('hex').slice(0, 32) };
    const key = keyOf({ path: place.path, ...test });
    const [approval, rejection] = [accepted.get(key), declined.get(key)];
    if (approval) {
      const { path, line } = place;
      return {
        code: 'tests/accepted',
        severity: 'note',
        path,
        line,
        message: `${message}; accepted by ${approval.by}`,
      };
    }
    const isBlock = guard !== 'warn' || rejection !== undefined;
    return {
      code,
      severity: isBlock ? 'block' : 'warn',
      ...place,
      message: rejection ? `${message}; declined by ${rejection.by}: ${rejection.reason}` : message,
      fix: FIX,
      test,
    };
  });
}

export const isAboutTests = ({ code }: Finding): boolean => code.startsWith('tests/');

const keyOf = ({ path, name, digest }: AcceptedTest) => [path, name, digest].join('\0');

function recordsByTest(records: readonly PlanRecord[]): Map<string, PlanRecord> {
  return new Map(records.flatMap((record) => (record.tests ?? []).map((test) => [keyOf(test), record] as const)));
}
