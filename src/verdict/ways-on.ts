import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Standing } from '../approval/standing.ts';
import { APPROVALS_FOLDER } from '../config/paths.ts';
import { listTree } from '../git/objects.ts';
import { currentBranch, type Repo, resolveCommit, typedPath } from '../git/repo.ts';
import { blocks, type Finding } from '../report/finding.ts';
import { shellQuote, shortId } from '../report/text.ts';

type WaysOn = (paths: readonly string[]) => string;

const BY_A_PERSON = 'have a person run: git gates plan approve';

export const isOutsidePlan = (finding: Finding): boolean => blocks(finding) && finding.code.startsWith('scope/');

export function withWaysOn(findings: readonly Finding[], fixFor: WaysOn) {
  const outside = findings.filter(isOutsidePlan).flatMap(({ path }) => path ?? []);
  return {
    findings: findings.map((finding) =>
      isOutsidePlan(finding) && finding.path ? { ...finding, fix: fixFor([finding.path]) } : finding,
    ),
    scopeFix: outside.length > 0 ? fixFor(outside) : undefined,
  };
}

/** How to get past the scope gate: take the changes back, or have them approved. */
export function waysOn(repo: Repo, standing: Standing, uncommitted: ReadonlySet<string> = new Set()): WaysOn {
  let fixed: { first: string[]; needed: string[] } | undefined;
  return (paths) => {
    fixed ??= { first: switchTo(repo, standing), needed: waysToApproval(repo, standing) };
    const unsaved = paths.filter((path) => uncommitted.has(path));
    const committed = paths.filter((path) => !uncommitted.has(path));
    const restore = `restore --source=${shortId(standing.range.base)} --staged --worktree`;
    const notNeeded = [
      ...(committed.length > 0 ? [`${gitOn(repo, restore, committed)}   and commit`] : []),
      ...(unsaved.length > 0 ? [gitOn(repo, 'stash push --include-untracked', unsaved)] : []),
    ];
    return [labelled('First:', fixed.first), labelled('Not needed?', notNeeded), labelled('Needed?', fixed.needed)]
      .flat()
      .join('\n');
  };
}

function waysToApproval(repo: Repo, { approvals, rejections, spent, range }: Standing): string[] {
  const last = approvals.findLast(({ plan }) => plan.file) ?? approvals.at(-1) ?? rejections.at(-1);
  const file = last?.plan.file;
  if (file && existsSync(join(repo.root, file))) {
    return [`list them in ${file}, then ${BY_A_PERSON} ${shellQuote(join(upToRoot(repo), file))}`];
  }
  const fromDiff = `or, for the changes as they are, ${BY_A_PERSON} --from-diff`;
  if (last) return [`list them in a plan (git gates plan new more --from ${last.id}), then ${BY_A_PERSON}`, fromDiff];
  const newPlan = `write a plan (git gates plan new NAME), then ${BY_A_PERSON}`;
  if (spent.length > 0) {
    return [
      `this branch's approval is spent, as ${range.target?.label} has it; to go on under it, ${BY_A_PERSON} --again`,
      `or drop what has landed: git rebase ${shellQuote(range.target?.label ?? '')}`,
    ];
  }
  const hasEarlier = listTree(repo, range.tree, [APPROVALS_FOLDER]).length > 0;
  return [newPlan, fromDiff, ...(hasEarlier ? [`or, for more work under the last plan, ${BY_A_PERSON} --again`] : [])];
}

/** The commands act on the checked-out branch, which need not be the one that was pushed. */
function switchTo(repo: Repo, { range: { branch, tip } }: Standing): string[] {
  if (!branch || repo.root === repo.gitDir || resolveCommit(repo, 'HEAD') === tip || currentBranch(repo) === branch)
    return [];
  return resolveCommit(repo, `refs/heads/${branch}`) === tip ? [`git switch ${shellQuote(branch)}`] : [];
}

function gitOn(repo: Repo, command: string, paths: readonly string[]): string {
  const up = upToRoot(repo);
  const flags = [
    ...(up ? [`-C ${up}`] : []),
    ...(paths.some((path) => /^:|[*?[\\]/.test(path)) ? ['--literal-pathspecs'] : []),
  ];
  return ['git', ...flags, command, '--', ...paths.map(shellQuote)].join(' ');
}

/** From the folder where the user typed the command. */
function upToRoot(repo: Repo): string {
  return relative(typedPath('.'), repo.root).replaceAll('\\', '/');
}

function labelled(label: string, lines: readonly string[]): string[] {
  return lines.map((line, index) => `${(index === 0 ? label : '').padEnd(13)}${line}`);
}
