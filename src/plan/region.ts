import { withoutDecoration } from './inline.ts';
import type { EntryKind } from './plan.ts';
import { VAGUE } from './title-words.ts';
import type { Title } from './titles.ts';

/** The part of a plan that a heading, a label or a bullet governs. */
export interface Region {
  /** `detail` is what a plan says of one listed file. The others are as in `Title`. */
  role: 'outside' | 'changes' | 'list' | 'unsure' | 'detail' | 'forbidden' | 'aside' | 'excluded';
  title: string;
  /** Whether it is a file list or a part of one, so that its lines must be read or reported. */
  isListed: boolean;
  /** Whether its title calls the files important, and so may mean files to read as well. */
  isVague?: boolean;
  kind?: EntryKind;
  /** The folder that its paths start from. */
  folder?: string;
}

export const OUTSIDE: Region = { role: 'outside', title: '', isListed: false };

export const grants = ({ role }: Region): boolean => role === 'list' || role === 'unsure';
export const denies = ({ role }: Region): boolean => role === 'forbidden' || role === 'excluded';

// As in "Files to create (all in `src/ui/`)".
const BASE_FOLDER = /\((?:all )?(?:in|under|relative to) `([\w.-][\w./-]*\/)`\)/i;

/** The region below a title that stands in `outer`. */
export function enter(outer: Region, { role, kind }: Title, text: string): Region {
  const title = withoutDecoration(text.slice(0, 80)).replace(/[:：]$/, '');
  const { isListed } = outer;
  if (role === 'forbidden') return { role, title, isListed: isListed || /files|paths|touch|ファイル|触/i.test(title) };
  // The "Technical notes" of a story often hold its only list.
  if (role === 'files' && outer.role === 'aside' && !isListed && /\bnotes$/i.test(outer.title)) {
    return { role: 'unsure', title, isListed: true };
  }
  const isOverruled = role === 'list' ? denies(outer) : role === 'files' && (denies(outer) || outer.role === 'aside');
  if (isOverruled) return { ...outer, isListed: true };
  if (denies(outer) || (outer.role === 'detail' && role === 'aside')) return outer;
  if (role === 'excluded' || role === 'aside') return { role, title, isListed };
  if (role === 'topic' && grants(outer)) return { role: 'aside', title, isListed };
  if (role === 'list') return { role, title, isListed: true, kind, folder: BASE_FOLDER.exec(text.slice(0, 300))?.[1] };
  if (outer.role === 'aside') return outer;
  if (role === 'files') {
    return { role: 'list', title, isListed: true, kind: outer.kind, isVague: outer.isVague || VAGUE.test(title) };
  }
  if (role === 'unsure' || (role === 'doubt' && grants(outer))) return { role: 'unsure', title, isListed: true };
  if (grants(outer)) return kind ? { ...outer, kind, ...(role === 'group' && { role: 'list' }) } : outer;
  return role === 'changes' && !isListed ? { role, title, isListed } : outer;
}
