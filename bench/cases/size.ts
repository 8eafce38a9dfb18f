import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Figure } from '../figure.ts';
import { gatedProject } from '../project.ts';

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];

export function size(): Figure[] {
  const modules = gatedProject().path('node_modules');
  const files = readdirSync(modules, { recursive: true, encoding: 'utf8' }).map((path) => join(modules, path));
  const bytes = files.reduce((sum, file) => sum + lstatSync(file).size, 0);
  // The packed copy's manifest is rewritten for packing, so the project's own is read too.
  const manifests = [
    ...files.filter((file) => file.endsWith('/package.json')),
    join(import.meta.dirname, '../../package.json'),
  ];
  const scripts = manifests
    .flatMap((file) => Object.keys(JSON.parse(readFileSync(file, 'utf8')).scripts ?? {}))
    .filter((name) => INSTALL_SCRIPTS.includes(name));
  return [
    { name: 'node_modules after the install', value: bytes / 1e6, unit: 'MB', must: 6 },
    { name: 'install scripts', value: scripts.length, unit: '', must: 0 },
  ];
}
