// Decides whether a change needs a replay, and which of its files go back to the base's version for it. Runs nothing.
import { posix } from 'node:path';
import type { BranchState } from '../branch/state.ts';
import { Grants } from '../gates/grants.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { listTree, readObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { isInstalled, languageOf, type TestRole, testRoleOf } from '../lib/test-paths.ts';
import type { TestProblem } from './acceptance.ts';
import { blobsOf, findDisabledTests, readVersion } from './disabled.ts';
import { fullName } from './inventory.ts';
import { unformatted } from './pairing.ts';
import { type RestoredManifest, restoreTestSettings, testScripts, wordsOf } from './replay-settings.ts';

/** A runner's file, or a manifest of which only the test settings go back. */
export interface RunnerChange extends Change {
  restored?: RestoredManifest;
}

export interface ReplayFiles {
  /** Every change from the base to the tip. */
  changes: Change[];
  /** Existing tests, data and snapshots that were edited or deleted. */
  edited: Change[];
  runner: RunnerChange[];
  /** New files that the replay leaves out. */
  added: Change[];
  /** The new test files that no plan lists. */
  unplanned: Change[];
  /** What cannot be replayed. */
  unchecked: { path: string; why: string }[];
}

/** Tests in a language that the guard cannot read, such as `tax_test.dart`. */
const OTHER_TEST = /([._-](test|spec)|[a-z](Tests?|Spec))\.(sh|bats|c|cc|cpp|dart|exs|kt|lua|php|scala|swift|zig)$/;
/** A file that is the runner's if the test command names it. */
const MAY_BE_RUNNER = /(test|spec|check|config|setup)[^/]*$|\.(sh|bash)$/i;
const PROSE = /(^|\/)(README|CLAUDE|AGENTS)\.md$/;

function roleOf(path: string): TestRole | undefined {
  if (PROSE.test(path) || isInstalled(path)) return undefined;
  return testRoleOf(path) ?? (OTHER_TEST.test(path) ? 'test' : undefined);
}

const isTestOrData = ({ path }: { path: string }) => ['test', 'data', 'snapshot', 'setup'].includes(roleOf(path) ?? '');
const isRustSource = ({ path, kind }: Change) => kind === 'modify' && languageOf(path) === 'rust' && !roleOf(path);
const mayBeRunner = ({ path, kind }: Change) => kind === 'modify' && !roleOf(path) && MAY_BE_RUNNER.test(path);
/** A source file declares it with `mod`, so the crate does not compile without it. */
const isRustModule = (path: string) => /(^|\/)src\/.*\.rs$/.test(path);

/** Undefined, with no call to git, if no changed file could matter. `commands` are those of the test checks. */
export function replayFiles(repo: Repo, state: BranchState, commands: readonly string[]): ReplayFiles | undefined {
  if (!state.changes.some((it) => roleOf(it.path) || isRustSource(it) || mayBeRunner(it))) return undefined;
  const { base, tree } = state.range;
  // The branch's own changes: `state.changes` may have files under the names that the target has given them since.
  const changes = diffTrees(repo, base, tree);
  const grants = new Grants(state.approvals);
  const isPlannedDeletion = ({ path, kind }: Change) =>
    kind === 'delete' && roleOf(path) !== 'runner' && grants.of(path).some((entry) => entry.kind === 'delete');

  const { removed, rewritten } = sortDeletedFiles(repo, changes);
  const staysDeleted = (it: Change) => removed.has(it.path) || (isPlannedDeletion(it) && !rewritten.has(it.path));
  const edited = changes.filter((it) => it.kind !== 'add' && isTestOrData(it) && !staysDeleted(it));
  const newFiles = changes.filter((it) => it.kind === 'add' && isTestOrData(it) && !isRustModule(it.path));
  // Jest applies a file in __mocks__ without being asked, and an unknown language's tests count as data.
  const newTests = newFiles.filter(
    ({ path }) => roleOf(path) === 'test' || isOtherCode(path) || path.includes('__mocks__/'),
  );
  const unplanned = newTests.filter(({ path }) => grants.of(path).length === 0);
  const { manifests, unchecked } = restoreManifests(repo, changes, commands);
  const runner = [
    ...changes.filter(({ path }) => roleOf(path) === 'runner'),
    ...scriptsOfCommands(repo, base, changes, commands),
    ...manifests,
  ];
  unchecked.push(...editedInlineTests(repo, changes));

  const hasTests = () => listTree(repo, base).some((file) => isTestOrData(file) || languageOf(file.path) === 'rust');
  const isNeeded = edited.length > 0 || (runner.length + unplanned.length > 0 && hasTests());
  if (!isNeeded) return { changes, edited, runner: [], added: [], unplanned: [], unchecked };
  // New helpers and data may depend on the edited ones. Otherwise they stay, in case the source uses them.
  return { changes, edited, runner, added: edited.length > 0 ? newFiles : newTests, unplanned, unchecked };
}

const isOtherCode = (path: string) => /(^|\/)(tests?|spec)\/[^/]+\.(sh|bats|c|cc|cpp|lua|php|pl|t)$/.test(path);

/** The changed scripts and config files that a test command names, whatever they are called. */
function scriptsOfCommands(repo: Repo, base: string, changes: readonly Change[], commands: readonly string[]) {
  const candidates = changes.filter(mayBeRunner);
  if (candidates.length === 0) return [];
  const [manifest] = readObjects(repo, [`${base}:package.json`]);
  const scripts = testScripts(manifest?.content.toString() ?? '', commands).values();
  const words = new Set([...commands, ...scripts].flatMap(wordsOf));
  return candidates.filter(({ path }) => words.has(path));
}

function restoreManifests(repo: Repo, changes: readonly Change[], commands: readonly string[]) {
  const manifests: RunnerChange[] = [];
  const unchecked: ReplayFiles['unchecked'] = [];
  // Cargo's config applies to the crates that were there before, whereas any other new manifest is a new package.
  const changed = changes.filter(
    ({ path, kind }) =>
      roleOf(path) === 'manifest' && (kind === 'modify' || (kind === 'add' && /\.cargo\/|vite\./.test(path))),
  );
  for (const { change, before, after } of readBoth(repo, changed)) {
    const [base, tip] = [before?.toString() ?? '', after?.toString() ?? ''];
    const restored = restoreTestSettings(change.path, base, tip, commands);
    if (restored?.settings.length) manifests.push({ ...change, restored });
    if (!restored && linesAboutTests(base) !== linesAboutTests(tip)) {
      const why = `the test settings of this ${posix.basename(change.path)} cannot be restored separately`;
      unchecked.push({ path: change.path, why });
    }
  }
  return { manifests, unchecked };
}

const linesAboutTests = (text: string) =>
  text
    .split('\n')
    .filter((line) => /test|spec/i.test(line) && !line.includes('PackageReference'))
    .join('\n');

function editedInlineTests(repo: Repo, changes: readonly Change[]): ReplayFiles['unchecked'] {
  const tests = readTests(repo, changes.filter(isRustSource));
  const paths = tests.filter(({ before, after }) => after !== undefined && after !== before).map(({ path }) => path);
  return [...new Set(paths)].map((path) => ({ path, why: 'its edited tests are inside a source file' }));
}

/**
 * `removed`: every test of the file is reported as removed, so restoring it would only keep other tests from running.
 * `rewritten`: a test of the file has moved and changed, which is more than a planned deletion allows.
 */
function sortDeletedFiles(repo: Repo, changes: readonly Change[]) {
  const testFiles = changes.filter(({ path }) => roleOf(path) === 'test');
  const tests = readTests(
    repo,
    testFiles.filter(({ kind }) => kind === 'delete'),
  );
  const [removed, rewritten] = [new Set(tests.map(({ path }) => path)), new Set<string>()];
  if (tests.length === 0) return { removed, rewritten };
  const disabled = disabledTests(repo, changes);
  const bodies = new Set(
    readBoth(repo, testFiles).flatMap(({ change, after }) =>
      readVersion(change.path, change.newMode, after).tests.map(({ body }) => unformatted(body)),
    ),
  );
  for (const { path, before } of tests.filter((test) => !isAmong(disabled, test))) {
    removed.delete(path);
    if (!bodies.has(before)) rewritten.add(path);
  }
  return { removed, rewritten };
}

type TestName = Pick<TestProblem, 'path' | 'name'>;

export const isAmong = (tests: readonly TestName[], test: TestName): boolean =>
  tests.some(({ path, name }) => path === test.path && name === test.name);

/** What reading the diff reports. */
export function disabledTests(repo: Repo, changes: readonly Change[]): TestProblem[] {
  const blobs = blobsOf(changes);
  const objects = readObjects(repo, blobs);
  return findDisabledTests(changes, new Map(blobs.map((id, index) => [id, objects[index]?.content]))).problems;
}

/** The tests that these files had on the base, with their bodies then and now. */
export function readTests(repo: Repo, changes: readonly Change[]) {
  return readBoth(repo, changes).flatMap(({ change: { path, oldMode, newMode }, before, after }) => {
    const now = new Map(readVersion(path, newMode, after).tests.map((test) => [fullName(test.scope), test]));
    return readVersion(path, oldMode, before).tests.map(({ scope, body }) => {
      const name = fullName(scope);
      const current = now.get(name);
      return {
        path,
        name,
        line: current?.line,
        before: unformatted(body),
        after: current && unformatted(current.body),
      };
    });
  });
}

function readBoth(repo: Repo, changes: readonly Change[]) {
  const ids = changes.flatMap(({ oldId, newId }) => [oldId, newId]);
  const contents = readObjects(repo, ids).map((object) => object?.content);
  return changes.map((change, index) => ({ change, before: contents[2 * index], after: contents[2 * index + 1] }));
}
