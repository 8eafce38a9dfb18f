import { EVIDENCE_KEY, PLAN_KEY } from '../evidence/trailers.ts';

/** What a commit message claims. */
export interface Message {
  subject: string;
  /** The values of its trailers. */
  evidence: string[];
  plans: string[];
  /** The evidence of squashed commits, which is left in the middle of the body and is no trailer. */
  quotedEvidence: string[];
}

const TRAILER = /^([A-Za-z0-9-]+)[ \t]*:/;
const WRITTEN_BY_GIT = /^(Signed-off-by: |\(cherry picked from commit )/;
const QUOTED_EVIDENCE = new RegExp(`^ {0,8}${EVIDENCE_KEY}:(.*)`, 'gm');
const [EVIDENCE, PLAN] = [EVIDENCE_KEY.toLowerCase(), PLAN_KEY.toLowerCase()];

/** Follows git's default rules for trailers, so that neither a setting nor the engine changes what is read. */
export function readMessage(text: string): Message {
  const message: Message = { subject: text.slice(0, text.indexOf('\n')), evidence: [], plans: [], quotedEvidence: [] };
  if (!/^ *gate-/im.test(text)) return message;

  const paragraphStart = text.lastIndexOf('\n\n');
  const trailers = paragraphStart < 0 ? [] : trailersOf(text.slice(paragraphStart + 2, -1).split('\n'));
  for (const { key, value } of trailers) {
    if (key === EVIDENCE) message.evidence.push(value.trim());
    else if (key === PLAN) message.plans.push(value.trim());
  }
  if (message.evidence.length === 0) {
    message.quotedEvidence = Array.from(text.matchAll(QUOTED_EVIDENCE), ([, value = '']) => value);
  }
  return message;
}

/** A paragraph holds trailers if it has nothing else, or if a quarter of it is trailers and git wrote one of them. */
function trailersOf(lines: readonly string[]): { key: string; value: string }[] {
  const trailers: { key: string; value: string }[] = [];
  let open: { value: string } | undefined;
  let prose = 0;
  for (const line of lines) {
    const [opening, key] = TRAILER.exec(line) ?? [];
    if (opening || WRITTEN_BY_GIT.test(line)) {
      trailers.push({ key: key?.toLowerCase() ?? '', value: line.slice(opening?.length) });
      open = trailers.at(-1);
    } else if (open && /^[ \t]/.test(line)) {
      open.value += ` ${line.trim()}`;
    } else {
      open = undefined;
      if (!line.startsWith('#')) prose += 1;
    }
  }
  return prose === 0 || (trailers.length * 3 >= prose && lines.some((line) => WRITTEN_BY_GIT.test(line)))
    ? trailers
    : [];
}
