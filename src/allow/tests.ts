// The kind `tests`: new tests, what they need, and snapshots. None of them may touch a test that was there.
import type { ChangeFacts, Contents } from '../gates/facts.ts';
import type { Grants } from '../gates/grants.ts';
import type { Change } from '../git/diff.ts';
import { hasTestName, isCollectedTest, isInstalled, liesAmongTests, testRoleOf } from '../lib/test-paths.ts';
import { languageOf } from '../syntax/languages.ts';
import { findDisabledTests } from '../test-guard/disabled.ts';
import { affectsTheRun, onlyAddsSnapshots, onlyAddsTests } from '../test-guard/read/additions.ts';
import { isUnread, type Reading, readTestFiles, type TestFile } from '../test-guard/read/files.ts';
import { withoutTestItems } from '../test-guard/read/inline.ts';
import { isSnapshotOf, testBeside } from '../test-guard/read/snapshots.ts';
import type { Edit } from './edit.ts';

interface Context extends Pick<ChangeFacts, 'changes' | 'approvals'> {
  grants: Grants;
  contents: Contents;
  /** The unplanned files that an allowed kind may cover. */
  edits: ReadonlyMap<string, Edit>;
  /** Those of them that have a test's name, and that the source imports. */
  source: ReadonlySet<string>;
}

/** Frameworks serve or load every file in these folders, whatever it is called. */
const LOADED_BY_THE_APP = /(^|\/)(pages\/api|server\/api|config\/initializers|db\/migrate|migrations)\//;
/** Unlike `ab_test.rb` or `test.ts`, these cannot be the name of ordinary source. */
const SURELY_A_TEST = /\.(test|spec)\.\w+$|_test\.go$|(^|\/)(tests?|__tests__)\//;

/** Some runners need one in each folder of Python tests. */
const isPackageMarker = (path: string) => path.endsWith('/__init__.py') && liesAmongTests(path);

/** Whether a file has a test's name, and lies where the source could import it as its own. */
export const mayBeImported = (path: string): boolean =>
  isCollectedTest(path) && !liesAmongTests(path) && ['javascript', 'python'].includes(languageOf(path) ?? '');

export function isTestOrSnapshot(path: string): boolean {
  const role = testRoleOf(path);
  if (isPackageMarker(path)) return true;
  if (role === 'snapshot') return !languageOf(path);
  return (
    role === 'test' &&
    languageOf(path) !== undefined &&
    !(LOADED_BY_THE_APP.test(path) && !/(^|\/)(tests?|spec)\//.test(path))
  );
}

/** Why `tests` does not cover a change, or undefined if it does. */
export function refuseTestChange(edit: Edit, context: Context): string | undefined {
  const { path, kind, after } = edit;
  if (context.source.has(path)) return 'a file that the source imports';
  if (isPackageMarker(path))
    return kind === 'add' && after.trim() === '' ? undefined : 'an __init__.py, unless it is new and empty';
  return isCollectedTest(path) ? refuseTestFile(edit, context.contents) : refuseSnapshot(edit, context);
}

export const mayGainUnitTests = ({ path, kind }: Change): boolean =>
  kind === 'modify' && languageOf(path) === 'rust' && !testRoleOf(path) && !isInstalled(path);

/** Whether a Rust source file gains tests, and changes nothing that is compiled outside a test run. */
export function onlyGainsUnitTests(edit: Edit, contents: Contents): boolean {
  if (!edit.after.includes('#[cfg(test)]')) return false;
  const sourceOf = (text: string) => withoutTestItems(edit.path, text).trimEnd();
  if (edit.isBinary || sourceOf(edit.before) !== sourceOf(edit.after)) return false;
  const reading = readTestFiles([edit], contents);
  const [file] = reading.files;
  return file !== undefined && reading.added.length > 0 && refuseTestCode(file, reading) === undefined;
}

function refuseTestFile(edit: Edit, contents: Contents): string | undefined {
  const { path, kind } = edit;
  if (kind === 'delete') return 'a deletion';
  const reading = readTestFiles([edit], contents);
  const [file] = reading.files;
  if (!file || isUnread(file) || edit.isBinary) return 'a file that cannot be parsed';
  const holdsTests = (kind === 'add' ? file.after : file.before).tests.length > 0;
  if (!holdsTests && !(hasTestName(path) && SURELY_A_TEST.test(path))) return 'a file that contains no test';
  return refuseTestCode(file, reading);
}

function refuseTestCode(file: TestFile, reading: Reading): string | undefined {
  if (findDisabledTests(reading).length > 0) return 'a disabled or focused test';
  if (affectsTheRun(file)) return 'code that can end or configure the test run';
  return file.kind === 'add' || onlyAddsTests(file) ? undefined : 'an edit to existing tests or the code around them';
}

function refuseSnapshot(edit: Edit, { changes, approvals, grants, contents, edits }: Context): string | undefined {
  const { path, kind, before, after } = edit;
  // Jest and Vitest run a snapshot file as JavaScript.
  const outsideValues = after.replace(/`(?:\\.|\$(?!\{)|[^`\\$])*`/gs, '``');
  if (/^exports\[/m.test(after) && !/^(\s|\/\/.*\n|exports\[``\] = ``;)*$/.test(outsideValues))
    return 'code in a snapshot';

  const named = [...approvals.flatMap(({ entries }) => entries), ...changes].map((each) => each.path);
  const tests = [...new Set([testBeside(path), ...named])].filter((test) => isSnapshotOf(path, test));
  const isPlanned = (test: string) =>
    grants.of(test).some((entry) => (entry.kind === 'delete') === (kind === 'delete'));
  if (tests.some(isPlanned)) return undefined;

  const isAllowed = (test: Edit | undefined) => test && !refuseTestFile(test, contents);
  const isNew = kind === 'add' || (kind === 'modify' && !edit.isBinary && onlyAddsSnapshots(before, after));
  return isNew && tests.some((test) => isAllowed(edits.get(test))) ? undefined : 'this snapshot of an unplanned test';
}
