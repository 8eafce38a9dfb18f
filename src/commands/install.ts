// `git gates install`: installs or upgrades the gates, and prints what it did and what to do next.

import { resolve } from 'node:path';
import { headState } from '../branch/state.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import { ALLOW_KINDS } from '../config/schema.ts';
import { isInstallerFile } from '../gates/protected.ts';
import { commitCommand } from '../git/commit-message.ts';
import { gitConfig, type Repo, repoPath } from '../git/repo.ts';
import { examineChecks } from '../install/doctor/checks.ts';
import { examinePolicy } from '../install/doctor/doctor.ts';
import { addCommand, describeEdits, labelled, printBlocks, printChanges } from '../install/format.ts';
import { type Installation, type InstallOptions, install } from '../install/install.ts';
import { installServer } from '../install/server.ts';
import { ALIAS } from '../install/wiring/arm.ts';
import { otherHooks } from '../install/wiring/other-hooks.ts';
import { hookWarnings, whyHooksAreOff } from '../install/wiring/probe.ts';
import { GatesError, unlessGatesError } from '../lib/error.ts';
import { textOrEmpty } from '../lib/files.ts';
import { packageVersion } from '../lib/package.ts';
import { listSome, printable } from '../lib/text.ts';
import { hasTerminal } from '../output/ask.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, print, printError } from '../output/terminal.ts';
import { AGENTS } from '../vendors/index.ts';
import { type Command, command, dryRunOption, langOption, openClone, serverOption, yesOption } from './command.ts';

const textOption = (describe: string) => ({ type: 'string', requiresArg: true, describe }) as const;

/** `--agent claude,codex`, or the flag once for each. */
function listOption<Name extends string>(flag: string, names: readonly Name[], describe: string) {
  const coerce = (lists: string[]) =>
    lists
      .flatMap((list) => list.split(','))
      .map((typed) => {
        const name = names.find((known) => known === typed.trim().toLowerCase());
        if (!name) throw new GatesError(`--${flag} takes ${names.join(' or ')}, not "${typed}"`);
        return name;
      });
  return {
    type: 'string',
    array: true,
    requiresArg: true,
    describe: `${describe}: ${names.join(',')}`,
    coerce,
  } as const;
}

export const installCommand: Command = command({
  usage: 'install',
  summary: 'Install or upgrade the gates in this repository',
  options: (parser) =>
    parser
      .option('test', textOption('The command that runs the tests'))
      .option('target', textOption('The branch that work merges into'))
      .option('agent', listOption('agent', AGENTS, 'Add hooks for coding agents'))
      .option('lang', { ...langOption, describe: "The language of the agents' instructions; at first the locale's" })
      .option('ci', listOption('ci', ['github', 'gitlab'], 'Add a CI job'))
      .option('reviewers', {
        ...textOption('Logins whose pull request review is an approval: lead,owner'),
        array: true,
      })
      .option('allow', listOption('allow', [...ALLOW_KINDS, 'none' as const], 'Kinds of change that need no plan'))
      .option('modes', { type: 'boolean', describe: 'Enforce risk modes, with globs proposed from the tree' })
      .option('workflow', { type: 'boolean', describe: 'Add the workflow pack for coding agents' })
      .option('server', {
        ...serverOption,
        conflicts: ['test', 'target', 'agent', 'ci', 'reviewers', 'allow', 'modes', 'workflow', 'from'],
      })
      .option('from', textOption('Where teammates get the package: a version, git URL, tarball or folder'))
      .option('dry-run', dryRunOption)
      .option('yes', yesOption),
  run: (options) => (options.server ? installOnServer(options.dryRun) : installInClone(options)),
});

const UNPROVEN_CHECK = [
  '',
  '  The test command has not been seen to pass. Try it: git gates check',
  '  If your tests run in another way: git gates install --test "CMD"',
];

async function installInClone(
  options: Omit<InstallOptions, 'mayAsk'> & { dryRun?: boolean; yes?: boolean },
): Promise<number> {
  const repo = openClone('install');
  const done = await install(repo, { ...options, mayAsk: hasTerminal() && !options.yes && !options.dryRun });
  const name = `install-gates ${packageVersion()}`;
  if (done.edits.length === 0) {
    const state = `is installed${options.dryRun ? '' : ' and its hooks are on'}; no file needs a change`;
    printBlocks([`${marks.pass} ${name} ${state}`], describeStaged(done), done.isFirst ? nextSteps(repo, done) : []);
  } else if (options.dryRun) {
    printBlocks([`Dry run: ${name} would make these changes`], describeEdits(done.edits, true), otherSteps(repo, done));
  } else {
    const headline = `${marks.pass} ${done.isFirst ? 'Installed' : 'Updated'} ${name}`;
    const isUnproven = done.isFirst && !options.test && !done.testPassed && done.config.checks.test;
    const setUp = [...describeSetUp(repo, done), ...(isUnproven ? UNPROVEN_CHECK : [])];
    printBlocks(
      [headline],
      describeEdits(done.edits),
      setUp,
      describeLeftOut(done),
      describeStaged(done),
      nextSteps(repo, done),
    );
  }
  // The install is complete either way, so these are only warnings.
  const problems = [...hookWarnings(repo), ...examineChecks(repo, done.config), ...examinePolicy(repo, done.config)];
  if (problems.length > 0)
    printError(`\n${formatFindings(problems.map((problem) => ({ ...problem, severity: 'warn' })))}`);
  return 0;
}

/** What a dry run would do besides editing files. */
function otherSteps(repo: Repo, { delivery, otherSuites }: Installation): string[] {
  const steps = [
    delivery.toSync && `run ${delivery.launcher.fix}`,
    whyHooksAreOff(repo) && 'turn the hooks on in this clone',
    gitConfig(repo, 'alias.gates') !== ALIAS && 'set the alias git gates',
    ...otherSuites.filter(({ doubt }) => !doubt).map(({ run }) => `try ${run} as a check`),
  ].filter(Boolean);
  return steps.length > 0 ? [printable(`  It would also ${steps.join(', and ')}.`)] : [];
}

function describeSetUp(repo: Repo, { config }: Installation): string[] {
  const checks = Object.entries(config.checks).map(([name, { run, when }]) => `${name}: ${run}  (at ${when})`);
  const risks = Object.entries(config.modes.risk).map(([mode, globs = []]) => `${mode}: ${globs.join(', ')}`);
  const kept = otherHooks(repo).map((file) => repoPath(repo, file));
  return labelled({
    Target: [config.targets.join(', ')],
    Checks: checks,
    Allowed: config.scope.allow.length > 0 ? [`${config.scope.allow.join(', ')}  (with no plan)`] : [],
    ADRs: config.adr.dirs,
    Risk: risks,
    'Still run': kept,
  });
}

function describeLeftOut({ leftOut }: Installation): string[] {
  if (leftOut.length === 0) return [];
  const suites = leftOut.map(({ run, why }) => `${run}  (${why})`);
  const how = `No check runs these. To add one, put "NAME": { "run": "CMD", "role": "test" } under "checks" in ${CONFIG_PATH}`;
  return labelled({ 'Left out': [...suites, how] });
}

function describeStaged({ staged }: Installation): string[] {
  if (staged.length === 0) return [];
  return labelled({ Staged: [`${listSome(staged)}  (git add would miss them, or their execute bit)`] });
}

/** Each command stands alone on its line, so that it can be pasted. */
function nextSteps(repo: Repo, { isFirst, edits, delivery, config }: Installation): string[] {
  // The package manager wrote some of the files, and a run before this one may have written others.
  const isOurs = (path: string) =>
    isInstallerFile(path) && /\bgates\b/.test(`${path} ${textOrEmpty(resolve(repo.root, path))}`);
  const add = addCommand(repo, (path) => edits.some((edit) => edit.path === path) || isOurs(path));
  const Teammates = [delivery.launcher.fix];
  if (!isFirst) {
    // Until the install has landed, a change to it needs no approval.
    const hasLanded = !unlessGatesError(() => headState(repo, { offline: true }).adopting);
    const approve = hasLanded ? ['git gates approve'] : [];
    return labelled({ Next: [...add, commitCommand(repo, 'update the gates'), ...approve], Teammates });
  }
  return [
    ...labelled({ Next: [...add, commitCommand(repo, 'install the gates'), 'git gates doctor --drill'], Teammates }),
    '',
    `  The install commit pushes with no plan. After it, each task needs one in ${printable(config.scope.plans)}/:`,
    '  git gates plan new NAME, then git gates approve',
  ];
}

function installOnServer(dryRun = false): number {
  const result = installServer(dryRun);
  printChanges(result, dryRun, 'Every push to this repository is judged');
  if (result.sharedFolder) print(`${marks.warn} Every repository that uses ${printable(result.sharedFolder)} is gated`);
  return 0;
}
