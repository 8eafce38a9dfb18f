// Decides what one line of a file list grants or forbids.
import { posix } from 'node:path';
import type { ListedPath, Listing } from './dialects/lines.ts';
import type { Region } from './dialects/regions.ts';
import type { WrittenPath } from './paths.ts';
import { type EntryKind, MAX_PATH_LENGTH } from './plan.ts';
import {
  braceExpander,
  type PathContext,
  pathResolver,
  type RepoFiles,
  type Resolution,
  type ResolvedPath,
} from './resolve.ts';
import { type Action, isCanonicalVerb } from './verbs.ts';

interface Granted extends ResolvedPath {
  kind: EntryKind | 'forbid';
  /**
   * Undefined for a normal entry. A `presumed` one depends on the rest of the plan; the other two become suggestions.
   */
  certainty?: 'presumed' | 'reference' | 'suggested' | undefined;
  /** Whether the path may start from a subfolder. In the canonical form it starts from the root. */
  mayBeRelative?: boolean;
  definitions?: string[] | undefined;
}

/** A granted or forbidden path, or why there is none. `kept` gives the paths that the line marks as unchanged. */
export type Grant = Granted | { why: string; kept?: () => string[] };

const REMOVES_PART =
  /^(?:remove|delete|drop|strip) (?!(?:the |this )?(?:entire|whole|file|it\b|completely|[(—–-]))|\(lines? \d/i;
const EXCEPTION = /\b(?:except|excluding|but not|other than|apart from)\b|以外|を除/i;

/** Makes a function that says what one line of a list grants or forbids. */
export function grantReader(root: string, files: RepoFiles) {
  const expand = braceExpander();
  const resolveOne = pathResolver(root, files);

  function resolve(written: WrittenPath, context: PathContext): Resolution[] {
    const paths = expand(written.path, written.form === 'quoted');
    if (written.path.length > MAX_PATH_LENGTH) return [{ why: `the path is over ${MAX_PATH_LENGTH} characters long` }];
    return paths.map((path) => resolveOne({ ...written, path }, context));
  }

  function rename(listed: ListedPath, target: WrittenPath, context: PathContext): Grant[] {
    const sources = resolve(listed, context);
    const [source] = sources;
    const from = source && 'path' in source ? source.path : '';
    const staysInFolder = !/[/\\]/.test(target.path) && target.form !== 'link';
    const movesIntoFolder = target.path.endsWith('/') && sources.length === 1 && !/\*|\/$/.test(from);
    const path = movesIntoFolder ? target.path + posix.basename(from) : target.path;
    const folder = staysInFolder ? `${posix.dirname(from)}/` : context.folder;
    const targets = resolve({ ...target, path }, { certainty: 'new', folder });
    const grants = [...withKind(sources, 'delete'), ...withKind(targets, 'add')];
    // Half a rename would grant a deletion that the plan does not ask for.
    const failure = grants.find((grant) => 'why' in grant);
    return failure ? [failure] : grants;
  }

  /** For paths that must not change: where a name fits several files, taking them all errs on the safe side. */
  function allCandidates(listed: ListedPath, context: PathContext): Resolution[] {
    const isKnown = context.folder || /[/*{]/.test(listed.path) || files.hasFile(listed.path);
    const duplicates = isKnown ? [] : files.named(listed.path);
    const spellings = duplicates.length > 1 && listed.form !== 'quoted' ? duplicates : [listed.path];
    return spellings.flatMap((path) => resolve({ ...listed, path }, context));
  }

  function grant(listed: ListedPath, region: Region, { label, paths, reason }: Listing): Grant[] {
    const { partial, renamedTo, form, isPresumed } = listed;
    const action = actionIn(region, listed);
    if (region.role === 'forbidden' || action === 'forbid') {
      return withKind(allCandidates(listed, region.isListed ? { certainty: 'file' } : {}), 'forbid');
    }
    if (/\/$|\*/.test(listed.path) && EXCEPTION.test(reason)) {
      return [{ why: `${listed.path} has an exception: move that to a list under "## Files not to change"` }];
    }
    const hasOwnVerb = label?.isMarked && label.action && label.role !== 'list';
    const followsPath = listed !== paths[0] && paths[0]?.path.includes('/');
    const mayBeShortened = form !== 'link' && (followsPath || (!hasOwnVerb && action !== 'add' && action !== 'delete'));
    const context: PathContext = { folder: region.folder, mayBeShortened };
    if ((hasOwnVerb && !mayBeShortened) || form === 'link') context.certainty = action === 'add' ? 'new' : 'file';
    if (action === 'keep') {
      const kept = () => allCandidates(listed, context).flatMap((each) => ('path' in each ? each.path : []));
      return [{ why: `${listed.path} is marked as unchanged or as a reference`, kept }];
    }
    if (action === 'refer') {
      const { definitions } = listed;
      return withKind(resolve(listed, context), 'any').map((each) => ({
        ...each,
        certainty: 'reference',
        definitions,
      }));
    }
    if (renamedTo) {
      const definitions = listed.definitions ?? renamedTo.definitions;
      const isNewName = (each: Grant) => 'kind' in each && each.kind === 'add';
      return rename(listed, renamedTo, context).map((each) => (isNewName(each) ? { ...each, definitions } : each));
    }
    if (action === 'rename') return [{ why: 'a rename needs both paths: write old → new' }];
    // Deleting `a.ts:10-20` does not delete the file.
    // The same may be true under "Files to delete" if the reason names a part: "a.ts — remove the old helper".
    const mayRemovePart = action === 'delete' && !listed.action && !partial && REMOVES_PART.test(reason);
    const kind = mayRemovePart ? 'any' : partial && action === 'delete' ? 'modify' : action;
    const isSuggested = mayRemovePart || (region.role === 'unsure' && !listed.action);
    const certainty = isSuggested ? 'suggested' : isPresumed ? 'presumed' : undefined;
    const isAnchored = form === 'quoted' || listed.path.startsWith('./') || isCanonicalVerb(label?.text);
    const details = { certainty, mayBeRelative: !isAnchored, definitions: listed.definitions } as const;
    return withKind(resolve(listed, context), kind).map((each) => ({ ...each, ...details }));
  }

  return (listing: Listing, region: Region): Grant[] => [
    ...listing.paths.flatMap((listed) => grant(listed, region, listing)),
    ...(listing.listsMore ? [{ why: 'only the start of this line is read: give each further file its own line' }] : []),
  ];
}

function actionIn({ kind = 'any' }: Region, { action }: ListedPath): Action {
  const isOverridden = action === 'refer' && (kind === 'add' || kind === 'delete');
  return !action || isOverridden ? kind : action;
}

function withKind(resolutions: Resolution[], kind: EntryKind | 'forbid'): Grant[] {
  return resolutions.map((resolution) => ('why' in resolution ? resolution : { ...resolution, kind }));
}
