// What Go keeps outside the repository, and what could make its tests pass without running.
import { runProgram } from '../lib/program.ts';
import type { TestReport } from '../reports/report.ts';
import type { NoResultReason } from './result.ts';

/**
 * Go reuses a test's pass without regard to what its subprocesses read, such as the program that it builds.
 * GODEBUG is part of that cache's key, but not of the build cache's, and an unknown setting in it does nothing.
 */
export function withoutGoTestCache({ GODEBUG }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { GODEBUG: [GODEBUG, `gatesrun=${Math.random().toString(36).slice(2)}`].filter(Boolean).join(',') };
}

/** These fit a build to its machine or change what it prints. Any other flag may pick tests or code, as `-tags` does. */
const NEUTRAL_FLAGS = new Set(['mod', 'modcacherw', 'buildvcs', 'trimpath', 'p', 'parallel', 'timeout', 'v']);

function isNeutral(flag: string): boolean {
  const setting = flag.replace(/^-+/, '');
  return setting === 'count=1' || NEUTRAL_FLAGS.has(setting.split('=')[0] as string);
}

/** `go env -w` saves flags for every project of the user. The variable takes their place, and is part of a result's key. */
export function savedGoFlags(report: TestReport, root: string): NoResultReason | undefined {
  if (process.env.GOFLAGS || !report.some(({ runner }) => runner === 'go')) return undefined;
  const saved = runProgram('go', ['env', 'GOFLAGS'], { cwd: root }).stdout.split(/\s+/);
  const flag = saved.find((each) => each && !isNeutral(each));
  if (!flag) return undefined;
  return {
    kind: 'cut-short',
    why: `Go's saved flags have ${flag}, so tests may fail elsewhere that did not run here`,
    fix: `Put what the tests need in the check's "run". Remove the saved flags and confirm it: go env -u GOFLAGS && git gates check`,
  };
}
