// Finds what would keep a fresh clone from repeating a pass, where the run itself cannot show it.
import type { Check } from '../config/schema.ts';
import type { Finding } from '../findings/finding.ts';
import { diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { SUBMODULE_MODE } from '../lib/file-modes.ts';
import { shellQuote } from '../lib/text.ts';
import { type TestReport, totalsOf } from '../reports/report.ts';
import { steeringVariables } from '../reports/watch.ts';
import type { CheckResult } from './result.ts';
import { roleOf } from './roles.ts';
import { type CheckRequest, checkTree } from './run.ts';
import { openStore, type StoreSubject, storedFact } from './store.ts';

/**
 * Runs a passed test check once more without the variables that steer runners, so that `findSteeredPass` has a result to
 * compare. Values that were seen to leave nothing out are not tried again. The config may also name them, in `env`.
 */
export async function runUnsteered(repo: Repo, request: CheckRequest, result: CheckResult): Promise<void> {
  const { name, report = [] } = result;
  const check = request.checks[name] as Check;
  const values = Object.entries(steeringVariables(process.env)).filter(([each]) => !check.env.includes(each));
  if (result.state !== 'passed' || values.length === 0 || roleOf(name, check, result.report) !== 'test') return;
  const leavesNothingOut = storedFact(repo, 'unsteered-1', [check.run, values]);
  if (leavesNothingOut.isKnown()) return;

  const variables = values.map(([each]) => each);
  const known = openStore(repo, { ...request, unset: variables }).read(name);
  const run = () => withoutVariables(variables, () => checkTree(repo, { ...request, names: [name] }));
  const plain = known ?? (await run()).find((each) => each.name === name);
  const { passed, failed } = totalsOf(plain?.report ?? []);
  if (!lacksNames(report) && totalsOf(report).passed >= passed + failed) leavesNothingOut.save();
}

async function withoutVariables<Result>(names: readonly string[], job: () => Promise<Result>): Promise<Result> {
  const before = { ...process.env };
  for (const name of names) delete process.env[name];
  try {
    return await job();
  } finally {
    Object.assign(process.env, before);
  }
}

const lacksNames = (report: TestReport = []) => report.some((run) => run.grain === 'package' && !run.names);

/** A variable may make a failing test pass, as one that gives Node more memory does. It may not just leave that test out. */
export function findSteeredPass(repo: Repo, subject: StoreSubject, result: CheckResult): Finding[] {
  const variables = Object.keys(steeringVariables(process.env));
  if (result.state !== 'passed' || variables.length === 0) return [];
  const hidesFailure = (unset: string[]) => {
    const report = openStore(repo, { ...subject, unset }).read(result.name)?.report;
    return report !== undefined && totalsOf(report).failed > 0 && !hasMended(report, result.report ?? []);
  };
  const names = [...variables.map((name) => [name]), variables].find(hidesFailure);
  if (!names) return [];
  const byName = lacksNames(result.report)
    ? '\nIf those tests do pass this way, add -v to GOFLAGS, so that Go names them'
    : '';
  return [
    {
      code: 'evidence/masked',
      severity: 'block',
      message: `${result.name} fails on this content, and ${names.join(' or ')} only leaves the failing tests out`,
      fix: `Fix the failure, then confirm it: (unset ${names.join(' ')}; git gates check)${byName}`,
    },
  ];
}

/** A package passes whichever of its tests ran, so there only names tell. */
function hasMended(failing: TestReport, passing: TestReport): boolean {
  const names = new Set(passing.flatMap((run) => run.names ?? []).map(({ name }) => name));
  const inPackages = failing.filter(({ grain }) => grain === 'package').flatMap(({ failures }) => failures);
  const haveRun = inPackages.every(({ name, kind }) => kind === 'load' || names.has(name));
  return haveRun && totalsOf(passing).passed > totalsOf(failing).passed;
}

/** `git add` records a folder that has its own `.git` as a bare commit id, which no clone can fill. */
export function findEmbeddedRepositories(repo: Repo, base: string, tree: string): Finding[] {
  const added = diffTrees(repo, base, tree).filter(
    ({ oldMode, newMode }) => newMode === SUBMODULE_MODE && oldMode !== SUBMODULE_MODE,
  );
  if (added.length === 0) return [];
  const query = ['config', '-z', '--blob', `${tree}:.gitmodules`, '--get-regexp', String.raw`\.path$`];
  const settings = tryGit(repo, query)?.split('\0') ?? [];
  const embedded = added.filter(({ path }) => !settings.some((setting) => setting.endsWith(`\n${path}`)));
  return embedded.map(({ path }) => ({
    code: 'evidence/missing',
    severity: 'block',
    path,
    message:
      'is a repository of its own that .gitmodules does not name, so a clone gets none of the files that were tested',
    fix: `Add it with git submodule add, or take it out and keep its files on disk: git rm --cached -f -- ${shellQuote(`:/${path}`)}`,
  }));
}
