import { posix } from 'node:path';
import type { RepoFiles } from './repo-files.ts';
import type { WrittenPath } from './written.ts';

export type Resolution = { path: string; resolvedFrom?: string } | { why: string };

export interface Setting {
  /** What the line's own verb, or a link, makes certain: that a bare name is a file, or even a new one. */
  certainty?: 'file' | 'new';
  /** Whether the writer may have left out the first folders, as is common in loose lists and after a full path. */
  mayBeShortened?: boolean | undefined;
  folder?: string | undefined;
}

const ABSOLUTE = /^(?:\/|[a-z]:\/)/i;
const URL_OR_ROUTE = /^[a-z][a-z+]+:\/\/|\/:\w|^[\w-]+\.(?:com|org|net|io)\/[^.]+$/i;
// As in `cart.h/.cpp` and `cart.xaml[.cs]`.
const TWO_FILES = /\w\.[a-z]{1,5}(?:\/\.[a-z]{1,4}|\[\.[a-z]+\])$/;
const PLACEHOLDER =
  /[<>…]|(?:^|\/)(?:\.{3,}(?:\/|$)|(?:exact\/)?path\/to\/)|^\$\{|^\{\{[^/]*\}\}$|^\[[^/\]]*\]$|^(?:TODO|x{3,})$/;

const withSlashes = (path: string) =>
  path.replaceAll('\\', '/').replace(/^\/?([a-z]):\//i, (_, drive) => `${drive.toLowerCase()}:/`);

/** Makes a function that turns a written path into one from the root, or says why it cannot. */
export function pathResolver(root: string, files: RepoFiles): (written: WrittenPath, setting: Setting) => Resolution {
  const rootPrefix = posix.join(withSlashes(root).normalize('NFC'), '/');
  // Where the author's checkout lay, as the plan's other absolute paths show.
  const authorRoots = new Set<string>();

  function resolveForeign(path: string, isNew: boolean): Resolution {
    const fits = endingsOf(path).filter(files.hasFile);
    const rootOf = (fit: string) => path.slice(0, -fit.length);
    const [fit, ...others] = fits.length > 1 ? fits.filter((each) => authorRoots.has(rootOf(each))) : fits;
    if (fits.length > 1 && (!fit || others.length > 0)) return ambiguous(path, fits);
    // A name alone is no proof for a file that is new, or one of the system's.
    const isNamesake =
      fit &&
      !fit.includes('/') &&
      !authorRoots.has(rootOf(fit)) &&
      (isNew || /^\/(?:etc|usr|var|tmp)\/[^/]+$/.test(path));
    if (!fit || isNamesake) return { why: `${path} lies outside this repo: write the path from the repo's root` };
    authorRoots.add(rootOf(fit));
    return { path: fit, resolvedFrom: path };
  }

  function resolveName(name: string, { certainty }: Setting): Resolution {
    if (certainty === 'new' || files.hasFile(name)) return { path: name };
    if (files.hasFolder(name)) return { path: `${name}/` };
    const [fit, ...others] = files.named(name);
    if (others.length > 0) return ambiguous(name, files.named(name));
    if (fit) return { path: fit, resolvedFrom: name };
    return certainty ? { path: name } : { why: `no file is named ${name}: write its path, or ./${name} for the root` };
  }

  function resolveShortened(path: string): Resolution | undefined {
    if (startsInRepo(path, files)) return undefined;
    const fits = files.named(posix.basename(path)).filter((file) => file.endsWith(`/${path}`));
    if (fits.length > 1) return ambiguous(path, fits);
    return fits[0] ? { path: fits[0], resolvedFrom: path } : undefined;
  }

  return (written, setting) => {
    if (written.form === 'quoted') return withinRepo(written.path.normalize('NFC'));
    const path = chooseSpelling(written, rootPrefix, files);
    const why = whyNoPath(path, files);
    if (why) return { why };
    if (ABSOLUTE.test(path)) {
      const absolute = posix.normalize(path);
      if (!absolute.startsWith(rootPrefix)) return resolveForeign(absolute, setting.certainty === 'new');
      const inside = withinRepo(absolute.slice(rootPrefix.length));
      return 'why' in inside ? inside : { ...inside, resolvedFrom: path };
    }
    const folder = setting.folder?.replace(/^\.\//, '');
    if (folder && !path.startsWith(folder) && !startsInRepo(path, files)) {
      const inside = withinRepo(folder + path);
      return 'why' in inside ? inside : { ...inside, resolvedFrom: path };
    }
    if (!/[/*]/.test(path)) return resolveName(path, setting);
    const inside = (setting.mayBeShortened && resolveShortened(path)) || withinRepo(path);
    const mayBeFolder = 'path' in inside && !/[.*][^/]*$|\/$/.test(inside.path);
    return mayBeFolder && files.hasFolder(inside.path) ? { path: `${inside.path}/` } : inside;
  };
}

function whyNoPath(path: string, files: RepoFiles): string | undefined {
  if (URL_OR_ROUTE.test(path)) return 'a URL or a route is not a file of this repo';
  if (PLACEHOLDER.test(path)) return `${path} is a placeholder: write the real path`;
  if (/^(?:[~@]|\$\w+)\/|\p{Cc}/u.test(path)) return `write ${path} as a path from the repo's root`;
  if (/[／＼．]/.test(path) && !files.hasFile(path)) return `${path} has a full-width slash or dot: type / and .`;
  if (TWO_FILES.test(path) && !files.hasFile(path)) return `${path} stands for several files: write each in full`;
  return undefined;
}

/** A link's target may depend on the author's machine or on the plan's folder. Its text then shows how much counts. */
function chooseSpelling({ path, label = '' }: WrittenPath, rootPrefix: string, files: RepoFiles): string {
  const [target, text] = [withSlashes(path), withSlashes(label)];
  const isUnsure =
    target.startsWith('../') || (ABSOLUTE.test(target) && text.includes('/') && !target.startsWith(rootPrefix));
  if (!isUnsure || !text || !target.endsWith(`/${text}`)) return target;
  const existing = endingsOf(target).find((ending) => ending.length >= text.length && files.hasFile(ending));
  const fromRoot = target.replace(/^(?:\.\.\/)+/, '');
  return existing ?? (startsInRepo(fromRoot, files) ? fromRoot : text);
}

const startsInRepo = (path: string, files: RepoFiles) =>
  path.includes('/') && files.hasFolder(path.split('/', 1)[0] ?? '');

function endingsOf(path: string): string[] {
  const segments = path.split('/');
  return segments.map((_, index) => segments.slice(index).join('/'));
}

function withinRepo(spelled: string): Resolution {
  const path = posix.normalize(spelled);
  if (/^(?:\/|\.\.(?:\/|$))/.test(path)) return { why: `${spelled} leaves the repo` };
  return /^\.\/?$/.test(path) ? { why: 'the whole repo is not a path: list files or folders' } : { path };
}

function ambiguous(name: string, fits: readonly string[]): Resolution {
  return {
    why: `${name} fits ${fits.length} files, such as ${fits[0]} and ${fits[1]}: write the path from the repo's root`,
  };
}
