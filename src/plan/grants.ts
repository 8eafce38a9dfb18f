import { posix } from 'node:path';
import { braceExpander, MAX_PATH_LENGTH } from './braces.ts';
import type { ListedPath } from './listing.ts';
import type { EntryKind } from './plan.ts';
import type { Region } from './region.ts';
import type { RepoFiles } from './repo-files.ts';
import { pathResolver, type Resolution, type Setting } from './resolve.ts';
import type { WrittenPath } from './written.ts';

export type Grant = { kind: EntryKind | 'forbid'; path: string; resolvedFrom?: string } | { why: string };

/** Makes a function that says what one listed path grants or forbids. */
export function grantReader(root: string, files: RepoFiles) {
  const expand = braceExpander();
  const resolveOne = pathResolver(root, files);

  function resolve(written: WrittenPath, setting: Setting): Resolution[] {
    const paths = expand(written.path, written.form === 'quoted');
    if (written.path.length > MAX_PATH_LENGTH) return [{ why: `the path is over ${MAX_PATH_LENGTH} characters long` }];
    return paths.map((path) => resolveOne({ ...written, path }, setting));
  }

  function rename(listed: ListedPath, target: WrittenPath, setting: Setting): Grant[] {
    const sources = resolve(listed, setting);
    const [source] = sources;
    const from = source && 'path' in source ? source.path : '';
    const staysInFolder = !/[/\\]/.test(target.path) && target.form !== 'link';
    const movesIntoFolder = target.path.endsWith('/') && sources.length === 1 && !/\*|\/$/.test(from);
    const path = movesIntoFolder ? target.path + posix.basename(from) : target.path;
    const folder = staysInFolder ? `${posix.dirname(from)}/` : setting.folder;
    const targets = resolve({ ...target, path }, { verb: 'own add', folder });
    const grants = [...withKind(sources, 'delete'), ...withKind(targets, 'add')];
    // Half a rename would grant a deletion that the plan does not ask for.
    const failure = grants.find((grant) => 'why' in grant);
    return failure ? [failure] : grants;
  }

  return (listed: ListedPath, region: Region, hasOwnVerb: boolean): Grant[] => {
    const { action = region.kind ?? 'any', partial, renamedTo, form } = listed;
    const isExact = hasOwnVerb || form === 'link';
    const setting: Setting = { folder: region.folder, ...(isExact && { verb: action === 'add' ? 'own add' : 'own' }) };
    if (region.role === 'forbidden' || action === 'forbid') {
      const namesakes = /[/*{]/.test(listed.path) || files.hasFile(listed.path) ? [] : files.named(listed.path);
      // Where a name fits several files, forbidding them all errs on the safe side.
      const spellings = namesakes.length > 1 && form !== 'quoted' ? namesakes : [listed.path];
      return withKind(
        spellings.flatMap((path) => resolve({ ...listed, path }, region.isListed ? { verb: 'own' } : {})),
        'forbid',
      );
    }
    if (action === 'keep') return [{ why: `${listed.path} is marked as unchanged or as a reference` }];
    if (renamedTo) return rename(listed, renamedTo, setting);
    if (action === 'rename') return [{ why: 'a rename needs both paths: write old → new' }];
    // Deleting `a.ts:10-20` leaves the file.
    return withKind(resolve(listed, setting), partial && action === 'delete' ? 'modify' : action);
  };
}

function withKind(resolutions: Resolution[], kind: EntryKind | 'forbid'): Grant[] {
  return resolutions.map((resolution) => ('why' in resolution ? resolution : { ...resolution, kind }));
}
