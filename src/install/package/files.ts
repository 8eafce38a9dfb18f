// Copies and packs the built package.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { git, gitBytes } from '../../git/run.ts';
import { replaceFolder, withTempFolder } from '../../lib/files.ts';

export const PACKAGE_NAME = 'install-gates';

export interface Tarball {
  /** It changes with the content, so that no lock file or cache can hold an older one under the same name. */
  name: string;
  content: Buffer;
}

export const isPackage = (folder: string): boolean =>
  ['bin/dispatch.sh', 'dist'].every((entry) => existsSync(join(folder, entry)));

/**
 * Copies what a published package holds, replacing `to` only once the copy is complete.
 * markdownlint's globs reach a copy under .git/, which is why templates/ has a config that turns it off.
 */
export function copyPackage(from: string, to: string): void {
  replaceFolder(to, (draft) => writePackage(from, draft));
}

function writePackage(from: string, draft: string): void {
  // Scripts and dev dependencies build the package; a copy is built already.
  const { scripts, devDependencies, ...manifest } = JSON.parse(readFileSync(join(from, 'package.json'), 'utf8'));
  for (const entry of [...manifest.files, 'LICENSE']) {
    if (existsSync(join(from, entry))) cpSync(join(from, entry), join(draft, entry), { recursive: true });
  }
  for (const script of readdirSync(join(draft, 'bin'))) chmodSync(join(draft, 'bin', script), 0o755);
  writeFileSync(join(draft, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}

/** Packs with git rather than `npm pack`, which may be absent and would run the package's build. */
export function packPackage(from: string): Tarball {
  return withTempFolder('pack', (root) => {
    copyPackage(from, join(root, 'package'));
    // The user's settings for line endings and filters must not reach the archive.
    const gitVariables = Object.keys(process.env).filter((name) => name.startsWith('GIT_'));
    const env = Object.fromEntries(gitVariables.map((name) => [name, undefined]));
    const scratch = { root, env: { ...env, GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' } };
    git(scratch, ['init', '--quiet', '--template=']);
    git(scratch, ['config', 'core.attributesFile', '/dev/null']);
    const manifestFile = join(root, 'package/package.json');
    const manifest = JSON.parse(readFileSync(manifestFile, 'utf8'));
    const treeWith = (version: string) => {
      writeFileSync(manifestFile, `${JSON.stringify({ ...manifest, version }, null, 2)}\n`);
      git(scratch, ['add', '--force', '--chmod=-x', '.']);
      git(scratch, ['add', '--force', '--chmod=+x', 'package/bin']);
      return git(scratch, ['write-tree']);
    };
    // npm keeps an installed package that has the version it wants, so each build has a version of its own.
    const [release] = manifest.version.split('+');
    const tree = treeWith(`${release}+${treeWith(release).slice(0, 8)}`);
    return { name: tarballName(tree), content: gitBytes(scratch, ['archive', '--format=tgz', '-9', tree]) };
  });
}

/** Compares only the command line's bundle, since that includes the code of every gate. */
export function isSameBuild(one: string, other: string): boolean {
  return readFileSync(join(one, 'dist/cli/main.cjs')).equals(readFileSync(join(other, 'dist/cli/main.cjs')));
}

export const tarballName = (hash: string): string => `${PACKAGE_NAME}-${hash.slice(0, 8)}.tgz`;

export const isTarballName = (name: string): boolean => /^install-gates-[0-9a-f]{8}\.tgz$/.test(name);
