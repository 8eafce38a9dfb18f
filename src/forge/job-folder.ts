// What one step of a CI job leaves for the next. So only the first step, which runs none of the project's code, needs the token.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryOrUndefined } from '../lib/error.ts';

export function jobFolder(folder: string) {
  const readText = (name: string) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : '');
  const writeText = (name: string, text: string) => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  return {
    readText,
    writeText,
    read: <Value>(name: string): Value | undefined => tryOrUndefined(() => JSON.parse(readText(name))),
    write: (name: string, value: unknown) => writeText(name, JSON.stringify(value)),
  };
}

export type JobFolder = ReturnType<typeof jobFolder>;
