// Chooses the settings that an install writes: from its flags, from the repository, and by asking on a terminal.

import { DEFAULT_ADR_DIR, findAdrDirs } from '../adr/folders.ts';
import { newLog, tailOf } from '../checks/logs.ts';
import { ALLOW_KINDS, type AllowKind, type Config } from '../config/schema.ts';
import { listWorkingFiles } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { type Ending, supervise } from '../lib/supervise.ts';
import { printable, printableLines } from '../lib/text.ts';
import { ask, confirm } from '../output/ask.ts';
import { duration, LONG_WAIT_MS, withProgress } from '../output/progress.ts';
import { marks, printError } from '../output/terminal.ts';
import { findTaskRunnerTest } from './build-tools.ts';
import type { Setting } from './config-file.ts';
import { findQuickCommand, findSetupCommand, findTarget, findTestCommand, proposeRiskGlobs } from './detect.ts';
import type { Project } from './package/project.ts';
import { BACKGROUND_OFFER, type Choice } from './trial.ts';
import { hooksThatTest } from './wiring/hook-files.ts';

export interface SettingOptions {
  test?: string;
  target?: string;
  modes?: boolean;
  allow?: (AllowKind | 'none')[];
  mayAsk: boolean;
}

/** A first install finds every setting. A later one changes only what a flag names. */
export async function chooseSettings(
  repo: Repo,
  project: Project | undefined,
  existing: Config | undefined,
  { test, target, modes, allow, mayAsk }: SettingOptions,
): Promise<Choice> {
  if (test?.trim() === '')
    throw new GatesError('--test is empty', 'Give the command that runs the tests: --test "npm test"');
  if (target !== undefined) requireBranchName(repo, target);
  const checks = (run: string | undefined): Setting[] => (run ? [[['checks', 'test', 'run'], run]] : []);
  const targets = (name: string | undefined): Setting[] =>
    name && !existing?.targets.includes(name) ? [[['targets'], [name]]] : [];
  const riskModes = modes ? modeSettings(repo, existing) : [];
  const allowing = (kinds: readonly string[] | undefined): Setting[] =>
    kinds ? [[['scope', 'allow'], ALLOW_KINDS.filter((kind) => kinds.includes(kind))]] : [];
  if (existing) return { settings: [...targets(target), ...checks(test), ...allowing(allow), ...riskModes] };

  const adrDirs = findAdrDirs(repo);
  const run = test ?? findTestCommand(repo, project) ?? findTaskRunnerTest(repo);
  const testingHooks = hooksThatTest(repo, run);
  const setup = findSetupCommand(repo, project, run);
  const isolate: Setting[] = setup ? [[['isolate', 'setup'], setup]] : [];
  const { settings: checkSettings, passed }: Choice =
    mayAsk && testingHooks.length === 0
      ? await askAboutChecks(repo, run, findQuickCommand(repo, project, run))
      : { settings: checks(run) };
  const settings: Setting[] = [
    ...targets(target ?? findTarget(repo)),
    ...checkSettings,
    ...settingsLikeHooks(testingHooks),
    ...isolate,
    ...plansSetting(repo),
    [
      ['scope', 'allow'],
      ['tests', 'changelog'],
    ],
    [['tests', 'guard'], 'block'],
    [['parallel'], true],
    ...allowing(allow ?? (mayAsk ? await askWhatToAllow() : undefined)),
    [['adr', 'dirs'], adrDirs.length > 0 ? adrDirs : [DEFAULT_ADR_DIR]],
    ...riskModes,
  ];
  return { settings, passed };
}

const ALLOW_DESCRIPTIONS: Record<AllowKind, string> = {
  tests: 'new tests, and the imports that they need',
  changelog: 'changelogs and changesets',
  docs: 'prose, but not ADRs or instructions for agents',
  versions: 'version bumps, with their lock files',
};

/** Undefined for the recommended kinds. */
async function askWhatToAllow(): Promise<string[] | undefined> {
  printError('These kinds of change can go through without a plan:');
  for (const kind of ALLOW_KINDS) printError(`  ${kind.padEnd(9)}  ${ALLOW_DESCRIPTIONS[kind]}`);
  for (;;) {
    const answer = (await ask('Allow which? Type their names, all or none [tests, changelog]')).toLowerCase();
    if (/^(y|yes)?$/.test(answer)) return undefined;
    if (/^(n|no|none)$/.test(answer)) return [];
    const names = answer === 'all' ? [...ALLOW_KINDS] : answer.split(/[\s,]+/).filter(Boolean);
    const unknown = names.find((name) => !Object.hasOwn(ALLOW_DESCRIPTIONS, name));
    if (unknown === undefined) return names;
    printError(`${marks.warn} "${printable(unknown)}" is none of them`);
  }
}

/** The check takes the place of a hook's own test line, so it blocks what that line blocked. */
function settingsLikeHooks(hooks: readonly string[]): Setting[] {
  if (hooks.includes('pre-commit')) return [[['checks', 'test', 'onFail'], 'block']];
  return hooks.includes('pre-push') ? [[['checks', 'test', 'when'], 'push']] : [];
}

/** Turns risk modes on, and proposes risk globs unless the team has written its own. */
function modeSettings(repo: Repo, existing: Config | undefined): Setting[] {
  const enforce: Setting = [['modes', 'enforce'], true];
  return Object.keys(existing?.modes.risk ?? {}).length > 0
    ? [enforce]
    : [enforce, [['modes', 'risk'], proposeRiskGlobs(repo)]];
}

/** Where `plans/` holds the project's own files, ignoring it would hide new ones from git. */
function plansSetting(repo: Repo): Setting[] {
  const isOwnFile = (path: string) => !/\.(md|markdown|txt)$|\/\./i.test(path);
  const isTaken = git(repo, ['ls-files', '--', 'plans']) !== '' || listWorkingFiles(repo, ['plans']).some(isOwnFile);
  return isTaken ? [[['scope', 'plans'], '.plans']] : [];
}

function requireBranchName(repo: Repo, name: string): void {
  if (tryGit(repo, ['check-ref-format', '--refspec-pattern', `refs/heads/${name}`]) !== undefined) return;
  throw new GatesError(
    `--target "${name}" is not a branch name`,
    'Name the branch that work merges into: --target main',
  );
}

/** Offers to try the test command. A slow one may go to the background, and a slow or failing one to the push. */
async function askAboutChecks(repo: Repo, found: string | undefined, quick: string | undefined): Promise<Choice> {
  const test = found ?? (await ask('No test command was found. Type one, or press Enter for none:'));
  if (test === '') return { settings: [] };
  const atCommit: Setting[] = [[['checks', 'test', 'run'], test]];
  if (!(await confirm(`Try ${printable(test)} now?`, true))) return { settings: atCommit };
  const { exit, timedOut } = await tryBriefly(repo, test);
  if (exit === 0) return { settings: atCommit, passed: test };
  if (timedOut) {
    printError(printableLines(BACKGROUND_OFFER, '  '));
    if (await confirm('Set "wait": 0?', true)) return { settings: [...atCommit, [['wait'], 0]] };
  }

  const proposal = quick
    ? `${printable(quick)} at each commit, and ${printable(test)} at push`
    : `${printable(test)} at push only`;
  if (!(await confirm(`Run ${proposal}?`, true))) return { settings: atCommit };
  const run = quick ?? (await ask('Type a quick check for each commit, or press Enter for none:'));
  const atPush: Setting = [['checks', 'test'], { run: test, when: 'push' }];
  return { settings: run ? [[['checks', 'quick'], { run }], atPush] : [atPush] };
}

async function tryBriefly(repo: Repo, command: string): Promise<Ending> {
  const log = newLog(repo, 'test');
  const job = { command, folder: repo.root, log, timeoutSeconds: LONG_WAIT_MS / 1000 };
  const ending = await withProgress(command, () => supervise(job));
  const { exit, ms, timedOut } = ending;
  if (exit === 0) printError(`${marks.pass} It passed in ${duration(ms)}`);
  else if (timedOut) printError(`${marks.warn} It was still running after ${job.timeoutSeconds} s, and was stopped`);
  else
    printError(
      `${marks.warn} It failed with exit ${exit}; a push is blocked until it passes\n${printableLines(tailOf(log), '    ')}`,
    );
  return ending;
}
