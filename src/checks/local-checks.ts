// Finds the checks that a push will ask for, for the commands and hooks that run them beforehand. Uses no network.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { policyAt } from '../branch/policy.ts';
import { localRange } from '../branch/range.ts';
import { isPattern } from '../config/glob.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';
import { applicableConfig } from '../gates/config.ts';
import { readObjects } from '../git/objects.ts';
import { currentBranch, type Repo, resolveCommit } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { digestOf, evidenceTrailer } from '../records/trailers.ts';

/**
 * The config whose checks apply to the working tree, or to `commit`; `own` is the config found there.
 * An edit to the config counts before it is approved: it cannot be pushed unapproved, and its author needs to try it.
 */
export function configForChecks(repo: Repo, own: Config, commit?: string): Config {
  const tip = commit ?? resolveCommit(repo, 'HEAD');
  if (!tip) return own;
  try {
    const subject = { branch: currentBranch(repo), tip, tree: tip };
    const { target, base } = localRange(repo, subject, () => own, { offline: true });
    const policy = target && policyAt(repo, target.commit).config;
    if (!policy) return own;
    const diff = ['diff', '--quiet', '--no-ext-diff', base, ...(commit ? [commit] : []), '--', CONFIG_PATH];
    return applicableConfig(policy, tryGit(repo, diff) === undefined ? own : undefined);
  } catch (error) {
    // A clone that cannot find its target can still run checks. The push reports the cause.
    if (error instanceof GatesError) return own;
    throw error;
  }
}

/** The same for the commit hooks, in a single git call in the usual case: the targets have an identical config file. */
export function configForCommit(repo: Repo, own: Config): Config {
  const policies = readObjects(repo, targetConfigNames(own));
  const ownText = readFileSync(join(repo.root, CONFIG_PATH));
  const found = policies.filter((file) => file !== undefined);
  return found.length > 0 && found.every(({ content }) => content.equals(ownText)) ? own : configForChecks(repo, own);
}

/** Writes a commit's evidence. A command that has not landed may hold a token and be taken back, so only its digest goes in. */
export function evidenceWriter(repo: Repo, own: Config): typeof evidenceTrailer {
  const [staged, ...ofTargets] = readObjects(repo, committedConfigNames(own));
  const configs = ofTargets.some(Boolean) ? ofTargets : [staged];
  return (run, ...rest) => {
    const isCommitted = configs.some((file) => file?.content.includes(JSON.stringify(run.command)));
    return evidenceTrailer(isCommitted ? run : { ...run, command: digestOf(run.command) }, ...rest);
  };
}

/** The objects that a commit's checks read: the staged config, and those of the targets. */
export const committedConfigNames = (own: Config): string[] => [`:${CONFIG_PATH}`, ...targetConfigNames(own)];

/** The config file at each usual place of a target. */
function targetConfigNames({ targets }: Config): string[] {
  const places = ['remotes/upstream', 'remotes/origin', 'heads'];
  return targets
    .filter((name) => !isPattern(name))
    .flatMap((name) => places.map((place) => `refs/${place}/${name}:${CONFIG_PATH}`));
}
