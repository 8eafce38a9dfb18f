// Reads a commit message: its subject, and what its trailers claim.
import type { AuditedEvidence } from '../findings/json/audit.ts';
import {
  EARLIER_EVIDENCE_KEY,
  EVIDENCE_KEY,
  evidenceState,
  PENDING_KEY,
  PLAN_KEY,
  parseEvidence,
  pendingCheck,
} from '../records/trailers.ts';
import { detached } from './history/commit.ts';

export interface Claims {
  evidence: readonly AuditedEvidence[];
  plans: readonly string[];
  /** The values of its trailers about earlier commits. */
  earlier: readonly string[];
  /** The checks that were still running on this commit's tree when it was made. */
  pending: readonly string[];
  /** The evidence about this commit's tree that a squash left in the body, outside the trailers. */
  squashed?: readonly AuditedEvidence[];
}

interface Trailer {
  /** In lower case. */
  key: string;
  value: string;
}

const TRAILER = /^([A-Za-z0-9-]+)[ \t]*:/;
const WRITTEN_BY_GIT = /^(Signed-off-by: |\(cherry picked from commit )/;
const SPACE_AT_LINE_END = /\n(?<=[ \t\r]\n)/;
const QUOTED_EVIDENCE = new RegExp(`^ {0,8}${EVIDENCE_KEY}:(.*)`, 'gm');
const TREE_AND_DURATION = / tree=([0-9a-f]{16})(?: ms=\d{1,15})?(?= )/g;
const LONGEST_QUOTE = 200;
const NO_CLAIMS: Claims = { evidence: [], plans: [], earlier: [], pending: [] };

/** Reads the messages of one history. */
export class MessageReader {
  /** Most commits differ from their neighbours only in the tree and duration of their trailers, so these parse once. */
  private readonly parsed = new Map<string, Claims>();

  read(stored: string, tree: string): { subject: string; claims: Claims } {
    const message = trimMessage(stored);
    const lineEnd = message.indexOf('\n');
    const subject = detached(lineEnd < 0 ? message : message.slice(0, lineEnd));
    const claims = this.claimsIn(lastParagraph(message), tree);
    if (claims.evidence.length > 0 || !message.includes(EVIDENCE_KEY)) return { subject, claims };
    const quoted = Array.from(message.matchAll(QUOTED_EVIDENCE), ([, value = '']) => evidenceOf(value, tree));
    const squashed = quoted.filter(({ state }) => state === 'passed' || state === 'failed');
    return { subject, claims: { ...claims, squashed } };
  }

  private claimsIn(paragraph: string, tree: string): Claims {
    if (!/gate-/i.test(paragraph)) return NO_CLAIMS;
    const key = paragraph.replace(TREE_AND_DURATION, (whole, digits) => (tree.startsWith(digits) ? '\0' : whole));
    const known = this.parsed.get(key);
    if (known) return known;
    const claims = parseClaims(detached(paragraph), tree);
    // With any other tree in it, the same text means something else on another commit.
    if (!key.includes('tree=') && claims.earlier.length === 0) this.parsed.set(detached(key), claims);
    return claims;
  }
}

function parseClaims(paragraph: string, tree: string): Claims {
  const trailers = trailersOf(paragraph);
  const valuesOf = (name: string) => trailers.filter(({ key }) => key === name.toLowerCase()).map(({ value }) => value);
  return {
    evidence: valuesOf(EVIDENCE_KEY).map((value) => evidenceOf(value, tree)),
    plans: [...new Set(valuesOf(PLAN_KEY))],
    earlier: valuesOf(EARLIER_EVIDENCE_KEY),
    pending: valuesOf(PENDING_KEY)
      .map((value) => pendingCheck(value, tree))
      .filter((name) => name !== undefined),
  };
}

export function evidenceOf(value: string, tree: string): AuditedEvidence {
  const claim = parseEvidence(value);
  if (!claim) return { state: 'malformed', text: value.slice(0, LONGEST_QUOTE) };
  const { check, exit, tests, skipped, how, cmd } = claim;
  return { check, exit, state: evidenceState(claim, tree), tests, skipped, how, cmd };
}

/** A message with no blank lines around it and no spaces at the ends of its lines, as `git commit` leaves it. */
export function trimMessage(message: string): string {
  if (!SPACE_AT_LINE_END.test(message)) return message.trim();
  const lines = message.split('\n').map((line) => line.trimEnd());
  return lines.join('\n').trim();
}

/** The only place where trailers can be. The first paragraph never is one. */
export function lastParagraph(tidied: string): string {
  const start = tidied.lastIndexOf('\n\n');
  return start < 0 ? '' : tidied.slice(start + 2);
}

/**
 * Git's default rule, kept here so that neither a setting nor the engine changes what is read: a paragraph holds
 * trailers if it has nothing else, or if a quarter of it is trailers and git wrote one of them.
 */
export function trailersOf(paragraph: string): Trailer[] {
  const lines = paragraph.split('\n');
  const trailers: Trailer[] = [];
  let open: Trailer | undefined;
  let prose = 0;
  for (const line of lines) {
    const [opening, key = ''] = TRAILER.exec(line) ?? [];
    if (opening || WRITTEN_BY_GIT.test(line)) {
      open = { key: key.toLowerCase(), value: line.slice(opening?.length).trim() };
      trailers.push(open);
    } else if (open && /^[ \t]/.test(line)) {
      open.value += ` ${line.trim()}`;
    } else {
      open = undefined;
      if (!line.startsWith('#')) prose += 1;
    }
  }
  const hasEnoughTrailers = trailers.length * 3 >= prose && lines.some((line) => WRITTEN_BY_GIT.test(line));
  return prose === 0 || hasEnoughTrailers ? trailers : [];
}
