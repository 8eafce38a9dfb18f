// Finds the patches that an install applies, and takes them out of a file again to show what else has changed in it.
import { readFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { readObjects } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { library } from '../../lib/library.ts';
import { withSlashes } from '../../lib/platform.ts';
import { plainText } from '../../lib/text.ts';

/** The part of a patch that is about one file. */
export interface FilePatch {
  /** The patch's file name, which has the package's name in it. */
  name: string;
  /** From the project's folder or from the package's, with a leading slash. */
  target: string;
  /** In Latin-1, which keeps every byte. */
  text: string;
}

/** A file before a patch, and the start of the git id that the patch gives for it. */
export interface Unpatched {
  bytes: Buffer;
  id?: string;
}

const INSTALL_STEPS = ['preinstall', 'install', 'postinstall', 'preprepare', 'prepare', 'postprepare'];
/** Most install scripts do something else, such as arming git hooks. */
const PATCHING = /\bpatch|Patch/;

const wordsIn = (command: unknown): string[] => String(command ?? '').match(/[\w:./@-]+/g) ?? [];

interface Project {
  tree: string;
  isTracked(path: string): boolean;
  /** Those that have a package.json. */
  folders: readonly string[];
  setup: string | null;
}

/** The patches that a fresh install of the tree would apply. */
export function appliedPatches(
  repo: Repo,
  { tree, isTracked, folders, setup }: Project,
  patches: readonly string[],
): readonly string[] {
  const read = (paths: string[]) => {
    const names = paths.map((path) => `${tree}:${path}`);
    return readObjects(repo, names).map((file) => (file ? plainText(file.content) : ''));
  };

  function patchesAtInstall(folder: string, manifest = ''): boolean {
    const scripts: Record<string, string> = tryOrUndefined(() => JSON.parse(manifest).scripts) ?? {};
    const words = new Set([...INSTALL_STEPS, ...wordsIn(setup)]);
    // A set's loop also visits what is added to it, and so follows one script into the next.
    for (const word of words) for (const next of wordsIn(scripts[word])) words.add(next);
    const files = [...words].map((word) => posix.join(folder, word)).filter(isTracked);
    return [...words, ...read(files)].some((text) => PATCHING.test(text));
  }

  if (patches.length === 0) return [];
  const manifests = read(folders.map((folder) => posix.join(folder, 'package.json')));
  const workspaces = read(folders.map((folder) => posix.join(folder, 'pnpm-workspace.yaml')));
  // pnpm, Yarn and Bun apply the patches that these name.
  const isNamed = (patch: string) => [...manifests, ...workspaces].some((text) => text.includes(basename(patch)));
  if (patches.every(isNamed)) return patches;
  const hasScript = folders.some((folder, index) => patchesAtInstall(folder, manifests[index]));
  return hasScript ? patches : patches.filter(isNamed);
}

/** In the order in which they are applied. */
export function readPatches(root: string, paths: readonly string[]): FilePatch[] {
  return paths.toSorted().flatMap((path) => {
    const whole = tryOrUndefined(() => readFileSync(join(root, path), 'latin1')) ?? '';
    const parts = whole.split(/^(?=diff --git )/m);
    return parts.map((text) => {
      const target = /^\+\+\+ b(\/[^\t\r\n]+)/m.exec(text)?.[1] ?? '';
      return { name: basename(path), target, text };
    });
  });
}

/** The file's earlier versions, latest first. A patch that does not fit may be for another version of the package. */
export function undoPatches(patches: readonly FilePatch[], folder: string, file: string, bytes: Buffer): Unpatched[] {
  const namesFile = ({ name, target }: FilePatch) =>
    name.includes(basename(folder)) && target !== '' && withSlashes(file).endsWith(target);
  const versions: Unpatched[] = [];
  for (const { text } of patches.filter(namesFile).reverse()) {
    const earlier = tryOrUndefined(() => undo(text, versions.at(-1)?.bytes ?? bytes));
    if (earlier) versions.push({ bytes: earlier, id: /^index ([\da-f]{7,})\.\./m.exec(text)?.[1] });
  }
  return versions;
}

function undo(text: string, bytes: Buffer): Buffer | undefined {
  const { applyPatch, parsePatch, reversePatch } = library('diff');
  const [patch] = reversePatch(parsePatch(text));
  // patch-package ignores the ends of lines too.
  const compareLine = (_number: number, line = '', _operation = '', wanted = '') => line.trimEnd() === wanted.trimEnd();
  const earlier = patch && applyPatch(bytes.toString('latin1'), patch, { compareLine });
  return typeof earlier === 'string' ? Buffer.from(earlier, 'latin1') : undefined;
}
