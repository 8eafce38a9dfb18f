import type { Texts } from './content.ts';

export const AUTHOR = 'Test Author <author@example.test>';

const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** One commit as `git fast-import` reads it. */
export function importedCommit(
  branch: string,
  message: string,
  files: Texts,
  seconds = Math.floor(Date.now() / 1000),
): string {
  const changes = Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
  return `commit refs/heads/${branch}\ncommitter ${AUTHOR} ${seconds} +0000\n${data(message)}${changes.join('')}`;
}
