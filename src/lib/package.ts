// The files of this package, wherever it is installed.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Language } from './locale.ts';
import { shellQuote } from './text.ts';

/** A file of this package. Sources and bundles both lie two folders below its root. */
export function packagePath(...segments: string[]): string {
  return join(import.meta.dirname, '../..', ...segments);
}

export function readTemplate(name: string, language: Language = 'en'): string {
  return readFileSync(packagePath('templates', language === 'en' ? '' : language, name), 'utf8');
}

export function packageVersion(): string {
  return JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;
}

/** Runs the installer of this very copy, so it needs neither a registry nor an earlier install. */
export const installerCommand = (): string => `node ${shellQuote(packagePath('bin/install-gates.js'))}`;
