import { headStanding } from '../approval/standing.ts';
import { openRepo } from '../git/repo.ts';
import { contextOf, formatContext } from '../modes/context.ts';
import { titleOf } from '../modes/markdown.ts';
import { GatesError } from '../report/error.ts';
import { print, printJson } from '../report/output.ts';
import { configInForce } from '../verdict/config.ts';

export function showContext({ json }: { json?: boolean }): number {
  const repo = openRepo();
  const standing = headStanding(repo);
  if (standing.approvals.length === 0) {
    throw new GatesError(
      'No approved plan is in force, so there is no context to give',
      'Write a plan (git gates plan new NAME), then have a person run: git gates plan approve',
    );
  }
  const context = contextOf(repo, standing, configInForce(repo, standing));
  if (json) printJson(context);
  else print(formatContext(titleOf(standing.approvals), context));
  return 0;
}
