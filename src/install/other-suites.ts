// A first install gives a check to each suite besides the main one, unless a run shows that it would block every push.

import { innerCommand, readCommand } from '../checks/masking.ts';
import { roleOf } from '../checks/roles.ts';
import type { Check, Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { commandEnvironment } from '../lib/environment.ts';
import { runProgram } from '../lib/program.ts';
import { printable } from '../lib/text.ts';
import { printError } from '../output/terminal.ts';
import { totalsOf } from '../reports/report.ts';
import { findTaskRunnerTest } from './build-tools.ts';
import { configWith, type Setting } from './config-file.ts';
import { proveCopy } from './doctor/prove-copy.ts';
import type { Project } from './package/project.ts';
import { findSuites, type Suite } from './suites.ts';
import { settingsFor, TRIAL_SECONDS } from './trial.ts';

/** A check's name has at most 40 characters, and may need a number. */
const LONGEST_STEM = 35;

export interface LeftOut {
  run: string;
  why: string;
}

/** The suites that the main command is not seen to run. */
export function findOtherSuites(repo: Repo, project: Project | undefined, main = ''): Suite[] {
  const stepsIn = (run: string) => readCommand(repo.root, run).steps;
  const commandsIn = (run: string) => stepsIn(run).map(({ script, words }) => JSON.stringify([script.folder, words]));
  const programsIn = (run: string) => stepsIn(run).map(({ words }) => innerCommand(words)[0]);
  const repeatsMain = ({ tool, folder, run }: Suite) => {
    if (run === main) return true;
    // A makefile that starts the same runner is another way to run the same tests.
    if (tool === 'make') return programsIn(run).some((program) => programsIn(main).includes(program));
    if (folder === '.' && tool === project?.manager && main === findTaskRunnerTest(repo)) return true;
    // A step does not record a `cd` before it, so only commands at the root can be compared.
    const isAtRoot =
      folder === '.' &&
      !/\bcd /.test(
        readCommand(repo.root, main)
          .scripts.map(({ text }) => text)
          .join(),
      );
    return isAtRoot && commandsIn(run).every((command) => commandsIn(main).includes(command));
  };
  return findSuites(repo, project).filter((suite) => !repeatsMain(suite));
}

/** Returns `chosen` with the settings of the suites that get a check. */
export async function addSuites(repo: Repo, suites: readonly Suite[], chosen: readonly Setting[]) {
  const settings = [...chosen];
  const leftOut: LeftOut[] = [];
  for (const suite of suites) {
    const outcome = await trySuite(repo, suite, settings);
    if ('why' in outcome) leftOut.push(outcome);
    else settings.push(...outcome.settings);
  }
  return { settings, leftOut };
}

async function trySuite(repo: Repo, suite: Suite, chosen: Setting[]): Promise<LeftOut | { settings: Setting[] }> {
  const { run, tool, doubt } = suite;
  if (doubt) return { run, why: doubt };
  if (!isOnPath(repo, tool)) return { run, why: `${tool} is not on PATH` };

  const before = configWith(repo, chosen, true).config;
  const name = nameFor(suite, before);
  const when = before.checks.test?.when === 'push' ? 'push' : undefined;
  const setting: Setting = [['checks', name], { run, role: 'test', ...(when && { when }) }];
  const { checks, isolate } = configWith(repo, [...chosen, setting], true).config;
  const builds = Object.entries(checks).filter(([other, check]) => roleOf(other, check) === 'build');
  const tried = { ...Object.fromEntries(builds), [name]: { ...(checks[name] as Check), timeout: TRIAL_SECONDS } };

  printError(`Trying ${printable(run)} in a copy …`);
  const { passes, needs, results } = await proveCopy(repo, { checks: tried, isolate });
  if (needs) return { settings: [setting, ...settingsFor(before, needs)] };
  const result = results.find((each) => each.name === name);
  // A first build can outlast the trial, and being slow is no reason to go untested.
  const isSlow = result?.state === 'failed' && result.timedOut;
  // Such a check would block as soon as any other suite has a test.
  const isEmpty = passes && result?.report !== undefined && totalsOf(result.report).passed === 0;
  if (isEmpty) return { run, why: 'it has no tests' };
  if (passes || isSlow) return { settings: [setting] };
  return { run, why: result?.state === 'unproven' ? result.reason.why : 'it fails in a copy' };
}

/** A check's PATH also has the project's own programs. */
function isOnPath({ root }: Repo, tool: string): boolean {
  return (
    runProgram('bash', ['-c', 'command -v -- "$0"', tool], { cwd: root, env: commandEnvironment(root) }).status === 0
  );
}

function nameFor({ tool, folder }: Suite, { checks }: Config): string {
  const words = folder.toLowerCase().match(/[a-z0-9]+/g);
  const stem = `test-${words?.at(-1) ?? tool}`.slice(0, LONGEST_STEM);
  let name = stem;
  for (let number = 2; name in checks; number++) name = `${stem}-${number}`;
  return name;
}
