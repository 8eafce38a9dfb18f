// A first install tries the tests in a copy, and adds what they were seen to need there.
import { BASE_VARIABLE } from '../checks/base.ts';
import { Checkouts } from '../checks/isolation/checkouts.ts';
import { isProven } from '../checks/result.ts';
import { findLeftovers } from '../checks/stray-files.ts';
import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { listIgnored } from '../git/worktree.ts';
import { listSome, printable, printableLines } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { LONG_WAIT_MS } from '../output/progress.ts';
import { marks, printError } from '../output/terminal.ts';
import { affectedForm, findBuildCommands } from './build-tools.ts';
import type { Setting } from './config-file.ts';
import { type Needs, proveCopy } from './doctor/prove-copy.ts';
import type { Project } from './package/project.ts';

/** For each run. A test that misses its build fails long before. */
export const TRIAL_SECONDS = 90;

export const BACKGROUND_OFFER = [
  'With "wait": 0 in the config, a commit does not wait: its tests run in the background, and a push needs their pass.',
  "The cost is in the trail. A commit's result is recorded in the next commit, a commit that is replaced before its",
  'tests end has none, and the last one is a gap in the audit unless you run git gates stamp before the push.',
].join('\n');

/** Settings, and the test command that was seen to pass while they were chosen. */
export interface Choice {
  settings: Setting[];
  passed?: string;
}

/** Runs nothing in a project that has neither a build nor an ignored file that a test could read. */
export async function settingsFromTrial(repo: Repo, config: Config): Promise<Choice> {
  const { checks, isolate } = config;
  if (!checks.test) return { settings: [] };
  const surroundings = { root: repo.root, checkouts: new Checkouts(repo), isolate, plans: config.scope.plans };
  const leftovers = findLeftovers(surroundings, listIgnored(repo));
  if (leftovers.length === 0 && findBuildCommands(repo).length === 0) return { settings: [] };

  printError(`Trying ${printable(checks.test.run)} in a copy, to see what it needs …`);
  const test = { ...checks.test, timeout: TRIAL_SECONDS, after: [] };
  const { passes, needs, findings, results } = await proveCopy(repo, { checks: { test }, isolate });
  if (!passes && !needs) printError(formatFindings(findings));
  if (needs?.files.length)
    printError(printable(`${marks.note} A copy will get these ignored files: ${listSome(needs.files)}`));
  const isSlow = results.some((result) => isProven(result) && result.ms > LONG_WAIT_MS);
  const holdsUpCommits = config.wait > 0 && test.when === 'commit' && test.onFail === 'record';
  if (isSlow && holdsUpCommits)
    printError(
      `${marks.note} The tests take over ${LONG_WAIT_MS / 1000} s.\n${printableLines(BACKGROUND_OFFER, '  ')}`,
    );
  return { settings: needs ? settingsFor(config, needs) : [], passed: passes || needs ? test.run : undefined };
}

export function settingsFor({ checks, isolate }: Config, { build, files }: Needs): Setting[] {
  const settings: Setting[] = [];
  if (build) settings.push([['checks', 'build', 'run'], build]);
  if (build && checks.test?.when === 'push') settings.push([['checks', 'build', 'when'], 'push']);
  // Otherwise the quick check would bring the build forward to every commit.
  if (build && checks.quick) settings.push([['checks', 'quick', 'after'], []]);
  if (files.length > 0)
    settings.push([
      ['isolate', 'copy'],
      [...isolate.copy, ...files],
    ]);
  return settings;
}

/** In a Turborepo or Nx workspace, a test command that the installer found is narrowed to what a branch affects. */
export function affectedSettings(repo: Repo, project: Project | undefined, { checks }: Config): Setting[] {
  const script = project?.folder === '.' && checks.test && (project.manifest.scripts.test ?? checks.test.run);
  const hasLifecycle = project?.manifest.scripts.pretest || project?.manifest.scripts.posttest;
  const run = script && !hasLifecycle && affectedForm(repo, script);
  if (!run) return [];
  return [
    [['checks', 'test', 'run'], run],
    [['checks', 'test', 'env'], [BASE_VARIABLE]],
  ];
}
