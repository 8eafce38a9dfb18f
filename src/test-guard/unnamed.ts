// Finds the changed files that hold or serve tests though their names do not say so. Reports and content tell.
import { posix } from 'node:path';
import type { Range } from '../branch/range.ts';
import type { Change } from '../git/diff.ts';
import { listTree, readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { memoize, once } from '../lib/grouping.ts';
import { isInstalled, isSourceOrProse, testRoleOf } from '../lib/test-paths.ts';
import { languageOf } from '../syntax/languages.ts';
import { filesWith, isImported } from './imports.ts';
import { blobsOf, type Clue, readSource, textReader } from './read/files.ts';
import { countInlineTests } from './read/inline.ts';

const FRAMEWORK = /TestCase|['"](node:test|bun:test|uvu|tape?|ava|mocha|vitest|@jest\/globals|@playwright\/test)['"]/;
/** Where Cucumber and behave load code from, if the folder `features` is theirs. */
const STEPS = /^((?:.*?\/)??features\/)(?:[^/]+$|.*(?:step|support))/i;
/** As doctest reads it, an example and its expected output end at a blank line. */
const EXAMPLE = /^[ \t]*>>>.*(\r?\n[ \t]*\S.*)*/gm;

/** `reported` has the files that a runner named on the tip, with how many tests each ran. */
export function findClues(
  repo: Repo,
  { base, tree }: Range,
  changes: readonly Change[],
  reported: ReadonlyMap<string, number>,
): Map<string, Clue> {
  const unnamed = changes.filter(({ path }) => !testRoleOf(path) && !isInstalled(path));
  const contents = readBlobs(repo, blobsOf(unnamed.filter(({ path }) => isSourceOrProse(path) || reported.has(path))));
  const textOf = textReader(contents);
  const holdsFeatures = memoize((folder: string) =>
    listTree(repo, base, [folder]).some(({ path }) => path.endsWith('.feature')),
  );
  // A test can start doctest itself, and then no report names the files that it reads.
  const runsDoctests = once(() => filesWith(repo, base, ['-e', 'doctest']).length > 0);
  const kindOf = (path: string) => `${posix.dirname(path)}/*${posix.extname(path)}`;
  const reportedKinds = new Set([...reported.keys()].filter((path) => !testRoleOf(path)).map(kindOf));

  const clueOf = ({ path, kind, oldId, newId }: Change): Clue | undefined => {
    const isDeleted = kind === 'delete';
    const [before, after] = [textOf(oldId), textOf(newId)];
    const hasOnlyInlineTests = () => {
      const inline = countInlineTests(path, isDeleted ? before : after);
      if (inline === 0 || !path.endsWith('.py')) return inline > 0;
      // Each docstring is one test.
      return runsDoctests() && (reported.get(path) ?? 0) <= inline;
    };
    // The tip's report cannot name a deleted file, so its neighbours stand for it.
    if (reported.has(path) || (isDeleted && reportedKinds.has(kindOf(path)))) {
      // A plugin that lints source reports it like a test.
      const mayBeSource = hasOnlyInlineTests() || isImported(repo, isDeleted ? base : tree, path);
      return mayBeSource ? 'reported' : 'tests';
    }
    const [, features] = STEPS.exec(path) ?? [];
    if (features && holdsFeatures(features)) return 'steps';

    const language = languageOf(path);
    if (!language) {
      const hasOtherExamples = kind === 'add' ? after.match(EXAMPLE) : changesExamples(before, after);
      return hasOtherExamples && runsDoctests() ? 'tests' : undefined;
    }
    const declaresTests = (id: string) =>
      FRAMEWORK.test(textOf(id)) && readSource(path, contents.get(id)).tests.length > 0;
    if ([oldId, newId].some(declaresTests) && (language === 'python' || !hasOnlyInlineTests())) return 'tests';
    const hasDoctests = language === 'python' && (before + after).includes('>>>') && runsDoctests();
    return hasDoctests ? 'doctests' : undefined;
  };

  const clues = new Map<string, Clue>();
  for (const change of changes) {
    const byRole = reported.has(change.path) ? 'reported' : undefined;
    const clue = testRoleOf(change.path) || isInstalled(change.path) ? byRole : clueOf(change);
    if (clue) clues.set(change.path, clue);
  }
  return clues;
}

/** Examples share their variables, so only those that follow all the old ones leave them as they were. */
function changesExamples(before: string, after: string): boolean {
  const now = after.match(EXAMPLE) ?? [];
  return before.match(EXAMPLE)?.some((example, index) => example !== now[index]) ?? false;
}
