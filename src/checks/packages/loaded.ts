// Judges the files that a check's Pythons loaded from site-packages, in whichever environment.
import { existsSync } from 'node:fs';
import { basename, dirname, join, posix, relative, sep } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { tryGit } from '../../git/run.ts';
import { isIgnored } from '../../git/worktree.ts';
import { textOrEmpty, tryLstat } from '../../lib/files.ts';
import { groupBy } from '../../lib/grouping.ts';
import { isWithin, realPath, withSlashes } from '../../lib/platform.ts';
import { isTestContent } from '../../lib/test-paths.ts';
import type { CopyRequest } from '../isolation/copy.ts';
import { type NoResultReason, reasons } from '../result.ts';
import { matcherOf } from '../stray-files.ts';
import { differ, type Origin, originOf, withSources } from './own-files.ts';
import { type Distribution, distributionsOf, editedFilesOf, recordOf, SITE } from './python.ts';
import { findReleasedFiles } from './releases.ts';

/** Of the rows of a RECORD. Reading them all in full is slow in a large environment. */
const FIRST_FOLDERS = /^[^/,\n]+/gm;
const EXTENSION_SOURCE = /\.([ch](pp|xx)?|cc|cu|pyx|px[di]|rs|f(90)?|go|zig)$/i;

/** `folder` has held the tested tree `since` that time. */
type Run = CopyRequest & { folder: string; since: number };

/** Why a pass that loaded these files is not about the tested tree, if it is not. */
export function findStaleImports(repo: Repo, run: Run, files: readonly string[]): NoResultReason | undefined {
  for (const [site, paths] of groupBy(files, (path) => SITE.exec(path)?.[0])) {
    if (!site) continue;
    const isExcused = matcherOf(run.isolate.ignore);
    const loaded = new Set(paths.filter((path) => !isExcused(withSlashes(relative(dirname(site), path)))));
    // findAlteredPackages looks at all of these.
    const isSearched = [run.folder, ...run.installs.venvs].some((folder) => isWithin(realPath(folder), realPath(site)));
    const packages = new Set([...loaded].map((path) => relative(site, path).split(sep)[0]));
    const isLoaded = ({ info }: Distribution) =>
      textOrEmpty(join(info, 'RECORD'))
        .match(FIRST_FOLDERS)
        ?.some((name) => packages.has(name));
    const distributions = distributionsOf(site).filter(isLoaded);
    const ofUnknownOrigin = new Set(loaded);
    for (const distribution of distributions) {
      const origin = originOf(distribution, run, run.folder);
      const outdated = origin ? outdatedFilesOf(repo, run, distribution, origin, loaded) : [];
      if (outdated.length > 0) return reasons.installedCopy(site, outdated);
      const edited = origin || isSearched ? [] : editedFilesOf(distribution, loaded);
      if (edited.length > 0) return reasons.editedPackages(edited);
      if (origin) for (const { path } of recordOf(distribution)) ofUnknownOrigin.delete(path);
    }
    const imports = { ...run, files, wasSource: (path: string) => wasSource(repo, path) };
    const released = findReleasedFiles(imports, site, [...ofUnknownOrigin], distributions);
    if (released.length > 0) return reasons.installedCopy(site, released);
  }
  return undefined;
}

/** The files of an installed copy of the project that an install from the tested tree would not give. */
function outdatedFilesOf(repo: Repo, run: Run, distribution: Distribution, origin: Origin, loaded: Set<string>) {
  const installed = recordOf(distribution).map(({ path }) => path);
  if (!installed.some((path) => loaded.has(path))) return [];
  const tracked = run.differences.findTracked('').filter((path) => path.startsWith(origin.project));
  const pairs = withSources(distribution, tracked);
  const sources = new Map(pairs.map(({ path, source }) => [path, source]));
  const folders = pairs[0] ? [pairs[0].folder] : [origin.project, `${origin.project}src/`];
  // A copy's environment names the copy, but was installed from the working tree.
  const builtFrom = origin.root && origin.root !== run.folder ? origin.root : repo.root;
  const edited = editedFilesOf(distribution);
  const nameOf = (path: string) => withSlashes(relative(distribution.site, path));
  const stemOf = (path: string) => basename(path).split('.')[0];

  const isOutdated = (path: string) => {
    const source = sources.get(path);
    if (source && !differ(path, join(run.folder, source))) return false;
    if (edited.includes(path)) return true;
    // A build may rewrite, generate or compile a file, so all that can be asked is whether its input has changed since.
    const builtAt = Math.min(tryLstat(path)?.mtimeMs ?? Infinity, origin.packedAt ?? Infinity);
    if (builtAt >= run.since && !origin.commit) return false;
    const isNewer = (input: string) =>
      (tryLstat(join(builtFrom, input))?.ctimeMs ?? Infinity) > builtAt ||
      differ(join(builtFrom, input), join(run.folder, input));
    const hasChanged = (input: string) =>
      origin.commit ? tryGit(repo, ['diff-tree', '-r', origin.commit, run.tree, '--', input]) !== '' : isNewer(input);
    if (source) return hasChanged(source);
    const isInput = (input: string) =>
      stemOf(input) === stemOf(path) || (/\.(so|pyd)$/.test(path) && EXTENSION_SOURCE.test(input));
    const inputs = tracked.filter((input) => isInput(input) && !isTestContent(input));
    return inputs.some(hasChanged) || folders.some((folder) => wasSource(repo, posix.join(folder, nameOf(path))));
  };
  // No import shows the use of a data file.
  const used = installed.filter((path) => loaded.has(path) || (sources.has(path) && !/\.pyi?$/.test(path)));
  return used.filter(isOutdated).map(nameOf);
}

/** Whether a path that the tested tree lacks was deleted or never added, rather than generated. */
function wasSource(repo: Repo, path: string): boolean {
  if (isIgnored(repo, path)) return false;
  return existsSync(join(repo.root, path)) || Boolean(tryGit(repo, ['rev-list', '-1', '--all', '--', path]));
}
