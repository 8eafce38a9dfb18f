// Decides whether the installed dependencies are those that the tested tree asks for.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { LOCK_FILES } from '../../config/paths.ts';
import { isPackagePatch } from '../../gates/affected.ts';
import { readObjects } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import type { Differences } from '../../git/worktree.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { isWithin } from '../../lib/platform.ts';
import { plainText } from '../../lib/text.ts';
import { type NoResultReason, reasons } from '../result.ts';
import { entriesOf, type Installs } from './installs.ts';
import { compareWithLocks, type Disagreement } from './lock-files.ts';

interface Subject {
  tree: string;
  differences: Differences;
  installs: Installs;
}

const DEPENDENCY_FIELDS = [
  'dependencies',
  'devDependencies',
  'optionalDependencies',
  'overrides',
  'resolutions',
  'patchedDependencies',
  'pnpm',
];

export const dependencyFilesIn = ({ findTracked }: Differences): string[] =>
  findTracked('(?:package\\.json|lock\\.json|shrinkwrap\\.json|lock\\.yaml|\\.lockb?|\\.patch|requirements\\.txt)');

export function findLockDisagreements(repo: Repo, differences: Differences, installs: Installs): Disagreement[] {
  return compareWithLocks(repo, dependencyFilesIn(differences), {
    modulesRoot: installs.inheritedFrom ?? repo.root,
    venvRoot: repo.root,
    activeVenv: process.env.VIRTUAL_ENV,
  });
}

/**
 * Why the packages were installed for other dependency files than the tree's. `manifests` names the ecosystems whose
 * packages the working tree lends to the copy, as in LOCK_FILES.
 */
export function findOtherDependencies(
  repo: Repo,
  { tree, installs: { inheritedFrom }, differences }: Subject,
  manifests: readonly string[],
): NoResultReason | undefined {
  if (inheritedFrom) {
    const theirPatches = entriesOf(join(inheritedFrom, 'patches')).map(({ name }) => `patches/${name}`);
    const paths = [...dependencyFilesIn(differences), ...theirPatches];
    const differing = changedRequirements(repo, tree, inheritedFrom, paths, ['package.json']);
    if (differing.length > 0) return reasons.inheritedDependencies(inheritedFrom, differing);
  }
  const { changed, untracked } = differences;
  // pnpm installs a `file:` or injected package as a snapshot of the working tree's folder.
  const snapshots = entriesOf(join(inheritedFrom ?? repo.root, 'node_modules/.pnpm'))
    .map(({ name }) => /(?:^|@)file\+([^_]+)/.exec(name)?.[1]?.replaceAll('+', '/'))
    .filter((folder) => folder !== undefined);
  const differing = [
    ...changedRequirements(repo, tree, repo.root, [...changed, ...untracked.filter(isPackagePatch)], manifests),
    ...[...changed, ...untracked].filter((path) => snapshots.some((folder) => isWithin(folder, path))),
  ];
  return differing.length > 0 ? reasons.otherDependencies(differing) : undefined;
}

/** The dependency files among `paths` that require other packages in `tree` than in `checkout`. */
function changedRequirements(
  repo: Repo,
  tree: string,
  checkout: string,
  paths: readonly string[],
  manifests: readonly string[],
): string[] {
  const manifestOf = (path: string) => {
    const name = posix.basename(path);
    return name === 'package.json' || isPackagePatch(path) ? 'package.json' : (LOCK_FILES.get(name) ?? '');
  };
  const candidates = [...new Set(paths)].filter((path) => manifests.includes(manifestOf(path)));
  const tested = readObjects(
    repo,
    candidates.map((path) => `${tree}:${path}`),
  );
  return candidates.filter((path, index) => {
    const installed = tryOrUndefined(() => readFileSync(join(checkout, path)));
    return requirementsIn(path, tested[index]?.content) !== requirementsIn(path, installed);
  });
}

/** A file that is missing, or a manifest that is broken, asks for nothing. */
function requirementsIn(path: string, content: Buffer | undefined): string {
  const text = content ? plainText(content) : '';
  if (posix.basename(path) !== 'package.json') return text;
  const manifest = tryOrUndefined(() => JSON.parse(text));
  return DEPENDENCY_FIELDS.map((field) => JSON.stringify(manifest?.[field]) ?? '').join('');
}
