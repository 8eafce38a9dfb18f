// Finds what would keep a fresh clone from repeating a pass, where the run itself cannot show it.
import type { Finding } from '../findings/finding.ts';
import { diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { SUBMODULE_MODE } from '../lib/file-modes.ts';
import { shellQuote } from '../lib/text.ts';
import { type TestReport, totalsOf } from '../reports/report.ts';
import { steeringVariables } from '../reports/watch.ts';
import type { CheckResult } from './result.ts';
import { openStore, type StoreSubject } from './store.ts';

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
  const lacksNames = result.report?.some((run) => run.grain === 'package' && !run.names);
  const byName = lacksNames ? '\nIf those tests do pass this way, add -v to GOFLAGS, so that Go names them' : '';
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
