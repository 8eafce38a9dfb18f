// Finds the changed files that hold or serve tests though their names do not say so. Reports and content tell.
import { posix } from 'node:path';
import type { Range } from '../branch/range.ts';
import type { Change } from '../git/diff.ts';
import { listTree, readBlobs, readObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { memoize, once } from '../lib/grouping.ts';
import { isInstalled, isSourceOrProse, testRoleOf } from '../lib/test-paths.ts';
import { plainText } from '../lib/text.ts';
import { languageOf } from '../syntax/languages.ts';
import { filesWith, isImported } from './imports.ts';
import { blobsOf, type Clue, readSource, textReader } from './read/files.ts';
import { countInlineTests, rustModules } from './read/inline.ts';

const FRAMEWORK = /TestCase|['"](node:test|bun:test|uvu|tape?|ava|mocha|vitest|@jest\/globals|@playwright\/test)['"]/;
/** Where Cucumber and behave load code from, if the folder `features` is theirs. */
const STEPS = /^((?:.*?\/)??features\/)(?:[^/]+$|.*(?:step|support))/i;
/** As doctest reads it, an example and its expected output end at a blank line. */
const EXAMPLE = /^[ \t]*>>>.*(\r?\n[ \t]*\S.*)*/gm;
const FENCED = /^(```|~~~).*?^\1/gms;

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

  const testOnlyModules = once(() => findTestOnlyModules(repo, base, unnamed));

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
    if (language === 'rust' && kind === 'modify' && testOnlyModules().has(path)) return 'tests';
    if (!language) {
      if (changesExamples(before, after, FENCED) && isRustDoc(repo, base, path)) return 'tests';
      const hasOtherExamples = kind === 'add' ? after.match(EXAMPLE) : changesExamples(before, after, EXAMPLE);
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
function changesExamples(before: string, after: string, pattern: RegExp): boolean {
  const now = after.match(pattern) ?? [];
  return before.match(pattern)?.some((example, index) => example !== now[index]) ?? false;
}

/** Cargo runs the examples of a file that is included as documentation. */
function isRustDoc(repo: Repo, tree: string, path: string): boolean {
  const options = ['--all-match', '-e', 'include_str!', '-e', `${posix.basename(path)}")`];
  return filesWith(repo, tree, options, ['*.rs']).length > 0;
}

/** The Rust files that their parent module declares under `#[cfg(test)]`. */
function findTestOnlyModules(repo: Repo, tree: string, changes: readonly Change[]): Set<string> {
  const candidates = changes
    .filter(({ path }) => path.endsWith('.rs'))
    .flatMap(({ path }) => {
      const { dir, name } = posix.parse(path.replace(/\/mod\.rs$/, '.rs'));
      const parents = [`${dir}.rs`, ...['lib.rs', 'main.rs', 'mod.rs'].map((file) => posix.join(dir, file))];
      return parents.map((parent) => ({ path, name, parent }));
    });
  const parents = [...new Set(candidates.map(({ parent }) => parent))];
  const objects = readObjects(
    repo,
    parents.map((parent) => `${tree}:${parent}`),
  );
  const modulesOf = memoize((parent: string) => {
    const content = objects[parents.indexOf(parent)]?.content;
    return content?.includes('cfg(test)') ? rustModules(parent, plainText(content)) : undefined;
  });
  const testOnly = candidates.filter(({ name, parent }) => modulesOf(parent)?.get(name)?.conditions === '#[cfg(test)]');
  return new Set(testOnly.map(({ path }) => path));
}
