// Which files make the gates work, and so need their own entry in a plan, and which files the installer writes.
import { basename } from 'node:path/posix';
import { CI_JOB_PATHS, LOCK_FILES, RECORD_FOLDERS } from '../config/paths.ts';
import { VENDORS } from '../vendors/index.ts';

const vendors = Object.values(VENDORS);

const PROTECTED = new Set([
  ...vendors.flatMap(({ settings, overrides }) => [settings, ...overrides]),
  ...CI_JOB_PATHS,
  // A file or a link with one of these names would replace the whole folder.
  ...['.gates', '.husky'],
]);

const EDITED_BY_INSTALLER = new Set([
  ...['.gitignore', '.gitattributes', '.gitlab-ci.yml', ...CI_JOB_PATHS],
  ...['.prettierignore', '.npmignore', 'biome.json', 'biome.jsonc', 'Cargo.toml', '.pre-commit-config.yaml'],
  ...vendors.flatMap(({ settings, instructions }) => [settings, ...instructions]),
]);

const SKILL_AND_ROLE_PREFIXES = vendors.flatMap(({ skillsFolder, roleFile }) => [
  `${skillsFolder}/gates-`,
  roleFile.replace(/\*.*/, 'gates-'),
]);

const WRITTEN_BY_INSTALLER = [
  /^\.husky\//,
  /(^|\/)(\.pnp\.(cjs|loader\.mjs)|\.yarnrc\.yml|\.yarn\/(cache\/[^/]+|install-state\.gz|plugins\/install-gates\.cjs))$/,
];

export const isAmongRecords = (path: string): boolean => RECORD_FOLDERS.some((folder) => path.startsWith(folder));

/** Letter case is ignored, as it is by the file systems of macOS and Windows. */
export function isProtected(path: string): boolean {
  const lower = path.toLowerCase();
  if (PROTECTED.has(lower)) return true;
  return /^\.(gates|husky)\//.test(lower) && !isAmongRecords(path);
}

/** What the install commit may hold with no plan. */
export function isInstallerFile(path: string): boolean {
  const name = basename(path);
  return (
    EDITED_BY_INSTALLER.has(path) ||
    (path.startsWith('.gates/') && !isAmongRecords(path)) ||
    SKILL_AND_ROLE_PREFIXES.some((prefix) => path.startsWith(prefix)) ||
    WRITTEN_BY_INSTALLER.some((pattern) => pattern.test(path)) ||
    (LOCK_FILES.get(name) ?? name) === 'package.json'
  );
}
