// `pip install .` copies the project's own files into a virtual environment, and tests then load those. This finds them.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Differences } from '../../git/worktree.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { textOrEmpty, tryLstat } from '../../lib/files.ts';
import { groupBy, mostCommon } from '../../lib/grouping.ts';
import { library } from '../../lib/library.ts';
import { isWithin, realPath, withSlashes } from '../../lib/platform.ts';
import type { Checkouts } from '../isolation/checkouts.ts';
import { type Distribution, distributionsIn, isFromConda, plainName, recordOf } from './python.ts';

export interface OwnFile {
  venv: string;
  /** From the environment's folder. */
  installed: string;
  /** The tracked file that it was copied from. */
  source: string;
}

/** Where an installed copy of this project came from. */
export interface Origin {
  /** The start of the tracked paths that it was built from. */
  project: string;
  /** The checkout, unless it came from an archive or from a folder that is no checkout now. */
  root?: string;
  /** When the archive was made. */
  packedAt?: number;
  /** The commit, if it came from a git URL. */
  commit?: string;
}

type Project = { checkouts: Checkouts; differences: Differences };

export function findOwnFiles(venv: string, project: Project, folder: string): OwnFile[] {
  return distributionsIn(venv).flatMap((distribution) => {
    const origin = originOf(distribution, project, folder);
    if (!origin?.root) return [];
    const tracked = project.differences.findTracked('').filter((path) => path.startsWith(origin.project));
    return withSources(distribution, tracked).map(({ path, source }) => ({
      venv,
      installed: relative(venv, path),
      source,
    }));
  });
}

/** Undefined for an editable install and for any other package. `tested` is a folder with the project's files. */
export function originOf(distribution: Distribution, project: Project, tested: string): Origin | undefined {
  const { name, info } = distribution;
  const text = textOrEmpty(join(info, 'direct_url.json'));
  const direct = text && tryOrUndefined(() => JSON.parse(text));
  if (!direct || direct.dir_info?.editable) return undefined;
  const commit = /^[\da-f]+$/.exec(direct.vcs_info?.commit_id ?? '')?.[0];
  const path = commit ? undefined : tryOrUndefined(() => realPath(fileURLToPath(direct.url)));
  if (!path && !commit) return undefined;
  const stats = path ? tryLstat(path) : undefined;
  const root = path && stats?.isDirectory() && (isWithin(tested, path) ? tested : project.checkouts.rootOf(path));
  if (root) return { root, project: path === root ? '' : `${withSlashes(relative(root, path))}/` };
  // conda's packages name the folder in which their makers built them.
  if (isFromConda(info)) return undefined;
  const manifests = project.differences.findTracked('pyproject\\.toml');
  const manifest = manifests.find((file) => nameIn(join(tested, file)) === plainName(name));
  const folder = manifest?.slice(0, -'pyproject.toml'.length) ?? projectByFiles(distribution, project);
  const packedAt = stats?.isFile() ? stats.mtimeMs : undefined;
  return folder === undefined ? undefined : { project: folder, packedAt, commit };
}

/** The folder of the setuptools project that has most of the installed modules. A vendored package is in none. */
function projectByFiles(distribution: Distribution, { differences }: Project): string | undefined {
  const setups = differences.findTracked('setup\\.(py|cfg)');
  if (setups.length === 0) return undefined;
  const isModule = ({ path }: { path: string }) => path.endsWith('.py') && !path.endsWith('__init__.py');
  const shared = withSources(distribution, differences.findTracked('')).filter(isModule);
  if (shared.length * 2 <= recordOf(distribution).filter(isModule).length) return undefined;
  const folders = setups.map((file) => file.replace(/[^/]+$/, ''));
  return folders.find((folder) => [folder, `${folder}src/`].includes(shared[0]?.folder ?? ''));
}

function nameIn(manifest: string): string | undefined {
  type Named = { name: string };
  return tryOrUndefined(() => {
    const settings = library('smol-toml').parse(textOrEmpty(manifest));
    return plainName((settings.project as Named)?.name ?? (settings.tool as { poetry: Named }).poetry.name);
  });
}

/** The sources are in the folder that has most of the installed files, such as `src/`. */
export function withSources(distribution: Distribution, tracked: readonly string[]) {
  const byName = groupBy(tracked, (path) => posix.basename(path));
  const candidates = recordOf(distribution).flatMap(({ path }) => {
    const ending = withSlashes(relative(distribution.site, path));
    const namesakes = byName.get(posix.basename(ending)) ?? [];
    const sources = namesakes.filter((source) => `/${source}`.endsWith(`/${ending}`));
    return sources.map((source) => ({ path, source, folder: source.slice(0, -ending.length) }));
  });
  // The shortest name wins a tie.
  candidates.sort((a, b) => b.folder.length - a.folder.length);
  const likeliest = mostCommon(candidates, ({ folder }) => folder);
  return candidates.filter(({ folder }) => folder === likeliest?.folder);
}

/** Whether both files can be read, and have other bytes. */
export const differ = (one: string, other: string): boolean =>
  tryOrUndefined(() => !readFileSync(one).equals(readFileSync(other))) ?? false;

export const isOutdated = (root: string, { venv, installed, source }: OwnFile): boolean =>
  differ(join(root, source), join(venv, installed));

/** Gives a copy's environments the copy's code. `venvs` has their places by the original's. */
export function updateOwnFiles(folder: string, files: readonly OwnFile[], venvs: ReadonlyMap<string, string>): void {
  for (const file of files) {
    const venv = venvs.get(file.venv);
    if (!venv || !isOutdated(folder, { ...file, venv })) continue;
    const path = join(venv, file.installed);
    rmSync(path);
    writeFileSync(path, readFileSync(join(folder, file.source)));
    // Python takes bytecode for current if the source has the same size and was written in the same second.
    rmSync(join(dirname(path), '__pycache__'), { recursive: true, force: true });
  }
}
