// Takes the committed patches out of an installed file again, to show whether anything else has changed in it.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { tryOrUndefined } from '../../lib/error.ts';
import { library } from '../../lib/library.ts';
import { withSlashes } from '../../lib/platform.ts';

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
