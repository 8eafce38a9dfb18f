// For `doctor --copy` and the installer: proves that the checks pass in a copy, or finds settings with which they do.

import { namedChecks, runChecks } from '../../checks/execute.ts';
import { isNamedLikeBuild } from '../../checks/isolation/installs.ts';
import type { CheckResult } from '../../checks/result.ts';
import { CONFIG_PATH } from '../../config/paths.ts';
import type { Config } from '../../config/schema.ts';
import type { Finding } from '../../findings/finding.ts';
import type { Repo } from '../../git/repo.ts';
import { withWorkingTree } from '../../git/snapshot.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { listSome } from '../../lib/text.ts';
import { searchableText } from '../detect.ts';
import { MANAGERS } from '../package/manager.ts';
import { findManager } from '../package/project.ts';

type Isolate = Config['isolate'];

export interface CopyProof {
  /** Whether every check passes in a copy with the settings as they are. */
  passes: boolean;
  /** Where they do not: settings with which every check was seen to pass in a copy, if any were found. */
  proposed?: Isolate;
  /** One finding that says so, ready to print. */
  findings: Finding[];
}

/** Runs every check in a copy of the working tree, up to five times. It stores no result and changes no config. */
export function proveCopy(
  repo: Repo,
  config: Pick<Config, 'checks' | 'isolate'> & { parallel?: boolean },
  quiet = false,
): Promise<CopyProof> {
  return withWorkingTree(repo, async (repoWithObjects, tree): Promise<CopyProof> => {
    const firstProblem = async (isolate: Isolate, inCopy = true) => {
      const { results } = await runChecks(
        repoWithObjects,
        { tree, isolate, inCopy, quiet, parallel: config.parallel },
        namedChecks(config.checks),
      );
      return results.find(({ state }) => state !== 'passed');
    };
    const problem = await firstProblem(config.isolate);
    if (!problem) {
      return {
        passes: true,
        findings: [{ code: 'install/copy', severity: 'note', message: 'the checks pass in a copy' }],
      };
    }
    const notPassing = (result: CheckResult, message: string, fix: string): CopyProof => ({
      passes: false,
      findings: [{ code: 'install/copy', severity: 'warn', message, detail: result.tail, fix }],
    });
    const inPlace = await firstProblem(config.isolate, false);
    if (inPlace?.state === 'failed' && inPlace.how === 'ran') {
      const message = `${inPlace.name} fails in the working tree, so a copy cannot be judged`;
      return notPassing(inPlace, message, 'Fix the failure, then run: git gates doctor --copy');
    }

    const ignored = problem.missingFiles?.ignored ?? [];
    const message =
      problem.state === 'unproven'
        ? `${problem.name} has no result in a copy: ${problem.reason.why}`
        : `${problem.name} fails in a copy, so a partial commit would get no result`;
    for (const proposed of settingsToTry(repo, config.isolate, ignored)) {
      if (await firstProblem(proposed)) continue;
      const fix = `The checks pass with this in ${CONFIG_PATH}:\n"isolate": ${JSON.stringify(proposed)}\nAdd it, then run: git gates doctor --copy`;
      return { ...notPassing(problem, message, fix), proposed };
    }
    const missing = ignored.length > 0 ? `The copy lacks these ignored files: ${listSome(ignored)}.\n` : '';
    const fix = `${missing}In ${CONFIG_PATH}, set isolate.setup to a command that prepares a fresh checkout, and name\nfiles such as .env in isolate.copy. Then run: git gates doctor --copy`;
    return notPassing(problem, message, fix);
  });
}

/** Build output is rebuilt and never copied, because the working tree's may come from other code. */
function settingsToTry(repo: Repo, isolate: Isolate, ignored: readonly string[]): Isolate[] {
  const build = isolate.setup ? undefined : findBuildCommand(repo);
  const localFiles = ignored.filter(
    (path) => /(^|\/)\.env|\.local(\.|$)|\.(pem|key|crt)$/.test(path) && !isNamedLikeBuild(path),
  );
  const withFiles = localFiles.length > 0 ? [{ ...isolate, copy: [...isolate.copy, ...localFiles] }] : [];
  return [...withFiles, ...(build ? [isolate, ...withFiles].map((each) => ({ ...each, setup: build })) : [])];
}

function findBuildCommand(repo: Repo): string | undefined {
  const manifest = tryOrUndefined(() => JSON.parse(searchableText(repo, 'package.json')));
  const manager = MANAGERS[findManager(repo, '.', manifest ?? {})].program;
  if (manifest?.scripts?.build) return `${manager} run build`;
  if (searchableText(repo, 'pnpm-workspace.yaml')) return 'pnpm -r run build';
  if (manifest?.workspaces && manager === 'npm') return 'npm --workspaces --if-present run build';
  if (searchableText(repo, 'Makefile'))
    return /^build:/m.test(searchableText(repo, 'Makefile')) ? 'make build' : 'make';
  return undefined;
}
