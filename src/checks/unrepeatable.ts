// Finds what would keep a fresh clone from repeating a pass, where the run itself cannot show it.
import type { Finding } from '../findings/finding.ts';
import { diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { SUBMODULE_MODE } from '../lib/file-modes.ts';
import { shellQuote } from '../lib/text.ts';
import { totalsOf } from '../reports/report.ts';
import { steeringVariables } from '../reports/watch.ts';
import type { CheckResult } from './result.ts';
import { openStore, type StoreSubject } from './store.ts';

/** A variable may make a failing test pass, as one that gives Node more memory does. It may not just leave that test out. */
export function findSteeredPass(repo: Repo, subject: StoreSubject, result: CheckResult): Finding[] {
  const variables = Object.keys(steeringVariables(process.env));
  if (result.state !== 'passed' || variables.length === 0) return [];
  const passed = result.report ? totalsOf(result.report).passed : 0;
  const hidesFailure = (unset: string[]) => {
    const report = openStore(repo, { ...subject, unset }).read(result.name)?.report;
    return report !== undefined && totalsOf(report).failed > 0 && totalsOf(report).passed >= passed;
  };
  const names = [...variables.map((name) => [name]), variables].find(hidesFailure);
  if (!names) return [];
  return [
    {
      code: 'evidence/masked',
      severity: 'block',
      message: `${result.name} fails on this content, and ${names.join(' or ')} only leaves the failing tests out`,
      fix: `Fix the failure, then confirm it: (unset ${names.join(' ')}; git gates check)`,
    },
  ];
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
