// Builds a tree that mixes files of the base and the tip, and runs a test check on it. Test-first runs the new tests on
// the old code, and the test guard's replay runs the old tests on the new code.
import { type Range, realBase } from '../branch/range.ts';
import type { Config } from '../config/schema.ts';
import type { Change } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { loadTree } from '../git/worktree.ts';
import { namedChecks, runChecks } from './execute.ts';
import type { CheckResult } from './result.ts';

/** A file to put into a tree. Zeros for its id and mode remove it. */
export type TreeEdit = Pick<Change, 'path' | 'newId' | 'newMode'>;

export type RunConfig = Pick<Config, 'checks' | 'isolate'>;

export interface RunContext {
  config: RunConfig;
  range: Range;
}

const BUILDS = /build|compile|generate|codegen/i;

export function treeWith(repo: Repo, start: string, edits: readonly TreeEdit[]): Promise<string> {
  return withPrivateIndex(repo, (indexed) => {
    loadTree(indexed, start);
    const input = edits.map(({ newMode, newId, path }) => `${newMode} ${newId}\t${path}\0`).join('');
    git(indexed, ['update-index', '-z', '--index-info'], { input });
    return git(indexed, ['write-tree']);
  });
}

/**
 * Runs a check in a copy, after any build that it needs, and gives the first result that is not a pass. Nothing is
 * stored, so a control run that fails in the copy cannot replace the tip's real result.
 */
export async function runInCopy(repo: Repo, { config, range }: RunContext, name: string, tree: string) {
  const names = Object.keys(config.checks);
  // A config from before `after` relies on the order of its checks.
  const builds = names.slice(0, names.indexOf(name)).filter((earlier) => BUILDS.test(earlier));
  const checks = namedChecks(config.checks, config.checks[name]?.after.length ? [name] : [...builds, name]);
  const options = { tree, isolate: config.isolate, base: realBase(range), inCopy: true, quiet: true };
  const { results } = await runChecks(repo, options, checks);
  return (results.find(({ state }) => state !== 'passed') ?? results.at(-1)) as CheckResult;
}
