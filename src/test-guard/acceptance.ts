// Gives the test guard's findings their severity under `tests.guard`, and applies a person's answers to them.
import type { BranchState } from '../branch/state.ts';
import type { Finding } from '../findings/finding.ts';
import { sha256 } from '../lib/hash.ts';
import type { PlanRecord } from '../records/record.ts';

export interface TestProblem {
  code: 'tests/disabled' | 'tests/changed' | 'tests/unchecked';
  path: string;
  line?: number;
  /** The test's name with its suites, or what else the person is asked about. It goes into the record. */
  name: string;
  /** What the person is asked to accept, such as the test's code. An acceptance lapses when this changes. */
  content: string;
  /** The new code of each test that passes only as edited. A record may accept these one by one. */
  bodies?: string[];
  message: string;
  /** The old and the new expectation, as lines of a diff. */
  excerpt?: string;
  detail?: string;
}

/** The names under which a person is asked about a file's whole edit, where no single test is to blame. */
export const WHOLE_EDIT = { unchecked: 'an edit that was not replayed', changed: 'what the tests expect' };

const FIX =
  'Make the test pass as it was. If it is wrong or obsolete, say so, and have a person run: git gates approve';
const FIX_UNCHECKED = 'Have a person read the edit and run: git gates approve';

export function judgeTestProblems(
  problems: readonly TestProblem[],
  { policy, approvals, rejections }: Pick<BranchState, 'policy' | 'approvals' | 'rejections'>,
): Finding[] {
  const accepting = recordFinder(approvals);
  const declining = recordFinder(rejections);
  return problems.map((problem): Finding => {
    const { code, path, line, name, content, bodies = [], message } = problem;
    const detail = [problem.excerpt, problem.detail].filter(Boolean).join('\n') || undefined;
    // An edit that was replayed on one machine may be unchecked on another, and is still the same edit.
    const digestOf = (text: string) =>
      sha256(`${code === 'tests/unchecked' ? 'tests/changed' : code}\0${text}`).slice(0, 32);
    const test = { name, digest: digestOf(content) };
    const ofEach = bodies.map((body) => accepting({ path, digest: digestOf(body) }));
    // A person who was shown some tests has not accepted that others in the file hide a failure later.
    const namesTests = code === 'tests/disabled' || bodies.length > 0;
    const names = namesTests ? [name, ...Object.values(WHOLE_EDIT)] : [undefined];
    const whole = names.map((each) => accepting({ path, name: each, digest: test.digest })).find(Boolean);
    const approval = whole ?? (ofEach.every(Boolean) ? ofEach[0] : undefined);
    // Editing the test once more does not lift a no.
    const rejection = declining({ path, digest: test.digest }) ?? declining({ path, name });

    const isAccepted = approval && !(rejection && rejection.at > approval.at);
    if (isAccepted)
      return {
        code: 'tests/accepted',
        severity: 'note',
        path,
        line,
        message: `${message}; accepted by ${approval.by}`,
      };
    const finding = { code, path, line, detail, test, fix: code === 'tests/unchecked' ? FIX_UNCHECKED : FIX };
    if (!rejection) return { ...finding, severity: policy.tests.guard === 'warn' ? 'warn' : 'block', message };
    const { by, reason = '' } = rejection;
    return {
      ...finding,
      severity: 'block',
      message: `${message}; declined by ${by}: ${reason}`,
      declined: { by, reason },
    };
  });
}

export const isAboutTests = ({ code }: Finding): boolean => code.startsWith('tests/');

/** A plan's record only repeats the tests of the one that it replaces, so nobody saw the file then. */
export const acceptsTestsIn = ({ kind, tests = [] }: PlanRecord, path: string): boolean =>
  kind === 'changes' && tests.some((test) => test.path === path);

type RecordedTest = Partial<NonNullable<PlanRecord['tests']>[number]>;

/** Makes a function that gives the latest record with a test that has these fields. */
function recordFinder(records: readonly PlanRecord[]): (test: RecordedTest) => PlanRecord | undefined {
  const keyOf = ({ path, name, digest }: RecordedTest) => JSON.stringify([path, name, digest]);
  const latest = new Map<string, PlanRecord>();
  for (const record of records) {
    for (const { path, name, digest } of record.tests ?? []) {
      latest.set(keyOf({ path, name, digest }), record);
      latest.set(keyOf({ path, name }), record);
      latest.set(keyOf({ path, digest }), record);
    }
  }
  return (test) => latest.get(keyOf(test));
}
