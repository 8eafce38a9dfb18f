// Replay: the base's tests must still pass on the tip's code. This finds a rewritten expectation, an early return, an
// updated snapshot or a narrowed runner, in any language.
import type { BranchState } from '../branch/state.ts';
import { type NamedCheck, namedChecks } from '../checks/execute.ts';
import type { FailingTest } from '../checks/failed-tests.ts';
import type { EvidenceOptions } from '../checks/gate.ts';
import type { RunConfig } from '../checks/mixed-tree.ts';
import type { Config } from '../config/schema.ts';
import type { Finding } from '../findings/finding.ts';
import { isDependencyFile, matchPaths } from '../gates/affected.ts';
import type { Change } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { isCollectedTest } from '../lib/test-paths.ts';
import { listSome } from '../lib/text.ts';
import { withProgress } from '../output/progress.ts';
import { judgeTestProblems, type TestProblem } from './acceptance.ts';
import { disabledTests, isAmong, type ReplayFiles, readTests, replayFiles } from './replay-files.ts';
import {
  hasPassedOnTip,
  isSameTest,
  type Outcome,
  outcomeKey,
  type Replay,
  readOutcome,
  runReplay,
  storeOutcome,
} from './replay-run.ts';

export interface ReplayOptions {
  config: RunConfig;
  /** Only `run` runs anything. `stored` reports the outcomes of earlier runs in this clone. */
  source: EvidenceOptions['source'];
  /** Whether another gate blocks already. Replay then runs only after a stored pass, and is else not worth a note. */
  isBlocked?: boolean;
  quiet?: boolean;
}

/** The replays that a change needs, one for each test check, and notes on what none can cover. */
export function planReplays(
  repo: Repo,
  state: BranchState,
  config: RunConfig,
): { replays: Replay[]; notes: Finding[] } {
  if (state.policy.tests.guard === 'off') return { replays: [], notes: [] };
  const checks = checksThatRunTests(config.checks);
  const commands = checks.map(({ run }) => run);
  const files = replayFiles(repo, state, commands);
  if (!files) return { replays: [], notes: [] };

  const notes = files.unchecked.map(({ path, why }): Finding => ({ ...unchecked(why), path }));
  const triggers = [...files.edited, ...files.runner, ...files.unplanned].map(({ path }) => path);
  const affected = checks.filter(({ paths }) => triggers.some(matchPaths(paths)) || triggers.some(isDependencyFile));
  if (triggers.length > 0 && affected.length === 0) notes.push(unchecked(`no test check covers ${listSome(triggers)}`));
  return { replays: affected.map((check) => ({ range: state.range, files, config, check })), notes };
}

export async function judgeReplay(repo: Repo, state: BranchState, options: ReplayOptions): Promise<Finding[]> {
  const { replays, notes } = planReplays(repo, state, options.config);
  const problems = new Map<string, TestProblem>();
  for (const replay of replays) {
    const { files, check } = replay;
    const outcome = await outcomeOf(repo, replay, options);
    if (!outcome) notes.push(...(options.isBlocked ? [] : [notRun(check, options)]));
    else if (outcome.state === 'inconclusive') notes.push(unchecked(outcome.why));
    else if (outcome.state === 'failed')
      for (const problem of problemsOf(repo, files, check, outcome))
        problems.set(`${problem.path}\0${problem.name}`, problem);
  }
  return [...judgeTestProblems([...problems.values()], state), ...notes];
}

const TEST_NAME = /(^|[^a-z]|unit|py|vi|doc)(tests?|specs?|unit|e2e|integration|jest|mocha|rspec)([^a-z]|$)/i;
const TEST_COMMAND = /\b(tests?|(py|vi|unit|nex|c)test|jest|mocha|ava|uvu|tap|rspec|tox|nox|bats|phpunit)\b(?![/.])/;
const OTHER_NAME = /lint|format|fmt|prettier|types|type-?check|tsc|mypy|clippy|vet|build|audit|docs$/i;

/** The checks that run tests, going by their names and commands. If none says so, any that is not plainly something else. */
export function checksThatRunTests(checks: Config['checks']): NamedCheck[] {
  const all = namedChecks(checks);
  const candidates = all.filter(({ name }) => !OTHER_NAME.test(name));
  const choices = [
    candidates.filter(({ name, run }) => TEST_NAME.test(name) || TEST_COMMAND.test(run)),
    all.filter(({ run }) => TEST_COMMAND.test(run)),
  ];
  return choices.find(({ length }) => length > 0) ?? candidates;
}

async function outcomeOf(repo: Repo, replay: Replay, options: ReplayOptions): Promise<Outcome | undefined> {
  const { source, isBlocked, quiet } = options;
  if (source === 'trailers') return undefined;
  const key = outcomeKey(repo, replay);
  const stored = readOutcome(repo, key);
  const isFinal = stored && !(stored.state === 'inconclusive' && stored.shouldRetry);
  if (isFinal || source === 'stored' || (isBlocked && !hasPassedOnTip(repo, replay))) return stored;
  try {
    const title = `Running ${replay.check.name} with the base's tests`;
    const outcome = await withProgress(title, () => runReplay(repo, replay), quiet);
    storeOutcome(repo, key, outcome);
    return outcome;
  } catch (error) {
    // Such as a submodule of test data that lacks the base's commit.
    if (error instanceof GatesError) return { state: 'inconclusive', why: error.message };
    throw error;
  }
}

function unchecked(why: string): Finding {
  return {
    code: 'tests/unchecked',
    severity: 'note',
    message: `the base's tests were not checked on this code: ${why}`,
  };
}

function notRun({ name }: NamedCheck, { source }: ReplayOptions): Finding {
  if (source === 'trailers') return unchecked(`${name} does not run here`);
  const fix = 'The push runs it. To run it on the committed work now: git gates verify';
  return { ...unchecked(`${name} has not run with them yet`), fix };
}

type Failure = Extract<Outcome, { state: 'failed' }>;

function problemsOf(repo: Repo, files: ReplayFiles, check: NamedCheck, failure: Failure): TestProblem[] {
  const { failing, hiddenByRunner, tail } = failure;
  const ofRunner = hiddenByRunner ? runnerProblems(files, check, hiddenByRunner, tail) : [];
  const rest = failing.filter((test) => !hiddenByRunner?.some((hidden) => isSameTest(test, hidden)));
  if (hiddenByRunner && rest.length === 0) return ofRunner;
  if (files.edited.length > 0) return [...ofRunner, ...changedTests(repo, files, check, rest, tail)];
  const ofNewFiles = (files.unplanned.length > 0 ? files.unplanned : files.added).map(
    ({ path, newId }): TestProblem => ({
      code: 'tests/disabled',
      path,
      name: path,
      content: newId,
      message: `this new file hides a failure: without it, ${whatFails(check, rest)}`,
      detail: tail,
    }),
  );
  return [...ofRunner, ...ofNewFiles];
}

const SHOWN_TESTS = 3;

function whatFails(check: NamedCheck, tests: readonly FailingTest[]): string {
  const names = [...new Set(tests.map(({ name }) => `"${name}"`))];
  if (names.length === 0) return `the check ${check.name} fails`;
  const more = names.length > SHOWN_TESTS ? ` and ${names.length - SHOWN_TESTS} more` : '';
  return `${names.slice(0, SHOWN_TESTS).join(', ')}${more} ${names.length === 1 ? 'fails' : 'fail'}`;
}

function runnerProblems({ runner }: ReplayFiles, check: NamedCheck, hidden: FailingTest[], tail?: string) {
  return runner.flatMap(({ path, newId, restored }) =>
    (restored?.settings ?? [{ name: path, value: newId }]).map(
      ({ name, value }): TestProblem => ({
        code: 'tests/disabled',
        path,
        name,
        content: value,
        message: `the change to ${restored ? name : 'this file'} hides a failure: with the base's test settings, ${whatFails(check, hidden)}`,
        detail: tail,
      }),
    ),
  );
}

const endsWith = (whole: string, end: string, separator: string) => whole === end || whole.endsWith(separator + end);

/** Runners differ in how many of a test's suites they print, and RSpec joins them with spaces. */
function isNamed(failing: FailingTest, path: string, name: string): boolean {
  if (failing.file && !endsWith(path, failing.file, '/')) return false;
  return (
    endsWith(failing.name, name, ' > ') ||
    endsWith(name, failing.name, ' > ') ||
    failing.name === name.replaceAll(' > ', ' ')
  );
}

const idsOf = (changes: readonly Change[]) => changes.map(({ path, newId }) => `${newId} ${path}`).join('\0');

/** Whether the test files were only renamed. If one fails under its old name, it is not collected under the new one. */
function onlyMoved({ edited, changes }: ReplayFiles): boolean {
  const isRenamedTest = ({ path, kind, oldId }: Change) =>
    kind === 'delete' && isCollectedTest(path) && changes.some(({ newId }) => newId === oldId);
  // Where other files moved as well, the old test may fail only for want of them.
  return [...edited, ...changes.filter(({ kind }) => kind === 'delete')].every(isRenamedTest);
}

/** Leaves out the tests that reading the diff has reported, as a person should be asked about a test only once. */
function changedTests(repo: Repo, files: ReplayFiles, check: NamedCheck, failing: FailingTest[], tail?: string) {
  const { edited, added, changes } = files;
  const disabled = disabledTests(repo, changes);
  const testFiles = edited.filter(({ path }) => isCollectedTest(path));
  const known = readTests(repo, testFiles);

  /** What a person accepts here is the new version of these files. */
  const ofFiles = (causes: Change[], tests: FailingTest[]): TestProblem => {
    const paths = causes.map(({ path }) => path);
    const names = [...new Set(tests.map(({ name }) => name))];
    const moved = causes.some(({ kind }) => kind === 'delete') ? added : [];
    return {
      code: tests.length > 0 && onlyMoved(files) ? 'tests/disabled' : 'tests/changed',
      path: paths.find((path) => tail?.includes(path)) ?? paths[0] ?? '',
      name: listSome(names) || check.name,
      content: [idsOf([...causes, ...moved]), ...names].join('\0'),
      message: `with the base's version of ${listSome(paths)}, ${whatFails(check, tests)} on this code`,
      detail: tail,
    };
  };

  if (failing.length === 0) {
    const unexplained = edited.filter(({ path }) => {
      const own = known.filter((test) => test.path === path);
      const rest = own.filter((test) => !isAmong(disabled, test));
      return rest.length === own.length || rest.some(({ before, after }) => after !== before);
    });
    return unexplained.length > 0 ? [ofFiles(unexplained, [])] : [];
  }

  const problems: TestProblem[] = [];
  const support = edited.filter(({ path }) => !isCollectedTest(path));
  // One edited fixture can fail dozens of tests, and that is one question for a person.
  const byCause = new Map<string, { causes: Change[]; tests: FailingTest[] }>();
  for (const test of failing.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    if (disabled.some(({ path, name }) => isNamed(test, path, name))) continue;
    const named = known.filter(({ path, name }) => isNamed(test, path, name));
    const rewritten = named.find(({ before, after }) => after !== undefined && after !== before);
    if (rewritten) {
      const { path, line, after = '' } = rewritten;
      const message = `the test "${test.name}" passes only as edited: the base's version fails on this code`;
      problems.push({ code: 'tests/changed', path, line, name: test.name, content: after, message });
      continue;
    }
    const own = testFiles.filter(
      ({ path }) => named.some((it) => it.path === path) || (test.file && endsWith(path, test.file, '/')),
    );
    const causes = own.length + support.length > 0 ? [...own, ...support] : edited;
    const group = byCause.get(idsOf(causes)) ?? { causes, tests: [] };
    group.tests.push(test);
    byCause.set(idsOf(causes), group);
  }
  return [...problems, ...[...byCause.values()].map(({ causes, tests }) => ofFiles(causes, tests))];
}
