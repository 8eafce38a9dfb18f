// The kind `tests`: new tests, what they need, and snapshots. None of them may touch a test that was there.
import type { ChangeFacts, Contents } from '../gates/facts.ts';
import type { Grants } from '../gates/grants.ts';
import { hasTestName, isCollectedTest, testRoleOf } from '../lib/test-paths.ts';
import { languageOf } from '../syntax/languages.ts';
import { findDisabledTests } from '../test-guard/disabled.ts';
import { affectsTheRun, onlyAddsSnapshots, onlyAddsTests } from '../test-guard/read/additions.ts';
import { isUnread, readTestFiles } from '../test-guard/read/files.ts';
import { isSnapshotOf, testBeside } from '../test-guard/read/snapshots.ts';
import type { Edit } from './edit.ts';

interface Context extends Pick<ChangeFacts, 'changes' | 'approvals'> {
  grants: Grants;
  contents: Contents;
  /** The unplanned files that an allowed kind may cover. */
  edits: ReadonlyMap<string, Edit>;
}

/** Frameworks serve or load every file in these folders, whatever it is called. */
const LOADED_BY_THE_APP = /(^|\/)(pages\/api|server\/api|config\/initializers|db\/migrate|migrations)\//;
/** Unlike `ab_test.rb` or `test.ts`, these cannot be the name of ordinary source. */
const SURELY_A_TEST = /\.(test|spec)\.\w+$|_test\.go$|(^|\/)(tests?|__tests__)\//;

export function isTestOrSnapshot(path: string): boolean {
  const role = testRoleOf(path);
  if (role === 'snapshot') return !languageOf(path);
  return (
    role === 'test' &&
    languageOf(path) !== undefined &&
    !(LOADED_BY_THE_APP.test(path) && !/(^|\/)(tests?|spec)\//.test(path))
  );
}

/** Why `tests` does not cover a change, or undefined if it does. */
export function refuseTestChange(edit: Edit, context: Context): string | undefined {
  return isCollectedTest(edit.path) ? refuseTestFile(edit, context.contents) : refuseSnapshot(edit, context);
}

function refuseTestFile(edit: Edit, contents: Contents): string | undefined {
  const { path, kind } = edit;
  if (kind === 'delete') return 'a deletion';
  const reading = readTestFiles([edit], contents);
  const [file] = reading.files;
  if (!file || isUnread(file) || edit.isBinary) return 'a file that cannot be parsed';
  const holdsTests = (kind === 'add' ? file.after : file.before).tests.length > 0;
  if (!holdsTests && !(hasTestName(path) && SURELY_A_TEST.test(path))) return 'a file that contains no test';
  if (findDisabledTests(reading).length > 0) return 'a disabled or focused test';
  if (affectsTheRun(file)) return 'code that can end or configure the test run';
  return kind === 'add' || onlyAddsTests(file) ? undefined : 'an edit to existing tests or the code around them';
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
