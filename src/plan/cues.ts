// What a line says of the lines around it.
import type { Block } from './blocks.ts';
import { withoutDecoration } from './inline.ts';
import { isStep } from './listing.ts';
import { markOf } from './marks.ts';
import { isPutOff, isUnknown, readTitle, type Title } from './titles.ts';

const POINTS_BELOW = /\b(?:following|these|below)\b|以下|次の/i;

/** A line of text that heads what follows, as `**Files:**` does. */
function isLabel({ type, text }: Block): boolean {
  if (type !== 'text' || text.startsWith('>')) return false;
  if (/[:：](?:\*\*|__?|\*)?$|^\*\*[^*]+\*\*(?: ?[(（].*)?$/.test(text)) return true;
  const isPhrase = text.length < 30 && /\s|files|[^ -~]/i.test(text) && !/^no .*\.$/i.test(text);
  const announces = isPhrase || POINTS_BELOW.test(text);
  return announces && ['list', 'files', 'forbidden', 'excluded'].includes(readTitle(text).role);
}

/** A sentence between two runs of bullets may set the second apart: "The rest stays as it is." */
export function castsDoubt(
  { type, text, depth }: Block,
  previous: Block | undefined,
  next: Block | undefined,
): boolean {
  if (type !== 'text' || depth > 0 || next?.type !== 'item') return false;
  const isFirst = previous?.type === 'heading';
  return isFirst ? /^read\b/i.test(text) : ['doubt', 'forbidden', 'excluded'].includes(readTitle(text).role);
}

/** The first words below a file may be "No changes needed". */
export function isTakenBack(below: Block | undefined): boolean {
  if (!below || below.type === 'heading' || /[:：`/]/.test(below.text)) return false;
  return markOf(below.text, true) === 'keep' && !isLabel(below);
}

/** What a line with no paths announces, if it is a heading, a label, or a bullet with lines below it. */
export function titleOf(block: Block, hasChild: boolean, isFirstHeading: boolean): Title | undefined {
  const { type, text, depth } = block;
  if (!(type === 'heading' || (type === 'item' ? hasChild : isLabel(block)))) return undefined;
  // The name of a task or of the plan may hold any word.
  if (type === 'heading' && isStep(text)) return { role: isPutOff(text) ? 'excluded' : 'other' };
  const title = readTitle(text);
  const [, lastWords] = /\. ([\w ]{1,30}):$/.exec(text.slice(-40)) ?? [];
  // "Each needs a flag. Key files:" may be a list, but lies in an explanation.
  if (type === 'text' && isUnknown(title) && lastWords && /files/i.test(lastWords)) return { role: 'unsure' };
  if (isFirstHeading && depth === 1 && title.role !== 'list') return { role: 'other' };
  const isSentence =
    type !== 'heading' &&
    (withoutDecoration(text).replace(/ \(.*/, '').split(' ', 8).length > 6 || POINTS_BELOW.test(text));
  const isVague =
    isUnknown(title) && isSentence && !/chang|modif|updat|creat|edit|touch|\badd|変更|修正|作成|追加/i.test(text);
  return isVague ? { role: 'aside' } : title;
}

/** Whether a line with no paths parts the bullets above it from those below. */
export function endsBullets({ type, text, depth, isSpaced }: Block, previous: Block | undefined): boolean {
  if (type === 'item') return depth === 1 && (isStep(text) || (isSpaced === true && previous?.type !== 'text'));
  return depth === 0 && (type === 'text' || type === 'rule');
}
