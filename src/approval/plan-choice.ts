// Works out which plan file a command means.
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { openPlanFile, type PlanFile, planFilesIn, undecidedPlans } from '../branch/plan-file.ts';
import { defaultConfig, readWorkingConfig } from '../config/read.ts';
import { type Repo, repoPath, resolveCommit, typedPath } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { nativePath } from '../lib/platform.ts';
import { printable, shellQuote } from '../lib/text.ts';
import { choose, hasTerminal } from '../output/ask.ts';
import { recordsAt } from '../records/stored.ts';

export function plansFolder(repo: Repo): string {
  return (readWorkingConfig(repo) ?? defaultConfig()).scope.plans;
}

/** The plan files that are new, or edited since they were decided. */
export function awaitingPlans(repo: Repo): string[] {
  return undecidedPlans(planFilesIn(join(repo.root, plansFolder(repo))), recordsAt(repo, resolveCommit(repo, 'HEAD')));
}

interface Choice {
  /** The plan command that asks. */
  verb: 'show' | 'approve' | 'reject';
  mayAsk: boolean;
}

/** The plan that was named, or the one in the plans folder that awaits a decision. */
export async function choosePlan(repo: Repo, typed: string | undefined, { verb, mayAsk }: Choice): Promise<PlanFile> {
  const folder = plansFolder(repo);
  if (typed !== undefined) {
    const places = [
      typedPath(typed),
      ...[typed, join(folder, typed), join(folder, `${typed}.md`)].map((path) => join(repo.root, path)),
    ];
    const file = places.find(existsSync) ?? typedPath(typed);
    if (verb !== 'show') refuseOtherWorktree(repo, file, verb);
    return openPlanFile(repo, file);
  }
  const all = planFilesIn(join(repo.root, folder));
  const undecided = awaitingPlans(repo);
  // If every plan is decided, approving one would be a guess, but showing or rejecting one is harmless.
  const [first, ...others] =
    undecided.length > 0 || verb === 'approve' ? undecided : verb === 'show' ? all.slice(0, 1) : all;
  if (first === undefined) throw nothingToChoose(folder, all.length > 0);
  if (others.length === 0) return openPlanFile(repo, first);
  const files = [first, ...others];
  if (mayAsk && hasTerminal()) {
    return openPlanFile(repo, await choose('Which plan?', files, (file) => printable(repoPath(repo, file))));
  }
  throw new GatesError(
    `${folder}/ has ${files.length} plans to choose from`,
    `Name one:\n${files.map((file) => `  git gates plan ${verb} ${shellQuote(repoPath(repo, file))}`).join('\n')}`,
  );
}

/** A decision is committed on this worktree's branch, where it would do nothing for the other worktree's work. */
function refuseOtherWorktree(repo: Repo, file: string, verb: Choice['verb']): void {
  let folder = dirname(file);
  while (!existsSync(join(folder, '.git')) && folder !== dirname(folder)) folder = dirname(folder);
  const args = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined };
  const [root, commonDir] = tryGit({ root: folder }, args, { env })?.split('\n').map(nativePath) ?? [];
  if (!root || root === repo.root || commonDir !== repo.commonDir) return;
  const path = relative(folder, file);
  const reason = verb === 'reject' ? ' --reason TEXT' : '';
  throw new GatesError(
    `${path} belongs to another worktree, ${root}, so nothing was recorded`,
    `If the plan is for this branch, copy it here. Otherwise: git -C ${shellQuote(root)} gates plan ${verb} ${shellQuote(path)}${reason}`,
  );
}

function nothingToChoose(folder: string, hasPlans: boolean): GatesError {
  return hasPlans
    ? new GatesError(
        `No plan in ${folder}/ is new or edited since it was decided`,
        'Name the file, or renew the last approval: git gates plan approve --again',
      )
    : new GatesError(`There is no plan in ${folder}/`, 'Start one: git gates plan new NAME');
}
