// The paths of the files that the gates keep in a repository, and the names of well-known lock files.
export const CONFIG_PATH = '.gates/config.json';
export const SIGNERS_PATH = '.gates/allowed_signers';
export const APPROVALS_FOLDER = '.gates/approvals/';
export const REVIEWS_FOLDER = '.gates/reviews/';
export const HANDOFFS_FOLDER = '.gates/handoffs/';

/** Every kind of record, with its folder. For a new entry, the compiler asks for a schema in records/kinds.ts. */
export const RECORD_KINDS = { approval: APPROVALS_FOLDER, review: REVIEWS_FOLDER, handoff: HANDOFFS_FOLDER } as const;
export const RECORD_FOLDERS: string[] = Object.values(RECORD_KINDS);

/** The letters besides ASCII that an id may hold, as ranges of a character class: 々, kana with their marks, and kanji. */
export const JAPANESE_LETTERS = '\u3005\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff';
const RECORD_NAME = new RegExp(
  `^(?:[a-z0-9][a-z0-9-]*|\\d{4}-\\d\\d-\\d\\d-[a-z0-9${JAPANESE_LETTERS}-]+-[0-9a-f]{6})\\.json$`,
);

/** Whether a path is named like a record. Any other file in a record folder is an ordinary change. */
export function isRecordPath(path: string): boolean {
  return RECORD_FOLDERS.some((folder) => path.startsWith(folder) && RECORD_NAME.test(path.slice(folder.length)));
}

/** The file for the token of an approval at the agent's permission prompt, in a worktree's git folder. */
export const PROMPT_TOKEN_FILE = 'gates-prompt';

/** The failures in the background that nobody has been told of yet, in a worktree's git folder. */
export const BACKGROUND_FAILURES_FOLDER = 'gates-failures';

export const GITHUB_JOB_PATH = '.github/workflows/gates.yml';
export const GITHUB_STATUS_PATH = '.github/workflows/gates-status.yml';
export const GITHUB_ATTEST_PATH = '.github/workflows/gates-attest.yml';
export const GITLAB_JOB_PATH = '.gitlab/gates.yml';
export const CI_JOB_PATHS = [GITHUB_JOB_PATH, GITHUB_STATUS_PATH, GITHUB_ATTEST_PATH, GITLAB_JOB_PATH];

const LOCK_FILES_BY_MANIFEST: Record<string, string[]> = {
  'package.json': ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
  'Cargo.toml': ['Cargo.lock'],
  'go.mod': ['go.sum'],
  'pyproject.toml': ['poetry.lock', 'uv.lock', 'pdm.lock'],
  Pipfile: ['Pipfile.lock'],
  Gemfile: ['Gemfile.lock'],
  'composer.json': ['composer.lock'],
};

export const MANIFESTS: ReadonlySet<string> = new Set(Object.keys(LOCK_FILES_BY_MANIFEST));

/** The manifest's file name, by the lock file's. */
export const LOCK_FILES: ReadonlyMap<string, string> = new Map(
  Object.entries(LOCK_FILES_BY_MANIFEST).flatMap(([manifest, locks]) => locks.map((lock) => [lock, manifest] as const)),
);

/** From a yarn project's folder. */
export const YARN_PLUGIN_PATH = '.yarn/plugins/install-gates.cjs';
