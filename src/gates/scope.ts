// The scope rule: every changed file must be covered by an approved plan.
import { basename } from 'node:path/posix';
import { isNamedLikeKey, newContentExemptBy } from '../branch/drafts.ts';
import { compileGlobs } from '../config/glob.ts';
import { isExact } from '../config/path-index.ts';
import { LOCK_FILES } from '../config/paths.ts';
import { asWarning, type CodeWith, type Finding, type FindingCode } from '../findings/finding.ts';
import type { Change, ChangeKind } from '../git/diff.ts';
import type { Entry, PlanRecord, Terms } from '../records/record.ts';
import { declinedPaths } from '../records/task.ts';
import type { Allowance } from './facts.ts';
import { allows, Grants } from './grants.ts';
import { isAmongRecords, isInstallerFile, isProtected } from './protected.ts';

interface ScopeFacts {
  changes: readonly Change[];
  approvals: readonly Terms[];
  /** Globs of files that need no plan. */
  exempt: readonly string[];
  /** Whether the target has no config yet, in which case the installer's files need no plan. */
  adopting?: boolean;
  /** Whether the change is small enough to go without a plan. */
  planOptional?: boolean;
  /** Changed lock files that serve the packages below them too. */
  workspaceLocks?: ReadonlySet<string>;
  /** ADR indexes in which only the generated table changed, each with the changed records of its folder. */
  generatedIndexes?: readonly { path: string; records: readonly string[] }[];
  /** What `scope.allow` says of each file that looks like one of its kinds. */
  allowances?: ReadonlyMap<string, Allowance>;
  /** Files that need no entry, and no note either. */
  alwaysCovered?: ReadonlySet<string>;
  /** What a person has refused. Nothing but an approval covers it. */
  rejections?: readonly PlanRecord[];
  /** With false, a change that is merely unplanned only warns. */
  enforce?: boolean;
  /** The change is history, so there is no key left to hold back. */
  isPublished?: boolean;
}

/** Files that hold a workspace's catalog of versions, by the lock file that is resolved from them. */
const CATALOGS = new Map([
  ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  ['yarn.lock', '.yarnrc.yml'],
]);

const PAST_TENSE: Record<ChangeKind, string> = {
  add: 'added',
  modify: 'modified',
  delete: 'deleted',
  type: 'changed type',
};

/** What each kind of `scope.allow` lets through, for a reader who has not met that setting. */
const NEEDS_NO_PLAN: Record<Allowance['kind'], string> = {
  tests: 'new tests need no plan',
  changelog: 'changelog entries need no plan',
  docs: 'prose needs no plan',
  versions: 'version bumps need no plan',
};

export const WARNING_FIX =
  'The plan is not enforced here yet. To accept these changes, have a person run: git gates approve';

const UNPLANNED: ReadonlySet<FindingCode> = new Set([
  'scope/no-plan',
  'scope/unplanned',
  'scope/unplanned-definition',
  'scope/wrong-kind',
  'scope/forbidden',
  'scope/protected',
]);

/** Whether a finding is about a change that no approval covers. It may block, or only warn. */
export const isUnplanned = ({ code }: Finding): boolean => UNPLANNED.has(code);

/** One finding for each change that no approval covers, or a note if it is allowed. The caller adds the fixes, which depend on the checkout. */
export function judgeScope(facts: ScopeFacts): Finding[] {
  const { changes, approvals, adopting, planOptional, enforce = true } = facts;
  const grants = new Grants(approvals);
  const rejected = new Grants(facts.rejections ?? []);
  const declined = declinedPaths(facts.rejections ?? []);
  const isExempt = compileGlobs(facts.exempt);
  const isExemptAsNew = newContentExemptBy(facts.exempt);
  const isPlanned = ({ path, kind }: Change) => allows(grants.of(path), kind);

  return changes.flatMap((change): Finding[] => {
    const { path, kind } = change;
    const block = (code: CodeWith<'block'>, problem: string): Finding[] => [
      { code, severity: 'block', path, message: `${PAST_TENSE[kind]}, ${problem}` },
    ];
    const needsOwnEntry = isProtected(path);
    // A person's no is lifted only by an entry that names the file, and not by a pattern or an exemption.
    const isDeclined = declined.has(path.normalize('NFC'));
    const covering = facts.isPublished ? grants.of(path) : grants.forChange(change);
    const entries = needsOwnEntry || isDeclined ? grants.exactly(path) : covering;
    if (adopting && isInstallerFile(path)) return [];
    if (needsOwnEntry) {
      if (!allows(entries, kind)) return block('scope/protected', `protected: needs its own "${verbsFor(kind)}" entry`);
      const state = frozenStateOf(kind === 'delete' ? undefined : { mode: change.newMode, id: change.newId });
      return entries.some(({ frozen }) => frozen === state)
        ? []
        : block('scope/protected', 'protected: edited since its approval');
    }
    if (allows(entries, kind)) return [];
    if (isAmongRecords(path)) return block('scope/unplanned', 'in a folder for records, but not a record');
    if (grants.forbids(path) && entries.length === 0) return block('scope/forbidden', 'listed as not to change');
    // A warning would come after the upload, so no setting for other files lets a key through.
    const isNewKey = kind === 'add' && !facts.isPublished && isNamedLikeKey(path);
    if (isNewKey && entries.length === 0 && !isExemptAsNew(path))
      return block(approvals.length > 0 ? 'scope/unplanned' : 'scope/no-plan', 'named like a key: needs its own entry');
    if (!isDeclined && (isExempt(path) || followsPlannedFile(change, facts, grants, isPlanned))) return [];

    const isRefused = grants.forbids(path) || rejected.of(path).length > 0;
    const allowance = isRefused ? undefined : facts.allowances?.get(path);
    if (!isRefused && facts.alwaysCovered?.has(path)) return [];
    if (allowance && !allowance.refusal) {
      const message = `${PAST_TENSE[kind]}, allowed as ${allowance.kind}`;
      return [{ code: 'scope/allowed', severity: 'note', path, message, allowed: allowance.kind }];
    }
    const unplanned = (code: CodeWith<'block'>, problem: string): Finding[] =>
      block(
        code,
        allowance
          ? `${problem}; ${NEEDS_NO_PLAN[allowance.kind]}, but that does not cover ${allowance.refusal}`
          : problem,
      ).map((finding) => (enforce || isRefused ? finding : asWarning(finding, WARNING_FIX)));
    if (entries.length > 0) {
      const needs = kind === 'type' ? `: needs "${verbsFor(kind)}"` : '';
      return unplanned('scope/wrong-kind', `planned as ${kindsOf(entries)}${needs}`);
    }
    if (approvals.length > 0) return unplanned('scope/unplanned', 'not in the plan');
    return planOptional ? [] : unplanned('scope/no-plan', 'with no approved plan');
  });
}

/** What an approval records of a protected file, so that a later edit shows. */
export function frozenStateOf(file: { mode: string; id: string } | undefined): string | null {
  return file ? `${file.mode} ${file.id}` : null;
}

/** Tools rewrite lock files and the ADR index, so each is covered when the file that it is made from is planned. */
function followsPlannedFile(
  { path, kind }: Change,
  { changes, workspaceLocks, generatedIndexes }: ScopeFacts,
  grants: Grants,
  isPlanned: (change: Change) => boolean,
): boolean {
  const index = generatedIndexes?.find((candidate) => candidate.path === path);
  if (index) return index.records.some((record) => grants.of(record).length > 0);
  const manifest = LOCK_FILES.get(basename(path));
  if (!manifest || kind === 'type') return false;
  const folder = path.slice(0, -basename(path).length);
  const beside = grants.of(folder + manifest);
  if (kind === 'delete') return allows(beside, 'delete');
  if (allows(beside, 'add') || allows(beside, 'modify')) return true;
  const catalog = CATALOGS.get(basename(path));
  if (catalog && changes.some((change) => change.path === folder + catalog && isPlanned(change))) return true;
  const isMember = (change: Change) => change.path.startsWith(folder) && basename(change.path) === manifest;
  return Boolean(workspaceLocks?.has(path)) && changes.some((change) => isMember(change) && isPlanned(change));
}

const verbsFor = (kind: ChangeKind): string => (kind === 'type' ? 'delete" and "add' : kind);

function kindsOf(entries: readonly Entry[]): string {
  return [...new Set(entries.flatMap(({ kind }) => (kind === 'any' ? ['add', 'modify'] : kind)))].join(' or ');
}

/** A note for each file that a plan names and the change leaves alone. */
export function untouchedEntries(changes: readonly Change[], approvals: readonly PlanRecord[]): Finding[] {
  const changed = new Set(changes.map(({ path }) => path.normalize('NFC')));
  const planned = new Set(approvals.flatMap(({ entries }) => entries.filter(isExact).map(({ path }) => path)));
  return [...planned]
    .filter((path) => !changed.has(path.normalize('NFC')))
    .map((path) => ({ code: 'scope/untouched', severity: 'note', path, message: 'planned, but not changed' }));
}
