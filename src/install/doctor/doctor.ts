// Finds whatever would keep the gates from working in a clone, without changing it or running a check.

import { findAdrDirs } from '../../adr/folders.ts';
import { ownBranches, usualRemote } from '../../branch/remote.ts';
import { compileGlobs } from '../../config/glob.ts';
import { CONFIG_PATH } from '../../config/paths.ts';
import { requireWorkingConfig } from '../../config/read.ts';
import type { Config } from '../../config/schema.ts';
import type { CodeWith, Finding } from '../../findings/finding.ts';
import { currentBranch, type Repo } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { installerCommand } from '../../lib/package.ts';
import { shellQuote } from '../../lib/text.ts';
import { agentAdvice } from '../agents/index.ts';
import { examineCi } from '../ci/examine.ts';
import { findTarget } from '../detect.ts';
import { requireHooksOn, requireTools } from '../requirements.ts';
import { readLauncher } from '../wiring/launcher.ts';
import { refuseUnchainable } from '../wiring/other-hooks.ts';
import { LAUNCHER_PATH } from '../wiring/paths.ts';
import { examineChecks } from './checks.ts';
import { examineWiring } from './wiring.ts';

export function examine(repo: Repo): Finding[] {
  return [
    ...catchAsFinding('install/tools', () => requireTools(repo)),
    ...catchAsFinding('install/hooks-off', requireHooksOn),
    ...catchAsFinding('install/wiring', () => refuseUnchainable(repo)),
    ...catchAsFinding('install/hooks-off', () => {
      const launcher = readLauncher(repo);
      if (launcher) return examineWiring(repo, launcher);
      throw new GatesError(
        `${LAUNCHER_PATH} is missing, so no gate runs here`,
        `If it was deleted: git restore .husky\nOn a branch from before the install, merge the target in. Otherwise: ${installerCommand()}`,
      );
    }),
    ...catchAsFinding('config/invalid', () => {
      const config = requireWorkingConfig(repo);
      const advice = agentAdvice(repo, config).map(
        (message): Finding => ({ code: 'install/agents', severity: 'note', message }),
      );
      return [...examinePolicy(repo, config), ...examineChecks(repo, config), ...advice];
    }),
  ];
}

/** Turns an error into a finding, so that one fault does not hide the others. */
function catchAsFinding(code: CodeWith<'block'>, inspect: () => Finding[] | undefined): Finding[] {
  try {
    return inspect() ?? [];
  } catch (error) {
    if (error instanceof GatesError) return [{ code, severity: 'block', message: error.message, fix: error.fix }];
    throw error;
  }
}

/** Finds settings with which the push gate has nothing to judge against, or nothing to judge. */
export function examinePolicy(repo: Repo, config: Config): Finding[] {
  const findings = examineTargets(repo, config);
  const gatesNothing = (message: string) =>
    findings.push({
      code: 'install/gates-nothing',
      severity: 'warn',
      path: CONFIG_PATH,
      message,
      fix: `Narrow it in ${CONFIG_PATH}, then: git gates doctor`,
    });
  if (config.branches.length === 0 || config.branches.includes('!**')) gatesNothing('"branches" leaves every push out');
  if (config.scope.exempt.includes('**')) gatesNothing('"scope.exempt" lets every file through with no plan');
  return [...findings, ...examineAdrDirs(repo, config.adr.dirs), ...examineCi(repo, config)];
}

/** Finds a folder named in the wrong letter case. Git sees no records in it, even if the file system ignores case. */
function examineAdrDirs(repo: Repo, dirs: readonly string[]): Finding[] {
  const found = findAdrDirs(repo);
  return dirs.flatMap((dir) => {
    const meant = !found.includes(dir) && found.find((each) => each.toLowerCase() === dir.toLowerCase());
    if (!meant) return [];
    return {
      code: 'install/gates-nothing',
      severity: 'warn',
      path: CONFIG_PATH,
      message: `"adr.dirs" names ${dir}, but the records are in ${meant}: letter case counts`,
      fix: `Correct it in ${CONFIG_PATH}, then: git gates doctor`,
    };
  });
}

/** Uses the remote-tracking branches, so that it needs no network. */
function examineTargets(repo: Repo, { targets }: Config): Finding[] {
  const isTarget = compileGlobs(targets);
  const branch = currentBranch(repo);
  const remote = usualRemote(repo, branch);
  const onRemote = [...(remote?.known.commits.keys() ?? [])];
  const local = [...ownBranches(repo).commits.keys(), ...(branch ? [branch] : [])];
  if (onRemote.some(isTarget) || (onRemote.length === 0 && local.some(isTarget))) return [];

  const fetch = remote?.name
    ? `If it is only not fetched: git fetch ${shellQuote(remote.name)} '+refs/heads/*:refs/remotes/${remote.name}/*'\n`
    : '';
  return [
    {
      code: 'install/target',
      severity: local.some(isTarget) ? 'warn' : 'block',
      path: CONFIG_PATH,
      message: `the target ${targets.join(', ')} is no known branch of ${remote?.name ?? 'this repository'}`,
      fix: `${fetch}If work merges into another branch: git gates install --target ${shellQuote(findTarget(repo))}`,
    },
  ];
}
