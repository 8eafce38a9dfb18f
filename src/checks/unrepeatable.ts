// Finds what would keep a fresh clone from repeating a pass, where the run itself cannot show it.
import { isAbsolute } from 'node:path';
import type { Check } from '../config/schema.ts';
import type { Finding } from '../findings/finding.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { LINK_MODE, SUBMODULE_MODE } from '../lib/file-modes.ts';
import { isWithin, realPath } from '../lib/platform.ts';
import { shellQuote } from '../lib/text.ts';
import { steeringVariables } from '../reports/watch.ts';
import type { CheckResult } from './result.ts';
import { roleOf } from './roles.ts';
import { type CheckRequest, checkTree } from './run.ts';
import { openStore } from './store.ts';

/** Options that fit a run to its machine, and that choose no tests: memory, jobs, certificates and name look-ups. */
const MACHINE_OPTION =
  /^(--max[-_](old|semi)[-_]space[-_]size=\d+|-Xm[sx]\w+|-j\d*|--jobs=\d+|\d+|--use-(openssl|system)-ca|--dns-result-order=\w+)$/;
/** The same for rustc, whose options may stand apart from their values: the processor, linking and warnings. */
const RUSTC_OPTION = /^(-[CD]|(-D)?warnings|(-C)?(target-cpu|linker|link-args?|debuginfo)=[!-~]+)$/;
/** Without this, a run could start the install scripts that its user has switched off. */
const PROTECTS_MACHINE = /^npm_config_ignore_scripts$/i;
const fitsMachine = (value = '') =>
  value.startsWith('-') &&
  value
    .trim()
    .split(/\s+/)
    .every((word) => MACHINE_OPTION.test(word) || RUSTC_OPTION.test(word));

/**
 * A variable that steers a runner can leave out or disarm a test, and no count shows that for sure. So the tests must
 * also pass without it, unless the config names it in `env`.
 */
export async function findSteeredPass(
  repo: Repo,
  request: CheckRequest,
  { name, state, report }: CheckResult,
  mayRun?: boolean,
): Promise<Finding[]> {
  const check = request.checks[name] as Check;
  const unset = Object.entries(steeringVariables(process.env))
    .filter(([each, value]) => !check.env.includes(each) && !fitsMachine(value) && !PROTECTS_MACHINE.test(each))
    .map(([each]) => each);
  if (state !== 'passed' || unset.length === 0) return [];
  const storedPlainly = openStore(repo, { ...request, unset }).read(name);
  // The variable may have kept the runner from reporting at all.
  if (roleOf(name, check, report ?? storedPlainly?.report) !== 'test') return [];

  const passesPlainly = async () => {
    if (!mayRun) return !storedPlainly?.exit;
    const results = await withoutVariables(unset, () =>
      checkTree(repo, { ...request, names: [name], answersAtOnce: true }),
    );
    return results.some((each) => each.name === name && each.state === 'passed');
  };
  if (await passesPlainly()) return [];
  const fix = [
    `Fix the failure, then confirm it: (unset ${unset.join(' ')}; git gates check)`,
    `If the tests need that setting, put it in the check's "run", or name the variable in its "env"`,
  ].join('\n');
  return [
    { code: 'evidence/masked', severity: 'block', message: `${name} passes only with ${unset.join(' or ')} set`, fix },
  ];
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

/** What a change commits that works only in this checkout. */
export function findUnclonable(repo: Repo, base: string, tree: string): Finding[] {
  const changes = diffTrees(repo, base, tree);
  return [...embeddedRepositories(repo, tree, changes), ...linksIntoCheckout(repo, changes)];
}

/** Such a link leads even a copy to the working tree's files. */
function linksIntoCheckout(repo: Repo, changes: readonly Change[]): Finding[] {
  const links = changes.filter(({ newMode }) => newMode === LINK_MODE);
  const targets = readBlobs(
    repo,
    links.map(({ newId }) => newId),
  );
  const leadsHere = ({ newId }: Change) => {
    const target = String(targets.get(newId));
    return isAbsolute(target) && isWithin(realPath(repo.root), realPath(target));
  };
  return links.filter(leadsHere).map(({ path }) => ({
    code: 'evidence/missing',
    severity: 'block',
    path,
    message: 'links to this checkout by an absolute path, so a clone does not get the file that was tested',
    fix: 'Make the link relative, commit, then run: git gates check',
  }));
}

/** `git add` records a folder that has its own `.git` as a bare commit id, which no clone can fill. */
function embeddedRepositories(repo: Repo, tree: string, changes: readonly Change[]): Finding[] {
  const added = changes.filter(({ oldMode, newMode }) => newMode === SUBMODULE_MODE && oldMode !== SUBMODULE_MODE);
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
