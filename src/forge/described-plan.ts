// Shows the plan in a pull request's description beside what really changed. That plan grants nothing.
import type { BranchState } from '../branch/state.ts';
import { PathIndex } from '../config/path-index.ts';
import { allows } from '../gates/grants.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { unlessGatesError } from '../lib/error.ts';
import { count } from '../lib/text.ts';
import { markdownCode, markdownTable, markdownText } from '../output/markdown.ts';
import { readPlan } from '../plan/read.ts';

const MAX_ROWS = 100;
const MAX_TITLE_LENGTH = 200;

export function describedPlanSection(repo: Repo, { range, changes }: BranchState, description: string): string[] {
  const filesOf = (tree: string) => () => listTree(repo, tree).map(({ path }) => path);
  const context = { root: repo.root, files: filesOf(range.tree), baseFiles: filesOf(range.base) };
  const plan = unlessGatesError(() => readPlan(description, context));
  if (!plan || plan.entries.length === 0) return [];

  const index = new PathIndex(plan.entries);
  const outside: string[][] = [];
  const within: string[][] = [];
  for (const { path, kind } of changes) {
    const entries = [...index.exact(path), ...index.around(path)];
    const reason = entries.find((entry) => entry.reason)?.reason;
    if (allows(entries, kind)) within.push([markdownCode(path), kind, reason ? markdownText(reason) : '_none given_']);
    else outside.push([markdownCode(path), kind, '**not in this plan**']);
  }
  const rows = [...outside, ...within];
  const title = plan.title ? `: ${markdownText(plan.title.slice(0, MAX_TITLE_LENGTH))}` : '';
  return [
    `### The plan in the description${title}`,
    `Its author's words, which approve nothing. It leaves out ${outside.length} of ${count(rows.length, 'changed file')}.`,
    markdownTable(['File', 'Change', 'Reason given'], rows.slice(0, MAX_ROWS)),
    ...(rows.length > MAX_ROWS ? [`And ${rows.length - MAX_ROWS} more.`] : []),
  ];
}
