// Shows the plan in a pull request's description beside what really changed. That plan grants nothing.
import type { BranchState } from '../branch/state.ts';
import { PathIndex } from '../config/path-index.ts';
import { blobsToCompare, definitionsOf, sourceText, tellingChanges } from '../definitions/blobs.ts';
import { altersExisting, type DefinitionChange } from '../definitions/changes.ts';
import { mentionedDefinitions, mentionsIn } from '../definitions/mentions.ts';
import { covers } from '../definitions/names.ts';
import { outlineOf } from '../definitions/outline.ts';
import { describeChanges } from '../gates/definitions.ts';
import type { Contents } from '../gates/facts.ts';
import { allows } from '../gates/grants.ts';
import type { Change } from '../git/diff.ts';
import { listTree, readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { unlessGatesError } from '../lib/error.ts';
import { count } from '../lib/text.ts';
import { markdownCode, markdownTable, markdownText } from '../output/markdown.ts';
import type { PlanEntry } from '../plan/plan.ts';
import { readPlan } from '../plan/read.ts';

const MAX_ROWS = 100;
const MAX_NAMES = 8;
const MAX_TITLE_LENGTH = 200;

export function describedPlanSection(repo: Repo, { range, changes }: BranchState, description: string): string[] {
  const filesOf = (tree: string) => () => listTree(repo, tree).map(({ path }) => path);
  const context = { root: repo.root, files: filesOf(range.tree), baseFiles: filesOf(range.base) };
  const plan = unlessGatesError(() => readPlan(description, context));
  if (!plan || plan.entries.length === 0) return [];

  const index = new PathIndex(plan.entries);
  const mentions = mentionsIn(description);
  const blobs = readBlobs(repo, blobsToCompare(changes));
  const unexplained: string[][] = [];
  const outside: string[][] = [];
  const within: string[][] = [];
  for (const change of changes) {
    const { path, kind } = change;
    const entries = [...index.exact(path), ...index.around(path)];
    const reason = entries.find((entry) => entry.reason)?.reason;
    if (!allows(entries, kind)) {
      outside.push([markdownCode(path), kind, '**not in this plan**']);
      continue;
    }
    const others = describeChanges(leftOutOf(entries, mentions, change, blobs), MAX_NAMES, markdownCode);
    if (others) unexplained.push([markdownCode(path), kind, `**not in this plan:** ${others}`]);
    else within.push([markdownCode(path), kind, reason ? markdownText(reason) : '_none given_']);
  }
  const rows = [...unexplained, ...outside, ...within];
  const title = plan.title ? `: ${markdownText(plan.title.slice(0, MAX_TITLE_LENGTH))}` : '';
  return [
    `### The plan in the description${title}`,
    `Its author's words, which approve nothing. It leaves out ${outside.length} of ${count(rows.length, 'changed file')}.`,
    markdownTable(['File', 'Change', 'Reason given'], rows.slice(0, MAX_ROWS)),
    ...(rows.length > MAX_ROWS ? [`And ${rows.length - MAX_ROWS} more.`] : []),
  ];
}

/** The changed definitions of a listed file that its entries do not name, or else that the description does not mention. */
function leftOutOf(
  entries: readonly PlanEntry[],
  mentions: ReadonlySet<string>,
  change: Change,
  blobs: Contents,
): DefinitionChange[] {
  const { path, oldId } = change;
  const altered = tellingChanges(path, definitionsOf(change, blobs)).filter(altersExisting);
  if (altered.length === 0) return [];
  const planned = entries.flatMap(({ definitions = [] }) => definitions);
  if (planned.length > 0) return altered.filter(({ name }) => !planned.some((each) => covers(each, name)));

  const before = outlineOf(path, sourceText(blobs.get(oldId) ?? Buffer.alloc(0)));
  const existing = typeof before === 'string' ? [] : before.pieces;
  const mentioned = mentionedDefinitions(
    mentions,
    [...existing, ...altered].map(({ name }) => name),
  );
  return altered.filter(({ name }) => !mentioned.includes(name));
}
