// Runs the ADR lint rules on a whole snapshot, or on a change, where only new problems count.
import { posix } from 'node:path';
import { asWarning, type Finding } from '../findings/finding.ts';
import { groupBy } from '../lib/grouping.ts';
import { shellQuote } from '../lib/text.ts';
import { hasMarker, isSameTable, renderTable, splitAtTable } from './index-table.ts';
import { asFinding, fieldProblems, type Problem, relationProblems, unknownLabelProblems } from './lint-rules.ts';
import { dirOf, isIndexPath, slugOf } from './names.ts';
import type { AdrRecord } from './record.ts';
import { type Adr, type AdrIndex, sequenceKeyOf } from './record-index.ts';
import { indexOf, type Snapshot } from './snapshot.ts';

const MAX_NEIGHBOURS = 100;

export interface LintResult {
  findings: Finding[];
  /** Records that are gone. Whether that is allowed depends on the target, which the caller knows. */
  removed: Removal[];
}

export interface Removal {
  record: AdrRecord;
  /** The new file with the same name or id, if the record seems to have been moved. */
  movedTo: string | undefined;
}

/** The problems that `after` has and `before` had not, so that old records never block. */
export function lintChange(before: Snapshot, after: Snapshot, dirs: readonly string[]): LintResult {
  const indexAfter = indexOf(after, dirs);
  // A change with no problems never needs the earlier index.
  let earlierIndex: AdrIndex | undefined;
  const indexBefore = () => (earlierIndex ??= indexOf(before, dirs));
  const isGone = (path: string) => !after.has(path);
  const gone = [...before.keys()].some(isGone) ? indexBefore().records.filter(({ path }) => isGone(path)) : [];
  const added = indexAfter.records.filter(({ path }) => !before.has(path));
  const renumbered =
    gone.length > 0 ? renumberedDuplicates(gone, added, indexBefore(), indexAfter) : new Map<string, AdrRecord>();
  const newPaths = new Map([...renumbered].map(([path, old]) => [old.path, path]));
  const addedByName = new Map(added.map(({ path }) => [posix.basename(path), path]));
  const addedById = new Map(added.map(({ id, path }) => [id, path]));
  const removed = gone
    .filter(({ path }) => !newPaths.has(path))
    .map((record) => ({ record, movedTo: addedByName.get(posix.basename(record.path)) ?? addedById.get(record.id) }));
  const moved = new Map(gone.map((record) => [posix.basename(record.path), record]));
  const earlier = (path: string) => before.get(path) ?? renumbered.get(path) ?? moved.get(posix.basename(path));
  // Problems are compared by their new paths, so that a renumbered record's old problems do not count as new.
  const onlyNew = (problems: readonly Problem[], earlierProblems: () => readonly Problem[]) => {
    if (problems.length === 0) return [];
    const keyOf = ({ path = '', identity }: Problem) =>
      [path, ...identity.split('\0')].map((part) => newPaths.get(part) ?? part).join('\0');
    const known = new Set(earlierProblems().map(keyOf));
    return problems.filter((problem) => !known.has(keyOf(problem)));
  };
  const neighboursOf = neighboursIn(indexBefore);

  const isUntouched = (path = '') => {
    const [old, now] = [before.get(path), after.get(path)];
    return old !== undefined && (now === old || now?.source.bytes.equals(old.source.bytes));
  };

  const inFields = indexAfter.records.flatMap((record) => {
    if (isUntouched(record.path)) return [];
    const old = earlier(record.path);
    const neighbours = () => neighboursOf(record);
    const problemsIn = (each: AdrRecord) => [
      ...fieldProblems(each, neighbours),
      ...unknownLabelProblems(each, indexAfter),
    ];
    const problems = problemsIn(record);
    // If the file was unreadable before, its problems may be old ones, so they only warn.
    if (old?.source.readError) return problems.map((problem) => asWarning(problem));
    return onlyNew(problems, () => (old ? problemsIn({ ...old, path: record.path }) : []));
  });
  // Of two records with one id, only the added one is reported.
  const between = onlyNew(relationProblems(indexAfter, after), () => relationProblems(indexBefore(), before)).filter(
    ({ code, path = '', line }) => code !== 'adr/duplicate-id' || (line ? !isUntouched(path) : !before.has(path)),
  );
  const inTables = onlyNew(tableProblems(after, indexAfter), () => tableProblems(before, indexBefore()));
  return { findings: [...inFields, ...between, ...inTables].map(asFinding), removed };
}

/** A health report: every problem of every record, old or new. */
export function lintAll(snapshot: Snapshot, dirs: readonly string[]): Finding[] {
  const index = indexOf(snapshot, dirs);
  const neighboursOf = neighboursIn(() => index);
  const inFields = index.records.flatMap((record) => [
    ...fieldProblems(record, () => neighboursOf(record)),
    ...unknownLabelProblems(record, index),
  ]);
  const between = relationProblems(index, snapshot).map((problem) =>
    problem.mayKeepId
      ? { ...problem, fix: 'It keeps the id. Renumber the other, then: git gates adr lint --all' }
      : problem,
  );
  return [...inFields, ...between, ...tableProblems(snapshot, index)].map(asFinding);
}

/** The latest records of a folder are enough to show its style. */
function neighboursIn(index: () => AdrIndex): (record: AdrRecord) => AdrRecord[] {
  let byDir: Map<string | undefined, AdrRecord[]> | undefined;
  return ({ path }) => {
    const { records, dirs } = index();
    byDir ??= groupBy(records, (record) => dirOf(record.path, dirs));
    return (byDir.get(dirOf(path, dirs)) ?? []).slice(-MAX_NEIGHBOURS).filter((other) => other.path !== path);
  };
}

/** The records that were renumbered to resolve a duplicate id, by new path. Only the number may have changed. */
function renumberedDuplicates(
  gone: readonly Adr[],
  added: readonly Adr[],
  indexBefore: AdrIndex,
  indexAfter: AdrIndex,
) {
  const unnumbered = (index: AdrIndex, record: Adr) => `${sequenceKeyOf(index, record)}\0${slugOf(record)}`;
  const candidates = groupBy(added, (record) => unnumbered(indexAfter, record));
  return new Map<string, AdrRecord>(
    gone.flatMap((old) => {
      const renamed =
        indexBefore.resolver.duplicates(old).length > 1 && candidates.get(unnumbered(indexBefore, old))?.pop();
      return renamed ? [[renamed.path, old] as const] : [];
    }),
  );
}

function tableProblems(snapshot: Snapshot, index: AdrIndex): Problem[] {
  return [...snapshot.values()].flatMap(({ path, source }) => {
    if (!isIndexPath(path, index.dirs) || !hasMarker(source.text)) return [];
    const { text } = source;
    const [written, expected] = [splitAtTable(text)?.table, renderTable(index, path)];
    if (written !== undefined && isSameTable(written, expected)) return [];
    const add = `git add ${shellQuote(posix.dirname(path))}`;
    return {
      code: 'adr/index',
      severity: 'block',
      path,
      line: text.slice(0, text.indexOf('<!-- gates:adr-index:')).split('\n').length,
      message:
        written === undefined ? "the generated table's markers do not pair up" : 'the generated table is out of date',
      fix: `${written === undefined ? 'Delete the markers and the table, then write' : 'Write'} it again: git gates adr index --write && ${add}`,
      identity: `${written}\0${expected}`,
    };
  });
}
