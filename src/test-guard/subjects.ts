import { realBase } from '../branch/range.ts';
import { type NamedCheck, namedChecks } from '../checks/execute.ts';
import type { RunConfig } from '../checks/mixed-tree.ts';
import { type Role, roleOf } from '../checks/roles.ts';
import { openStore, type StoredResult } from '../checks/store.ts';
import { isDependencyFile, matchPaths } from '../gates/affected.ts';
import { waivedChecks, waivedEvidence } from '../gates/waivers.ts';
import type { Change } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { type GuardedBranch, type Restorable, readTestChange, type TestChange } from './change.ts';
import { countsFiles } from './compare.ts';
import type { Setting } from './settings.ts';

/** One test check, and what the change means for it. */
export interface Subject extends Pick<GuardedBranch, 'range'> {
  repo: Repo;
  config: RunConfig & { base?: string };
  check: NamedCheck;
  change: TestChange;
  role: Role;
  tip: StoredResult | undefined;
  edits: Restorable[];
  settings: Setting[];
}

export function findSubjects(repo: Repo, state: GuardedBranch, runConfig: RunConfig) {
  const { range, waivers } = state;
  const config = { ...runConfig, base: realBase(range) };
  const store = openStore(repo, { ...config, tree: range.tree });
  const isWaived = (name: string) => waivedEvidence(waivers) !== undefined || waivedChecks(waivers).has(name);
  const checks = namedChecks(config.checks).filter((check) => roleOf(check.name, check) !== 'build');
  const results = checks.map((check) => {
    const tip = store.read(check.name);
    return { check, tip, role: roleOf(check.name, check, tip?.report) };
  });
  const tests = results.filter(({ role }) => role === 'test');
  // With no test check left, one of the others may have been one.
  const commands = (tests.length > 0 ? tests : results).map(({ check }) => check.run);
  const report = results.flatMap(({ tip }) => tip?.report ?? []);
  const change = readTestChange(repo, state, commands, report);

  const subjects = results.map(({ check, tip, role }): Subject => {
    const isCovered = role === 'test' ? coverageOf(check) : () => false;
    // Counts for each file show what a build file leaves out, unless it holds the command's other steps too.
    const goesBack = ({ isOpaque, isScript, mayBeSource }: Setting) =>
      !mayBeSource && !(isOpaque && !isScript && countsFiles(tip?.report));
    const settings = change.settings.filter(isCovered).filter(goesBack);
    const edits = change.edits.filter(isCovered);
    if (isWaived(check.name)) tip ??= NO_PASS;
    return { repo, range: change.range, config, check, role, change, tip, edits, settings };
  });
  return { change, subjects: subjects.flatMap(inBothReadings) };
}

/** Old source that goes back with the old tests makes them pass, so a doubtful file also has a replay in which it stays. */
function inBothReadings(subject: Subject): Subject[] {
  const { change, edits } = subject;
  const isSure = (each: Restorable) => !change.doubtful.has(each);
  const testFiles = change.testFiles.filter(isSure);
  const asSource = { ...subject, change: { ...change, testFiles }, edits: edits.filter(isSure) };
  const mayBeOldSource = change.testFiles.some((each) => !isSure(each) && each.kind !== 'add');
  return mayBeOldSource && needsReplay(asSource) ? [subject, asSource] : [subject];
}

/** Nobody claims that a waived check passes, so there is nothing to guard. */
const NO_PASS: StoredResult = { exit: 1, ms: 0 };

export function coverageOf({ paths }: NamedCheck): (change: Change) => boolean {
  const matches = matchPaths(paths);
  return ({ path }) => matches(path) || isDependencyFile(path);
}

export const needsReplay = ({ edits, settings }: Pick<Subject, 'edits' | 'settings'>) =>
  edits.length + settings.length > 0;
