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

const PICKS_TESTS = /(?<!\S)--?(?:test\.)?(?:run|skip|short|list|exec|overlay)\b\S*/;

/** `go env -w` saves flags for every project of the user. The variable takes their place, and is part of a result's key. */
export function savedGoFlags(report: TestReport, root: string): NoResultReason | undefined {
  if (process.env.GOFLAGS || !report.some(({ runner }) => runner === 'go')) return undefined;
  const [flag] = PICKS_TESTS.exec(runProgram('go', ['env', 'GOFLAGS'], { cwd: root }).stdout) ?? [];
  if (!flag) return undefined;
  return {
    kind: 'cut-short',
    why: `Go's saved flags have ${flag}, so tests may fail elsewhere that did not run here`,
    fix: 'Remove them, then confirm it: go env -u GOFLAGS && git gates check',
  };
}
