// The scope rule inside a planned file: which of its existing definitions may change.
import { compileGlobs } from '../config/glob.ts';
import { isExact } from '../config/path-index.ts';
import {
  blobOf,
  blobsToCompare,
  definitionsOf,
  mayHaveMoved,
  movedSources,
  tellingChanges,
} from '../definitions/blobs.ts';
import { altersExisting, type DefinitionChange } from '../definitions/changes.ts';
import { covers, ownerOf, TOP_LEVEL } from '../definitions/names.ts';
import { asWarning, type Finding } from '../findings/finding.ts';
import type { Change } from '../git/diff.ts';
import { listSome } from '../lib/text.ts';
import type { Entry } from '../records/record.ts';
import { declinedPaths } from '../records/task.ts';
import type { ChangeFacts, Contents } from './facts.ts';
import { allows, Grants } from './grants.ts';
import { isProtected } from './protected.ts';
import { WARNING_FIX } from './scope.ts';

/** A planned file whose entries say something about its definitions. */
interface Watched {
  change: Change;
  entries: Entry[];
  /** Whether the entries name definitions, rather than grant the whole file. */
  isRestricted: boolean;
  comparisons?: ChangeFacts['comparisons'];
}

export function readsForDefinitions(facts: ChangeFacts): string[] {
  const unknown = watchedFiles(facts).filter(({ change, comparisons }) => !comparisons?.get(change));
  return [...blobsToCompare(unknown.map(({ change }) => change)), ...moveCandidates(facts).map(blobOf)];
}

/** At most one finding for each file. */
export function judgeDefinitions(facts: ChangeFacts, contents: Contents): Finding[] {
  const findings = [...watchedFiles(facts), ...watchedMoves(facts, contents)].map((file) => judgeFile(file, contents));
  const softened = (finding: Finding): Finding =>
    finding.severity === 'block' ? asWarning(finding, WARNING_FIX) : finding;
  const declined = new Grants(facts.rejections);
  return findings
    .filter((finding) => finding !== undefined)
    .map((finding) =>
      facts.policy.scope.enforce || declined.of(finding.path ?? '').length > 0 ? finding : softened(finding),
    );
}

function watchedFiles({ approvals, rejections, changes, policy, comparisons }: ChangeFacts): Watched[] {
  const grants = new Grants(approvals);
  const declined = declinedPaths(rejections);
  const isExempt = compileGlobs(policy.scope.exempt);
  const watched: Watched[] = [];
  for (const change of changes) {
    const { path, kind } = change;
    // A protected file is approved byte for byte.
    if (kind !== 'modify' || isProtected(path)) continue;
    // A later folder or pattern does not lift a person's no to a definition.
    const covering = declined.has(path.normalize('NFC')) ? grants.exactly(path) : grants.of(path);
    if (!allows(covering, kind)) continue;
    const editing = covering.filter((entry) => allows([entry], kind));
    const named = editing.filter(({ definitions }) => definitions);
    // A plan that names definitions in a file means them, even if it lists the folder too.
    const whole = editing.filter(
      (entry) => !entry.definitions && (isExact(entry) || !named.some(({ approval }) => approval === entry.approval)),
    );
    if (named.length > 0 && whole.length === 0) watched.push({ change, entries: named, isRestricted: true });
    const knowsMentions = whole.length > 0 && whole.every(({ mentioned }) => mentioned);
    if (knowsMentions && !isExempt(path)) watched.push({ change, entries: editing, isRestricted: false, comparisons });
  }
  return watched;
}

/** Moves are looked for only if an entry names definitions in a file that comes or goes. */
function moveCandidates({ approvals, changes }: ChangeFacts): Change[] {
  const candidates = mayHaveMoved(changes);
  const grants = new Grants(candidates.length > 0 ? approvals : []);
  const isNamed = ({ path }: Change) => grants.of(path).some(({ definitions }) => definitions);
  return candidates.some(isNamed) ? candidates : [];
}

/** The names under either path of a moved file still hold, until a later approval grants the new file whole. */
function watchedMoves(facts: ChangeFacts, contents: Contents): Watched[] {
  const moves = movedSources(moveCandidates(facts), contents);
  const grants = new Grants(moves.length > 0 ? facts.approvals : []);
  const watched: Watched[] = [];
  for (const change of moves) {
    const named = [...grants.of(change.oldPath), ...grants.of(change.path)].filter(({ definitions }) => definitions);
    const isWhole = grants.of(change.path).some((entry) => !named.some(({ approval }) => approval === entry.approval));
    if (named.length > 0 && !isWhole) watched.push({ change, entries: named, isRestricted: true });
  }
  return watched;
}

function judgeFile({ change, entries, isRestricted, comparisons }: Watched, contents: Contents): Finding | undefined {
  const { path } = change;
  const compare = () => definitionsOf(change, contents);
  const found = comparisons ? comparisons.remember(change, compare) : compare();
  if ('unreadable' in found) {
    if (!isRestricted) return undefined;
    const message = `the plan names definitions, but the file is ${found.unreadable}, so it is judged whole`;
    return { code: 'scope/unplanned-definition', severity: 'block', path, message };
  }

  const isAgreed = (each: DefinitionChange) => entries.some((entry) => agreesTo(entry, each));
  const changes = isRestricted ? found.changes : tellingChanges(path, found);
  const others = changes.filter((each) => altersExisting(each) && !isAgreed(each));
  if (others.length === 0) return undefined;

  const line = others.find((each) => each.line !== undefined)?.line;
  const place = { path, ...(line && { line }), definitions: others.map(({ name }) => name) };
  const what = describeChanges(others);
  return isRestricted
    ? { code: 'scope/unplanned-definition', severity: 'block', ...place, message: `${what}, not named in the plan` }
    : { code: 'scope/unmentioned', severity: 'note', ...place, message: `${what}, not mentioned in the plan` };
}

/** Whether an entry names a definition, or its plan mentioned it. */
export function agreesTo({ definitions, mentioned = [] }: Entry, { name, how }: DefinitionChange): boolean {
  if (mentioned.includes(name)) return true;
  if (definitions) return definitions.some((each) => covers(each, name));
  // Only what existed can be on record as mentioned, so a new member, such as a constructor, goes by its class.
  return how === 'shadows' && mentioned.includes(ownerOf(name) ?? '');
}

const VERBS = { changed: 'changed', removed: 'removed', shadows: 'redefined', added: 'added' };

/** Such as `changed tax, total; removed round`. */
export function describeChanges(
  changes: readonly DefinitionChange[],
  most = 8,
  asCode = (name: string) => name,
): string {
  const namesOf = (how: string) =>
    changes
      .filter((each) => each.how === how)
      .map(({ name }) => (name === TOP_LEVEL ? 'top-level code' : asCode(name)));
  return Object.entries(VERBS)
    .filter(([how]) => namesOf(how).length > 0)
    .map(([how, verb]) => `${verb} ${listSome(namesOf(how), most)}`)
    .join('; ');
}
