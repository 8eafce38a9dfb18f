import { posix } from 'node:path';
import { type Change, parseRawDiff, RAW_DIFF_FLAGS } from '../git/diff.ts';
import { listTree, type TreeEntry } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { gitFields } from '../git/run.ts';
import type { Finding } from '../report/finding.ts';
import { shortId } from '../report/text.ts';
import { type LintResult, lintChange } from './lint.ts';
import { dirOf, isIndexPath, mayBeRecord } from './names.ts';
import type { AdrRecord } from './record.ts';
import { judgeStagedRemovals, removedFinding } from './removed.ts';
import { adrEntries, isAdrFile, isPlainFile, listStaged, readBlobs, snapshotOf } from './snapshot.ts';
import { onlyTableChanged, splitAtTable } from './table.ts';

interface Changes {
  dirs: readonly string[];
  changes: readonly Change[];
}

/** The lint of pre-commit: the staged content against HEAD, changed fields only. */
export function lintStagedAdrs(repo: Repo, dirs: readonly string[], changes = stagedChanges(repo)): Finding[] {
  const { findings, removed } = lintChanges(repo, { dirs, changes }, () => listStaged(repo, dirs));
  return [...judgeStagedRemovals(repo, removed), ...findings];
}

/** Unlike diff-index, this needs no HEAD; the flags override every setting that could change its answer. */
export function stagedChanges(repo: Repo): readonly Change[] {
  return parseRawDiff(gitFields(repo, ['diff', '--cached', '--no-relative', '--no-color', ...RAW_DIFF_FLAGS, '--']));
}

/** The lint of the push verdict. `base` and `tip` are commits or trees, and `changes` is their diff. */
export function lintAdrRange(repo: Repo, range: Changes & { base: string; tip: string }): Finding[] {
  const { findings, removed } = lintChanges(repo, range, () => listTree(repo, range.tip, range.dirs));
  return [...removed.map((record) => removedFinding(record, shortId(range.base))), ...findings];
}

/** Index files in which only the generated table changed, each with the changed records of its folder. */
export function generatedIndexChanges(repo: Repo, { dirs, changes }: Changes): { path: string; records: string[] }[] {
  const keepsMode = ({ kind, oldMode, newMode }: Change) => kind === 'add' || oldMode === newMode;
  const { before, after } = readSides(
    repo,
    changes.filter((change) => isIndexPath(change.path, dirs) && keepsMode(change)),
  );
  return [...after.values()]
    .filter(({ path, text }) => !before.get(path)?.flaw && onlyTableChanged(before.get(path)?.text, text))
    .map(({ path }) => ({
      path,
      records: changes
        .map((change) => change.path)
        .filter((changed) => mayBeRecord(changed, dirs) && dirOf(changed, dirs) === posix.dirname(path)),
    }));
}

function readSides(repo: Repo, changes: readonly Change[]) {
  const olds = changes.filter(({ oldMode }) => isPlainFile(oldMode)).map(({ path, oldId }) => ({ path, id: oldId }));
  const news = changes.filter(({ newMode }) => isPlainFile(newMode)).map(({ path, newId }) => ({ path, id: newId }));
  const records = readBlobs(repo, [...olds, ...news]);
  return { before: snapshotOf(records.slice(0, olds.length)), after: snapshotOf(records.slice(olds.length)) };
}

/** All that the lint looks at. While it stays the same, the rest of the folder need not be read. */
function lintedPart(file: AdrRecord | undefined): string | undefined {
  if (!file) return undefined;
  const fields = file.fields.map(({ name, label, value }) => [name, label, value]);
  const references = file.relations.map((relation) => relation.references);
  return JSON.stringify([file.title, fields, references, file.flaw && file.size, splitAtTable(file.text)?.table]);
}

function lintChanges(repo: Repo, { dirs, changes }: Changes, listTip: () => TreeEntry[]): LintResult {
  const relevant = changes.filter(({ path }) => isAdrFile(path, dirs));
  const { before, after } = readSides(repo, relevant);
  if (relevant.every(({ path }) => lintedPart(before.get(path)) === lintedPart(after.get(path))))
    return { findings: [], removed: [] };
  const changed = new Set(relevant.map(({ path }) => path));
  for (const record of readBlobs(
    repo,
    adrEntries(listTip(), dirs).filter(({ path }) => !changed.has(path)),
  )) {
    before.set(record.path, record);
    after.set(record.path, record);
  }
  return lintChange(before, after, dirs);
}
