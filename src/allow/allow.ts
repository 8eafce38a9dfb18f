// Decides which changes need no entry in a plan: the kinds that `scope.allow` names, and two that are always covered.
// Every decision rests on the file's content, and whatever cannot be read is not allowed.

import { dirOf, mayBeRecord } from '../adr/names.ts';
import { compileGlobs } from '../config/glob.ts';
import type { AllowKind } from '../config/schema.ts';
import type { Allowance, ChangeFacts, Contents } from '../gates/facts.ts';
import { allows, Grants } from '../gates/grants.ts';
import type { Change } from '../git/diff.ts';
import { plainText } from '../lib/text.ts';
import { relationEdits } from './adr-relations.ts';
import { type Edit, editOf, hasTextualMode, objectsOf } from './edit.ts';
import {
  INSTRUCTION_FILES,
  importedByAgents,
  isChangelog,
  isDocument,
  isPlanFileEdit,
  refuseChangelog,
  refuseProse,
} from './prose.ts';
import { isTestOrSnapshot, mayBeImported, mayGainUnitTests, onlyGainsUnitTests, refuseTestChange } from './tests.ts';
import { holdsVersions, refuseVersionChange } from './versions.ts';

interface Allowances {
  /** By path, for each unplanned file that looks like one of the allowed kinds. */
  allowances: Map<string, Allowance>;
  /** The approved plan's own file, and ADRs that a planned ADR supersedes or amends. */
  alwaysCovered: Set<string>;
}

type Facts = Pick<ChangeFacts, 'policy' | 'changes' | 'approvals'>;

const ADR_FOLDER = /(^|\/)(adrs?|decisions|decision[-_]records)\//i;

/** The kind that may cover a file, going by its path alone. */
function kindOf(path: string, { policy, approvals }: Omit<Facts, 'changes'>, adrFolders: readonly string[]) {
  const isAdr = () =>
    mayBeRecord(path, adrFolders) || (dirOf(path, adrFolders) ?? '.') !== '.' || ADR_FOLDER.test(path);
  const isPlan = () => path.startsWith(`${policy.scope.plans}/`) || approvals.some(({ plan }) => plan.file === path);
  const matches: Record<AllowKind, () => boolean> = {
    tests: () => isTestOrSnapshot(path),
    changelog: () => isChangelog(path) && !isAdr() && !isPlan(),
    docs: () => isDocument(path) && !isAdr() && !isPlan(),
    versions: () => holdsVersions(path),
  };
  return policy.scope.allow.find((kind) => matches[kind]());
}

/**
 * For an edit that has not been made yet, so that its content is unknown: whether it may turn out to need no entry.
 * The verdict decides once it has been made.
 */
export function mayNeedNoEntry(facts: Omit<Facts, 'changes'>, { path, kind }: Pick<Change, 'path' | 'kind'>): boolean {
  if (kind === 'delete') return false;
  const isPlanFile = facts.approvals.some(({ plan }) => plan.file === path);
  const isAdr = (file: string) => mayBeRecord(file, facts.policy.adr.dirs);
  const mayBeSuperseded =
    kind === 'modify' && isAdr(path) && facts.approvals.some(({ entries }) => entries.some((each) => isAdr(each.path)));
  return isPlanFile || mayBeSuperseded || kindOf(path, facts, facts.policy.adr.dirs) !== undefined;
}

/** Sorts the changes by the rule that must read them. On most branches everything is planned, and nothing is read. */
function sortChanges(facts: Facts, adrFolders: readonly string[]) {
  const grants = new Grants(facts.approvals);
  const isExempt = compileGlobs(facts.policy.scope.exempt);
  const isPlanned = ({ path, kind }: Change) => allows(grants.of(path), kind);
  const unplanned = facts.changes.filter((change) => !isPlanned(change) && !isExempt(change.path));
  const isAdr = (change: Change) => mayBeRecord(change.path, adrFolders) && change.kind !== 'delete';
  const editedAdrs = unplanned.filter((change) => change.kind === 'modify' && isAdr(change));
  const planFiles = new Set(facts.approvals.map(({ plan }) => plan.file));
  return {
    grants,
    candidates: unplanned.flatMap((change) => {
      const kind = kindOf(change.path, facts, adrFolders);
      return kind ? { change, kind } : [];
    }),
    withUnitTests: facts.policy.scope.allow.includes('tests') ? unplanned.filter(mayGainUnitTests) : [],
    plans: unplanned.filter((change) => planFiles.has(change.path) && !isAdr(change)),
    editedAdrs,
    plannedAdrs: editedAdrs.length > 0 ? facts.changes.filter((change) => isAdr(change) && isPlanned(change)) : [],
  };
}

const instructionsIn = ({ before, tree }: ChangeFacts) =>
  [...before, tree].flatMap((id) => INSTRUCTION_FILES.map((path) => ({ path, name: `${id}:${path}` })));

/** The objects that `findAllowances` needs. */
export function readsForAllowances(facts: ChangeFacts, adrFolders: readonly string[]): string[] {
  const { candidates, withUnitTests, plans, editedAdrs, plannedAdrs } = sortChanges(facts, adrFolders);
  const adrs = plannedAdrs.length > 0 ? [...editedAdrs, ...plannedAdrs] : [];
  const hasProse = candidates.some(({ kind }) => kind === 'docs' || kind === 'changelog');
  return [
    ...[...candidates.map(({ change }) => change), ...withUnitTests, ...plans, ...adrs].flatMap(objectsOf),
    ...(hasProse ? instructionsIn(facts).map(({ name }) => name) : []),
  ];
}

export function findAllowances(facts: ChangeFacts, adrFolders: readonly string[], contents: Contents): Allowances {
  const { grants, candidates, withUnitTests, plans, editedAdrs, plannedAdrs } = sortChanges(facts, adrFolders);
  const read = (changes: readonly Change[]) => changes.flatMap((change) => editOf(change, contents) ?? []);
  const edits = new Map(read(candidates.map(({ change }) => change)).map((edit) => [edit.path, edit]));
  const instructions = importedByAgents(
    instructionsIn(facts).map(({ path, name }) => ({ path, text: plainText(contents.get(name)) })),
  );
  const isImported = ({ path }: Edit) =>
    instructions.has(path) ? 'a file that agents load as instructions' : undefined;
  const source = new Set(facts.importedBySource([...edits.keys()].filter(mayBeImported)));
  const context = { ...facts, grants, contents, edits, source };
  const refuse: Record<AllowKind, (edit: Edit) => string | undefined> = {
    tests: (edit) => refuseTestChange(edit, context),
    changelog: (edit) => isImported(edit) ?? refuseChangelog(edit, facts.changes),
    docs: (edit) => isImported(edit) ?? refuseProse(edit),
    versions: refuseVersionChange(facts.changes, edits),
  };
  const allowances = candidates.map(({ change, kind }): [string, Allowance] => {
    const edit = edits.get(change.path);
    const unread = hasTextualMode(change) ? 'a file that cannot be read' : 'a link, an executable or a new mode';
    return [change.path, { kind, refusal: edit ? refuse[kind](edit) : unread }];
  });
  // Any other edit to such a file is one to the source, and no refusal about tests would explain it.
  const gainingTests = read(withUnitTests).filter((edit) => onlyGainsUnitTests(edit, contents));
  for (const { path } of gainingTests) allowances.push([path, { kind: 'tests' }]);
  const covered = [
    ...read(plans).filter(isPlanFileEdit),
    ...relationEdits(read(editedAdrs), read(plannedAdrs), adrFolders),
  ];
  return { allowances: new Map(allowances), alwaysCovered: new Set(covered.map(({ path }) => path)) };
}
