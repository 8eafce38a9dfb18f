// Collects what a plan's lines grant, and resolves lines that repeat or contradict each other.

import { posix } from 'node:path';
import { isExact, PathIndex } from '../config/path-index.ts';
import { GatesError } from '../lib/error.ts';
import { groupBy } from '../lib/grouping.ts';
import type { Region } from './dialects/regions.ts';
import type { Grant } from './grants.ts';
import { MAX_ALIKE_PATTERNS, type Plan, type PlanEntry } from './plan.ts';
import { indexFiles, type RepoFiles, startsInRepo } from './resolve.ts';

type Report = (line: number, why: string) => void;

/** Paths that point to more packages than this show no pattern. */
const MAX_PACKAGES = 8;

export class EntryCollector {
  readonly #report: Report;
  readonly #files: RepoFiles;
  readonly #baseFiles: RepoFiles;
  readonly #entries: PlanEntry[] = [];
  readonly #suggested: PlanEntry[] = [];
  /** Entries where the only sign of a change is a title such as "Key files". */
  readonly #presumed = new Set<PlanEntry>();
  /** Entries that may be written from a subfolder instead of the root. */
  readonly #maybeRelative = new Set<PlanEntry>();
  /** The folders that the plan left out of paths such as `tax/rates.ts`. */
  readonly #omittedFolders = new Set<string>();
  readonly #guesses = new Map<PlanEntry, () => boolean>();
  readonly #forbidden = new Map<string, number>();
  readonly #kept: { paths: () => string[]; line: number }[] = [];
  /** Whether the plan says outright which of the existing files change. */
  #listsChanges = false;
  #keyReferences = 0;

  constructor(files: RepoFiles, baseFiles: RepoFiles, report: Report) {
    this.#baseFiles = baseFiles;
    this.#files = files;
    this.#report = report;
  }

  get hasEntries(): boolean {
    return this.#entries.length > 0;
  }

  add(grant: Grant, region: Region, line: number, reason: string): void {
    if ('why' in grant) {
      if (region.isListed || region.role === 'list') this.#report(line, grant.why);
      if (grant.kept) this.#kept.push({ paths: grant.kept, line });
      return;
    }
    const { path, kind, resolvedFrom, certainty, mayBeRelative, isGuess } = grant;
    if (kind === 'forbid') {
      this.#forbidden.set(path, line);
      return;
    }
    const entry: PlanEntry = { path, ...(resolvedFrom && { resolvedFrom }), kind, line, ...(reason && { reason }) };
    if (grant.definitions) entry.definitions = grant.definitions;
    // `add: a.ts#pad` adds a definition, and not the file, if that exists.
    if (grant.definitions && kind === 'add' && this.#baseFiles.hasFile(path)) entry.kind = 'modify';
    if (certainty === 'reference' && region.isKeyFiles) this.#keyReferences++;
    if (mayBeRelative && !resolvedFrom) this.#maybeRelative.add(entry);
    const isShortened = resolvedFrom?.includes('/') && !region.folder && path.endsWith(`/${resolvedFrom}`);
    if (resolvedFrom && isShortened && !certainty) this.#omittedFolders.add(path.slice(0, -resolvedFrom.length));
    if (certainty === 'reference' || certainty === 'suggested') {
      this.#suggested.push(entry);
      return;
    }
    this.#entries.push(entry);
    if (certainty === 'presumed') this.#presumed.add(entry);
    if (isGuess) this.#guesses.set(entry, isGuess);
    this.#listsChanges ||= !region.isKeyFiles && (region.kind === 'any' || kind === 'modify');
  }

  finish(): Pick<Plan, 'entries' | 'suggested' | 'forbidden'> {
    this.#resolveCommonFolder();
    this.#resolveSuggestedFolder();
    // Looking a name up may list the whole repo, so it is done only where the answer counts.
    const keptFilesMatter = this.#presumed.size + this.#suggested.length > 0 || !this.#entries.every(isExact);
    const kept = new Map(
      keptFilesMatter ? this.#kept.flatMap(({ paths, line }) => paths().map((path) => [path, line] as const)) : [],
    );
    const uncertain = this.#uncertainEntries(kept);
    const entries = this.#merged(this.#entries.filter((entry) => !uncertain.has(entry)));
    const granted = indexWithinLimit(entries);
    // A file that is marked as unchanged is forbidden if a listed folder would otherwise grant it.
    const keptInGrantedFolder = [...kept].filter(
      ([path]) => granted.exact(path).length === 0 && granted.around(path).length > 0,
    );
    const forbidden = [...new Map([...this.#forbidden, ...keptInGrantedFolder])].map(([path, line]) => ({
      path,
      line,
    }));

    const decided = indexWithinLimit([...entries, ...forbidden]);
    const names = new Set(entries.map(({ path }) => posix.basename(path)));
    const isUndecided = ({ path }: PlanEntry) =>
      // A step that says "README.md" means the `tools/README.md` of the list.
      !kept.has(path) && !names.has(path) && decided.exact(path).length + decided.around(path).length === 0;
    const suggested = [...uncertain, ...this.#suggested].filter(isUndecided).sort((a, b) => a.line - b.line);
    return { entries, suggested: this.#merged(suggested), forbidden };
  }

  /**
   * A plan for one package of a monorepo often writes `src/App.tsx` for `web/src/App.tsx`. The omitted folder is
   * inferred from the listed files that exist.
   */
  #resolveCommonFolder(): void {
    const files = this.#files;
    const missing = [...this.#maybeRelative].filter(({ path }) => path.includes('/') && !files.hasFile(path));
    this.#resolveRepeats(missing);
    const folder = this.#commonFolder(missing.filter(({ resolvedFrom }) => !resolvedFrom));
    if (!folder) return;
    for (const entry of missing.filter(({ resolvedFrom }) => !resolvedFrom)) {
      const [inFolder, atRoot] = [existingDepth(folder, entry.path, files), existingDepth('', entry.path, files)];
      if (inFolder === 0 || inFolder < atRoot) continue;
      // If both places fit equally well, the approver has to choose.
      if (inFolder === atRoot) this.#guesses.set(entry, () => true);
      Object.assign(entry, { path: folder + entry.path, resolvedFrom: entry.path });
    }
  }

  /**
   * The same for a task list, which has only suggestions. A new file goes to the package where most of its folders
   * exist, among those that the plan's other paths point to.
   */
  #resolveSuggestedFolder(): void {
    const files = this.#files;
    const omitted = this.#suggested.flatMap(({ path, resolvedFrom }) => {
      if (resolvedFrom) {
        return resolvedFrom.includes('/') && path.endsWith(`/${resolvedFrom}`)
          ? path.slice(0, -resolvedFrom.length)
          : [];
      }
      const parent = posix.dirname(path);
      const [match, other] = parent === '.' || startsInRepo(path, files) ? [] : files.foldersEndingWith(parent);
      // One folder name, such as `utils`, may match by chance.
      return match && !other && parent.includes('/') ? match.slice(0, -parent.length) : [];
    });
    const folders = ['', ...new Set(omitted)];
    if (folders.length === 1 || folders.length > MAX_PACKAGES + 1) return;
    for (const entry of this.#suggested.filter((each) => this.#maybeRelative.has(each) && !each.resolvedFrom)) {
      const depths = folders.map((folder) => existingDepth(folder, entry.path, files));
      const [best, tied] = folders.filter((_, index) => depths[index] === Math.max(...depths));
      if (best && !tied) Object.assign(entry, { path: best + entry.path, resolvedFrom: entry.path });
    }
  }

  /** Expands paths that a summary shortens and the tasks give in full. One match may be chance, so two are required. */
  #resolveRepeats(missing: readonly PlanEntry[]): void {
    const listed = indexFiles(() => [...new Set(this.#entries.map(({ path }) => path))]);
    const repeats = missing.flatMap((entry) => {
      const [full, other] = listed.endingWith(entry.path);
      return full && !other ? { entry, full, folder: full.slice(0, -entry.path.length) } : [];
    });
    for (const [folder, group] of groupBy(repeats, (each) => each.folder)) {
      const isProven = new Set(group.map(({ full }) => full)).size > 1;
      // If the short paths fit the root too, the plan may really mean the same files in two packages.
      if (!isProven || group.every(({ entry }) => startsInRepo(entry.path, this.#files))) continue;
      for (const { entry } of group) Object.assign(entry, { path: folder + entry.path, resolvedFrom: entry.path });
    }
  }

  #commonFolder(missing: readonly PlanEntry[]): string | undefined {
    const suggested = new Set(this.#suggested);
    const hints = missing.flatMap((entry) => {
      const [fit, other] = entry.kind === 'add' || suggested.has(entry) ? [] : this.#files.endingWith(entry.path);
      return fit && !other ? { fit, folder: fit.slice(0, -entry.path.length), path: entry.path } : [];
    });
    const [folder, other] = new Set([...hints.map((hint) => hint.folder), ...this.#omittedFolders]);
    // If the root has a `src/` too, a single match may be chance.
    const isProven =
      this.#omittedFolders.size > 0 ||
      new Set(hints.map(({ fit }) => fit)).size > 1 ||
      hints.some(({ path }) => !startsInRepo(path, this.#files));
    return isProven && !other ? folder : undefined;
  }

  /**
   * The entries to demote to suggestions: guessed paths, and "key files" that may be only for reading, because the
   * plan says so elsewhere, its list of changes omits them, or most other key files are for reading.
   */
  #uncertainEntries(kept: ReadonlyMap<string, number>): Set<PlanEntry> {
    const certain = new Set(this.#entries.filter((entry) => !this.#presumed.has(entry)).map(({ path }) => path));
    const isReadingList = certain.size === 0 && this.#keyReferences >= Math.max(2, this.#presumed.size);
    const mayBeToRead = ({ path }: PlanEntry) =>
      isReadingList || this.#listsChanges || certain.has(path) || kept.has(path) || this.#forbidden.has(path);
    return new Set(
      this.#entries.filter(
        (entry) => this.#guesses.get(entry)?.() || (this.#presumed.has(entry) && mayBeToRead(entry)),
      ),
    );
  }

  /**
   * Merges the entries for each path, keeping a deletion separate. If one adds the file and another edits it, the kind
   * depends on whether the base has the file. A folder or a pattern gets both.
   */
  #merged(entries: readonly PlanEntry[]): PlanEntry[] {
    const byPath = new Map<string, PlanEntry>();
    for (const entry of entries) {
      const key = `${entry.kind === 'delete'} ${entry.path}`;
      const first = byPath.get(key);
      if (!first) {
        byPath.set(key, entry);
        continue;
      }
      // Each reason is about its own definitions, and must not stand for the others.
      if (first.definitions || entry.definitions)
        first.reason = [...new Set([first.reason, entry.reason])].filter(Boolean).join('; ');
      // An entry that names no definition grants the whole file, but the new name of a moved file grants only the move.
      const isMove = ({ kind, path, definitions }: PlanEntry) =>
        kind === 'add' && !definitions && !this.#baseFiles.hasFile(path);
      if ([first, entry].some(isMove) && (first.definitions || entry.definitions))
        first.definitions ??= entry.definitions;
      else if (!entry.definitions) delete first.definitions;
      else if (first.definitions) first.definitions = [...new Set([...first.definitions, ...entry.definitions])];
      if (first.kind !== entry.kind) {
        const isCreated = isExact(entry) && (first.kind === 'add' || entry.kind === 'add');
        first.kind = !isCreated ? 'any' : this.#baseFiles.hasFile(entry.path) ? 'modify' : 'add';
      }
    }
    return [...byPath.values()];
  }
}

/** How many leading segments of the path exist below `folder`. */
function existingDepth(folder: string, path: string, files: RepoFiles): number {
  const segments = path.split('/');
  if (files.hasFile(folder + path)) return segments.length;
  const firstMissing = segments.findIndex(
    (_, index) => !files.hasFolder(folder + segments.slice(0, index + 1).join('/')),
  );
  return firstMissing < 0 ? segments.length : firstMissing;
}

/** The limit applies when a plan is read, not when a record is, so that every stored approval still opens. */
function indexWithinLimit(listed: readonly { path: string }[]): PathIndex<{ path: string }> {
  const index = new PathIndex(listed);
  if (index.alike <= MAX_ALIKE_PATTERNS) return index;
  throw new GatesError(
    `the plan is over the limit of ${MAX_ALIKE_PATTERNS.toLocaleString('en')} patterns that have no text of their own`,
    'List the folder (src/app/), or fewer and wider patterns (src/**/*.ts).',
  );
}
