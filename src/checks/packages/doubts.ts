// Decides whether the installed dependencies are those that the tested tree asks for.
import { readFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { LOCK_FILES, MANIFESTS } from '../../config/paths.ts';
import { isPackagePatch } from '../../gates/affected.ts';
import { readObjects } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import type { Differences } from '../../git/worktree.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { entriesOf, textOrEmpty } from '../../lib/files.ts';
import { once } from '../../lib/grouping.ts';
import { isWithin } from '../../lib/platform.ts';
import { plainText } from '../../lib/text.ts';
import { type NoResultReason, reasons } from '../result.ts';
import { findEditedFiles } from './edits.ts';
import { type Installs, isVenv, OWN_PACKAGE, packagesIn, rangesIn, readManifest } from './installs.ts';
import { compareWithLocks, type Disagreement } from './lock-files.ts';
import { appliedPatches } from './patches.ts';

interface Subject {
  tree: string;
  differences: Differences;
  installs: Installs;
  disagreements: Disagreement[];
}

/** An untracked file or folder that the copy gets. */
export interface Extra {
  /** From the copy's root. */
  path: string;
  source: string;
}

/** Only a setup that installs the dependencies anew can lift it. */
export interface Doubt {
  reason: NoResultReason;
  /** The folders that the copy does not get. Never a virtual environment, as the check would find the original on PATH. */
  withheld: string[];
}

export const isModules = ({ path }: Extra): boolean => posix.basename(path) === 'node_modules';

const DEPENDENCY_FIELDS = [
  'dependencies',
  'devDependencies',
  'optionalDependencies',
  'overrides',
  'resolutions',
  'patchedDependencies',
  'pnpm',
];

const dependencyFilesIn = ({ findTracked }: Differences): string[] =>
  findTracked('(?:package\\.json|lock\\.json|shrinkwrap\\.json|lock\\.yaml|\\.lockb?|\\.patch|requirements\\.txt)');

export function findLockDisagreements(repo: Repo, differences: Differences, installs: Installs): Disagreement[] {
  const withLocks = compareWithLocks(repo, dependencyFilesIn(differences), {
    modulesRoot: installs.inheritedFrom ?? repo.root,
    venvRoot: repo.root,
    activeVenv: process.env.VIRTUAL_ENV,
  });
  // No install fills a node_modules that has no package.json beside it.
  const extraneous = differences.outside
    .filter((path) => path.endsWith('/node_modules') && !installs.packageFolders.includes(posix.dirname(path)))
    .flatMap((path) => packagesIn(join(repo.root, path)).map((each) => each.path));
  const undeclared = { lock: 'package.json', install: 'npm install', outdated: [], extraneous };
  return extraneous.length > 0 ? [...withLocks, undeclared] : withLocks;
}

/** A version or a range of them, unlike `file:../lib` or `workspace:*`. */
const REGISTRY_RANGE = /^(npm:|catalog:|[^:/.][^:/]*$)/;

/** Starts to look for packages that a fresh install would give other content. */
export async function findAlteredPackages(
  repo: Repo,
  { tree, installs, differences }: Subject,
  { isExcused, setup }: { isExcused(path: string): boolean; setup: string | null },
  isOver: () => boolean,
): Promise<NoResultReason | undefined> {
  const replacesDependency = ({ name, folder }: Installs['linkedOutside'][number]) =>
    name !== OWN_PACKAGE && REGISTRY_RANGE.test(rangesIn(readManifest(dirname(folder)))[name] ?? '');
  const linked = installs.linkedOutside.filter(replacesDependency).map(({ name }) => name);
  const unexcused = linked.filter((name) => !isExcused(`node_modules/${name}`));
  if (unexcused.length > 0) return reasons.linkedPackages(unexcused);

  const allTracked = once(() => new Set(differences.findTracked('')));
  const isTracked = (path: string) => allTracked().has(path);
  const committed = differences.findTracked('\\.patch').filter(isPackagePatch);
  const patches = appliedPatches(repo, { tree, isTracked, folders: installs.packageFolders, setup }, committed);
  const found = await findEditedFiles(repo, { installs, patches, isOver });
  // A test's fixture may have a node_modules of its own in git.
  const edited = found.filter((path) => !isExcused(path) && !isTracked(path));
  if (edited.length === 0) return undefined;

  const makesEdit = (patch: string) => edited.some((path) => textOrEmpty(join(repo.root, patch)).includes(path));
  const unapplied = committed.filter((patch) => !patches.includes(patch) && makesEdit(patch));
  if (unapplied.length === 0) return reasons.editedPackages(edited);
  return reasons.unappliedPatches(unapplied, readManifest(repo.root)?.scripts?.postinstall);
}

/** Why the dependencies that a copy would get are not the tree's. `differs`: the working tree has other code. */
export function doubtDependencies(
  repo: Repo,
  subject: Subject,
  extras: readonly Extra[],
  differs: boolean,
): Doubt | undefined {
  const { tree, installs, differences, disagreements } = subject;
  const edited = [...differences.changed, ...differences.untracked.filter(isPackagePatch)];
  const editedFor = (folders: readonly Extra[], manifests: readonly string[]) =>
    folders.length > 0 ? changedRequirements(repo, tree, repo.root, edited, manifests) : [];
  const doubt = (reason: NoResultReason, folders: readonly Extra[] = []) => ({
    reason,
    withheld: folders.map(({ path }) => path),
  });
  const modules = extras.filter(isModules);
  const venvs = extras.filter(({ source }) => isVenv(source));
  const otherFolders = extras.filter(
    (extra) => !isModules(extra) && !venvs.includes(extra) && entriesOf(extra.source).length > 0,
  );

  const inherited = doubtInherited(repo, subject);
  if (inherited) return doubt(inherited, modules);
  const forNode = [
    ...(installs.inheritedFrom ? [] : editedFor(modules, ['package.json'])),
    ...editedSnapshots(repo, subject),
  ];
  if (forNode.length > 0) return doubt(reasons.otherDependencies(forNode), modules);
  const forOthers = editedFor(otherFolders, [...MANIFESTS]);
  if (forOthers.length > 0) return doubt(reasons.otherDependencies(forOthers), otherFolders);
  const forPython = editedFor(venvs, ['pyproject.toml', 'Pipfile']);
  if (forPython.length > 0) return doubt(reasons.otherDependencies(forPython));
  const outdated = outdatedIn(disagreements);
  if (outdated) return doubt(outdated);
  const editable = installs.editables.find(({ venv, checkout }) => !venv && (checkout !== repo.root || differs));
  return editable && doubt(reasons.editableInstall(editable.file, editable.checkout));
}

/** Looks at what the setup did in the copy, since its command does not tell whether it installs anything. */
export function doubtAfterSetup(
  repo: Repo,
  subject: Subject,
  { reason, withheld }: Doubt,
  extras: readonly Extra[],
  folder: string,
) {
  const isInstalledAgain = (path: string) => packagesIn(join(folder, path)).length > 0;
  if (withheld.length > 0 && !withheld.some(isInstalledAgain)) return reason;
  const candidates = [...extras.map(({ path }) => path), '.venv', 'venv'];
  const activeVenv = candidates.map((path) => join(folder, path)).find(isVenv);
  const fixed = subject.installs.editables.filter(({ venv }) => !venv);
  if (!activeVenv && fixed.some(({ file, checkout }) => textOrEmpty(file).includes(checkout))) return reason;
  const places = { modulesRoot: folder, venvRoot: folder, activeVenv };
  return outdatedIn(compareWithLocks(repo, dependencyFilesIn(subject.differences), places));
}

/** For a worktree that uses the node_modules of a checkout with other dependency files. */
export function doubtInherited(repo: Repo, { tree, installs: { inheritedFrom }, differences }: Subject) {
  if (!inheritedFrom) return undefined;
  const theirPatches = entriesOf(join(inheritedFrom, 'patches')).map(({ name }) => `patches/${name}`);
  const paths = [...dependencyFilesIn(differences), ...theirPatches];
  const differing = changedRequirements(repo, tree, inheritedFrom, paths, ['package.json']);
  return differing.length > 0 ? reasons.inheritedDependencies(inheritedFrom, differing) : undefined;
}

function outdatedIn(disagreements: readonly Disagreement[]): NoResultReason | undefined {
  const found = disagreements.find(({ outdated }) => outdated.length > 0);
  return found && reasons.outdatedPackages(found.lock, found.outdated, found.install);
}

/** pnpm installs a `file:` or injected package as a snapshot of the working tree's folder. */
function editedSnapshots(repo: Repo, { installs, differences }: Subject): string[] {
  const folders = entriesOf(join(installs.inheritedFrom ?? repo.root, 'node_modules/.pnpm'))
    .map(({ name }) => /(?:^|@)file\+([^_]+)/.exec(name)?.[1]?.replaceAll('+', '/'))
    .filter((folder) => folder !== undefined);
  return [...differences.changed, ...differences.untracked].filter((path) =>
    folders.some((folder) => isWithin(folder, path)),
  );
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
