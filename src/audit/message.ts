export interface Trailer {
  /** In lower case. */
  key: string;
  value: string;
}

const TRAILER = /^([A-Za-z0-9-]+)[ \t]*:/;
const WRITTEN_BY_GIT = /^(Signed-off-by: |\(cherry picked from commit )/;
const SPACE_AT_LINE_END = /\n(?<=[ \t\r]\n)/;

/** A message with no blank lines around it and no spaces at the ends of its lines, as `git commit` leaves it. */
export function tidy(message: string): string {
  if (!SPACE_AT_LINE_END.test(message)) return message.trim();
  const lines = message.split('\n').map((line) => line.trimEnd());
  return lines.join('\n').trim();
}

export function subjectOf(tidied: string): string {
  const end = tidied.indexOf('\n');
  return end < 0 ? tidied : tidied.slice(0, end);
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
  const isMostlyGits = trailers.length * 3 >= prose && lines.some((line) => WRITTEN_BY_GIT.test(line));
  return prose === 0 || isMostlyGits ? trailers : [];
}
