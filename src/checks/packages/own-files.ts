// `pip install .` copies the project's own files into a virtual environment, and tests then load those. This finds them.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Differences } from '../../git/worktree.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { textOrEmpty } from '../../lib/files.ts';
import { groupBy, mostCommon } from '../../lib/grouping.ts';
import { realPath, withSlashes } from '../../lib/platform.ts';
import type { Checkouts } from '../isolation/checkouts.ts';
import { type Distribution, distributionsIn, recordOf } from './python.ts';

export interface OwnFile {
  venv: string;
  /** From the environment's folder. */
  installed: string;
  /** The tracked file that it was copied from. */
  source: string;
}

export function findOwnFiles(venv: string, checkouts: Checkouts, { findTracked }: Differences): OwnFile[] {
  return distributionsIn(venv).flatMap((distribution) => {
    const project = projectOf(distribution, checkouts);
    if (project === undefined) return [];
    const tracked = findTracked('').filter((path) => path.startsWith(project));
    return withSources(distribution, tracked).map(({ path, source }) => ({
      venv,
      installed: relative(venv, path),
      source,
    }));
  });
}

/** The start of the tracked paths that a distribution was built from, if it is a copy of this project's. */
function projectOf({ info }: Distribution, checkouts: Checkouts): string | undefined {
  const text = textOrEmpty(join(info, 'direct_url.json'));
  const origin = text && tryOrUndefined(() => JSON.parse(text));
  if (!origin?.dir_info || origin.dir_info.editable) return undefined;
  const folder = tryOrUndefined(() => realPath(fileURLToPath(origin.url)));
  const root = folder && checkouts.rootOf(folder);
  if (!root) return undefined;
  return folder === root ? '' : `${withSlashes(relative(root, folder))}/`;
}

/** The sources are in the folder that has most of the installed files, such as `src/`. */
function withSources(distribution: Distribution, tracked: readonly string[]) {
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

/** The source's content in `root`, where the installed file has another. */
function newerContent(root: string, { venv, installed, source }: OwnFile): Buffer | undefined {
  const wanted = tryOrUndefined(() => readFileSync(join(root, source)));
  const present = tryOrUndefined(() => readFileSync(join(venv, installed)));
  return wanted && present && !wanted.equals(present) ? wanted : undefined;
}

export const isOutdated = (root: string, file: OwnFile): boolean => newerContent(root, file) !== undefined;

/** Gives a copy's environments the copy's code. `venvs` has their places by the original's. */
export function updateOwnFiles(folder: string, files: readonly OwnFile[], venvs: ReadonlyMap<string, string>): void {
  for (const file of files) {
    const venv = venvs.get(file.venv);
    const content = venv && newerContent(folder, { ...file, venv });
    if (!content) continue;
    const path = join(venv, file.installed);
    rmSync(path);
    writeFileSync(path, content);
    // Python takes bytecode for current if the source has the same size and was written in the same second.
    rmSync(join(dirname(path), '__pycache__'), { recursive: true, force: true });
  }
}
