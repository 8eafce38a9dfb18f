// Keeps our marked block in an agent's instruction file, such as CLAUDE.md or AGENTS.md.

import { GatesError } from '../../lib/error.ts';
import type { Language } from '../../lib/locale.ts';
import { readTemplate } from '../../lib/package.ts';
import { lineEnding } from '../json-text.ts';

const BEGIN = '<!-- install-gates:begin (rewritten by the installer) -->';
const END = '<!-- install-gates:end -->';

/** Adds our block at the end, or updates it in place. */
export function withInstructions(
  text: string,
  name: string,
  plansFolder: string,
  language: Language = 'en',
  hasReviewers = false,
): string {
  const eol = lineEnding(text);
  const parts = textAroundBlock(text, name);
  const steps = readTemplate('agents/instructions.md', language).replace('{{plans}}', () => plansFolder);
  const section = hasReviewers ? `${steps}\n${readTemplate('agents/reviews.md', language)}` : steps;
  // Markdown linters want a file to start with a top-level heading.
  const body = (parts?.before ?? text) === '' ? section.replace(/^##/, '#') : section;
  const block = `${BEGIN}\n\n${body}\n${END}`.replaceAll('\n', eol);
  if (parts) return parts.before + block + parts.after;
  if (text === '') return block + eol;
  return text.endsWith('\n') ? text + eol + block + eol : text + eol + eol + block;
}

/** Our block in a file, if it has one. */
export function instructionsIn(text: string, name: string): string | undefined {
  const parts = textAroundBlock(text, name);
  return parts && text.slice(parts.before.length, text.length - parts.after.length);
}

export function withoutInstructions(text: string, name: string): string {
  const parts = textAroundBlock(text, name);
  if (!parts) return text;
  const { before, after } = parts;
  if (after === '') return before.replace(/(\r?\n){1,2}$/, '');
  return before.replace(/(?<=\n)\r?\n$/, '') + after.replace(/^\r?\n/, '');
}

function textAroundBlock(text: string, name: string): { before: string; after: string } | undefined {
  const start = text.indexOf(BEGIN);
  if (start < 0) return undefined;
  const end = text.indexOf(END, start);
  if (end >= 0) return { before: text.slice(0, start), after: text.slice(end + END.length) };
  throw new GatesError(`${name} has the start of the gates' block but not its end`, `Put this line back: ${END}`);
}
