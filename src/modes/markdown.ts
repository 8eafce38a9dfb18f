// Builds the Markdown documents that the modes print: handoff facts, review prompts and context.

import { printable } from '../lib/text.ts';
import { markdownCode } from '../output/markdown.ts';

export function section(heading: string, parts: readonly (string | undefined)[], whenEmpty = 'None.'): string {
  return `## ${heading}\n\n${parts.filter(Boolean).join('\n\n') || whenEmpty}`;
}

export const bullets = (lines: readonly string[]): string => lines.map((line) => `- ${line}`).join('\n');

export function fileBullets(files: readonly { kind: string; path: string; reason?: string }[]): string {
  return bullets(
    files.map(({ kind, path, reason }) => `${kind}: ${markdownCode(path)}${reason ? ` — ${printable(reason)}` : ''}`),
  );
}

/** For a terminal or an agent: lines and tabs stay, and other control characters are escaped. */
export const documentOf = (parts: readonly string[]): string =>
  parts.join('\n\n').replace(/[^\t\n]+/g, (run) => printable(run.replace(/\r$/, '')));
