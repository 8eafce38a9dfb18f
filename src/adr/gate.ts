// The ADR lint as the commit hook and the push verdict run it, on content read from git.
import { posix } from 'node:path';
import { asWarning, blocks, type Finding } from '../findings/finding.ts';
import { type Change, stagedChanges } from '../git/diff.ts';
import { listTree, readObjects, type TreeEntry } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { type RestoreCommand, restoreCommandIn } from '../git/restore.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { shellQuote } from '../lib/text.ts';
import { unknownHeaderFields } from './fields.ts';
import { hasMarker } from './index-table.ts';
import { type LintResult, lintChange, type Removal } from './lint.ts';
import { fieldProblems, renumberingFix } from './lint-rules.ts';
import { isMarkdown, mayBeRecord, recordPaths, unicodeFormsOf } from './names.ts';
import { type AdrRecord, fieldsNamed, parseAdr, type Source } from './record.ts';
import { buildIndex } from './record-index.ts';
import { isAdrFile, listStaged, parseAll, readFolder, readSources, treeSnapshot } from './snapshot.ts';

interface Changes {
  dirs: readonly string[];
  changes: readonly Change[];
}

/** The commits of the target branches. Finding them takes a git call, which few commits need. */
type Targets = () => readonly string[] | undefined;

/** The lint of pre-commit: the staged content against HEAD, changed fields only. */
export function lintStagedAdrs(
  repo: Repo,
  dirs: readonly string[],
  targets: Targets,
  changes: readonly Change[] = stagedChanges(repo),
): Finding[] {
  const lint = (linted: readonly Change[]) =>
    lintChanges(repo, { dirs, changes: linted }, () => listStaged(repo, dirs));
  const { findings, removed } = lint(changes);
  const withRestored = findings.some(blocks) && asEditsOfTargetCopies(repo, { dirs, changes }, targets);
  return [...judgeStagedRemovals(repo, removed, targets), ...(withRestored ? lint(withRestored).findings : findings)];
}

/** Treats each restored record as an edit of the target branch's copy, so that its old problems do not count as new. */
function asEditsOfTargetCopies(repo: Repo, { dirs, changes }: Changes, targets: Targets): Change[] | undefined {
  const added = changes.filter(({ kind, path }) => kind === 'add' && isAdrFile(path, dirs)).map(({ path }) => path);
  const landed = added.length > 0 ? blobsIn(repo, targets() ?? [], added) : undefined;
  if (!landed?.size) return undefined;
  return changes.map((change) => {
    const oldId = landed.get(change.path);
    return oldId ? { ...change, kind: 'modify', oldId, oldMode: change.newMode } : change;
  });
}

interface Range extends Changes {
  base: string;
  tip: string;
  /** The target's present commit, which may have gained records since the base. */
  target?: string;
}

/** The lint of the push verdict. `base` and `tip` are commits or trees, and `changes` is their diff. */
export function lintAdrRange(repo: Repo, range: Range): Finding[] {
  const { findings, removed } = lintChanges(repo, range, () => listTree(repo, range.tip, unicodeFormsOf(range.dirs)));
  const reported = new Set(findings.map(({ code, path }) => `${code} ${path}`));
  const taken = range.target && range.target !== range.base ? idsTakenOn(repo, range.target, range) : [];
  return [
    ...removed.map((removal) => removedFinding(removal, range.base)),
    ...findings,
    ...taken.filter(({ code, path }) => !reported.has(`${code} ${path}`)),
  ];
}

function sidesOf(changes: readonly Change[]) {
  const olds = changes.filter(({ oldMode }) => isPlainFile(oldMode)).map(({ path, oldId }) => ({ path, id: oldId }));
  const news = changes.filter(({ newMode }) => isPlainFile(newMode)).map(({ path, newId }) => ({ path, id: newId }));
  return { olds, news };
}

function readSides(repo: Repo, changes: readonly Change[]) {
  const { olds, news } = sidesOf(changes);
  const sources = readSources(repo, [...olds, ...news]);
  return { before: new Map(sources.slice(0, olds.length)), after: new Map(sources.slice(olds.length)) };
}

/** For speed, reads in stages: the tops of the changed files, then their fields, and only then the whole folder. */
function lintChanges(repo: Repo, { dirs, changes }: Changes, listTip: () => TreeEntry[]): LintResult {
  const passed = { findings: [], removed: [] };
  const relevant = changes.filter(({ path }) => isAdrFile(path, dirs));
  const sides = readSides(repo, relevant);
  if (relevant.every(({ path }) => isEditToBody(sides.before.get(path), sides.after.get(path)))) return passed;

  const [before, after] = [parseAll(sides.before), parseAll(sides.after)];
  if (relevant.every(({ path }) => isSelfContainedEdit(before.get(path), after.get(path)))) return passed;

  const changed = new Set(relevant.map(({ path }) => path));
  // `isAdrFile` is slow for a whole folder, so it is left until a file is about to be parsed.
  const others = readFolder(
    repo,
    listTip().filter(({ path, mode }) => isPlainFile(mode) && isMarkdown(path) && !changed.has(path)),
  );
  const unchanged = parseAll(others.filter(([path]) => isAdrFile(path, dirs)));
  return lintChange(new Map([...before, ...unchanged]), new Map([...after, ...unchanged]), dirs);
}

/** Whether only the text below the fields changed, which cannot cause a lint problem. */
function isEditToBody(old: Source | undefined, edited: Source | undefined): boolean {
  if (!old || !edited) return false;
  // Link definitions and the generated table are outside the fields, but still affect the lint.
  const bodyMatters = ({ readError, bytes }: Source) =>
    readError || bytes.includes(']:') || bytes.includes('<!-- gates:');
  const topOf = (source: Source) => JSON.stringify(source.outlineOfFields());
  return !bodyMatters(old) && !bodyMatters(edited) && topOf(old) === topOf(edited);
}

/** An edit passes if no other record or table depends on what changed, and the new values are valid. */
function isSelfContainedEdit(old: AdrRecord | undefined, edited: AdrRecord | undefined): boolean {
  if (!old || !edited || factsOthersDependOn(old) !== factsOthersDependOn(edited)) return false;
  const valuesOf = ({ fields }: AdrRecord) => fields.map(({ name, value }) => name + value).join('\n');
  return valuesOf(old) === valuesOf(edited) || hasValidFields(old, edited);
}

/** Whether the edited fields pass in any folder, whatever its style. */
function hasValidFields(old: AdrRecord, edited: AdrRecord): boolean {
  const keepsDate = fieldsNamed(old, 'date').length === fieldsNamed(edited, 'date').length;
  return keepsDate && fieldProblems(edited, () => []).length === 0;
}

function factsOthersDependOn(record: AdrRecord): string {
  const { title, ownStatus, relations, source, size } = record;
  const declared = relations.map(({ field, ...relation }) => [field.name, relation]);
  const table = hasMarker(source.text) && source.text;
  return JSON.stringify([title, ownStatus, declared, unknownLines(record), source.readError && size, table]);
}

function unknownLines({ source, fields }: AdrRecord): string {
  return unknownHeaderFields(source.outlineOfFields(), fields)
    .map(({ label, value }) => `${label}:${value}`)
    .join('\n');
}

/** Without `restore`, the verdict appends the command that restores the file from `source`. */
export function removedFinding(
  { record: { id, path }, movedTo }: Removal,
  source: string,
  restore?: RestoreCommand,
): Finding {
  const message = `${id} was deleted or moved; a record is superseded or deprecated instead`;
  const finding = { code: 'adr/removed', severity: 'block', path, message } as const;
  // Restoring a record that was moved would leave two with one id.
  if (movedTo) {
    const move = `mkdir -p ${shellQuote(posix.dirname(path))} && git mv ${shellQuote(movedTo)} ${shellQuote(path)}`;
    return { ...finding, fix: `Move it back: ${move}` };
  }
  if (restore) return { ...finding, fix: `Put it back: ${restore([path], source)}` };
  return { ...finding, fix: 'Put it back, and commit:', restoreFrom: source };
}

/** The blob of each path that one of these commits has. */
function blobsIn(repo: Repo, commits: readonly string[], paths: readonly string[]): Map<string, string> {
  const wanted = paths.flatMap((path) => commits.map((commit) => ({ path, name: `${commit}:${path}` })));
  const objects = readObjects(
    repo,
    wanted.map(({ name }) => name),
  );
  return new Map(
    wanted.flatMap(({ path }, index) => (objects[index]?.type === 'blob' ? [[path, objects[index].id]] : [])),
  );
}

/** At commit time, deleting a record is a problem only if a target branch has it. */
function judgeStagedRemovals(repo: Repo, removed: readonly Removal[], targets: Targets): Finding[] {
  if (removed.length === 0) return [];
  const tips = targets() ?? [];
  const landed = blobsIn(
    repo,
    tips,
    removed.map(({ record }) => record.path),
  );
  // If no target is fetched we cannot know, so this only warns and the push gate decides.
  const reported = removed.filter(({ record }) => tips.length === 0 || landed.has(record.path));
  const restore = reported.length > 0 ? restoreCommandIn(repo) : undefined;
  const findings = reported.map((each) => removedFinding(each, 'HEAD', restore));
  return tips.length > 0 ? findings : findings.map((finding) => asWarning(finding));
}

/** Finds an id that the target has used since. Git would merge the two records without a conflict. */
function idsTakenOn(repo: Repo, target: string, { dirs, changes, tip }: Range): Finding[] {
  const added = changes.filter(({ kind, path }) => kind === 'add' && mayBeRecord(path, dirs)).map(({ path }) => path);
  if (added.length === 0) return [];
  const changed = new Set(changes.map(({ path }) => path));
  const targetPaths = new Set(listTree(repo, target, unicodeFormsOf(dirs)).map(({ path }) => path));
  const merged = recordPaths([...added, ...[...targetPaths].filter((path) => !changed.has(path))], dirs);
  const index = buildIndex(
    merged.map((path) => parseAdr(path, '')),
    dirs,
  );
  let fixFor: ReturnType<typeof renumberingFix> | undefined;
  let taken = 0;
  return index.records.flatMap((record) => {
    const duplicate =
      !targetPaths.has(record.path) && index.resolver.duplicates(record).find(({ path }) => targetPaths.has(path));
    if (!duplicate) return [];
    fixFor ??= renumberingFix(index, treeSnapshot(repo, tip, dirs));
    const message = `${record.id} is taken on the target, by ${posix.basename(duplicate.path)}`;
    return { code: 'adr/duplicate-id', severity: 'block', path: record.path, message, fix: fixFor(record, taken++) };
  });
}
