import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import spawn from 'cross-spawn';
import { copyEnvironment, IS_WINDOWS, launchFor } from '../../src/lib/platform.ts';

export const projectRoot = join(import.meta.dirname, '../..');

const sandbox = realpathSync.native(mkdtempSync(join(tmpdir(), 'gates-test-')));
process.on('exit', () => removeFolder(sandbox));

/** A run in the background may still be writing there. It ends once it sees that its repository has gone. */
export function removeFolder(folder: string, triesLeft = 50) {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    if (triesLeft === 0) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
    removeFolder(folder, triesLeft - 1);
  }
}

export function tempFolder(name = 'folder') {
  return mkdtempSync(join(sandbox, `${name}-`));
}

const home = tempFolder('home');
writeFileSync(
  join(home, '.gitconfig'),
  '[user]\nname = Test Author\nemail = author@example.test\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n',
);

/** The environment that the test run was started with, for tests that must reach a package registry. */
export const outerEnv = copyEnvironment();

const KEPT_VARIABLES = /^(LANG|LC_ALL|LANGUAGE|LOCPATH|SystemRoot|SystemDrive|ComSpec|PATHEXT|ProgramData)$/i;
// On Windows, this adds the sh, cp and grep that come with git.
const { PATH = '' } = launchFor('sh', [], outerEnv).env;
const temporary = tempFolder('tmp');
const foldersOnPath = PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));

// Replaced in place, so that source code called directly by a test is as isolated as a child process.
for (const name of Object.keys(process.env)) if (!KEPT_VARIABLES.test(name)) delete process.env[name];
Object.assign(process.env, {
  PATH: [dirname(process.execPath), ...foldersOnPath].join(delimiter),
  HOME: home,
  // As root, yarn 1 would share one cache between all runs, whatever HOME says.
  XDG_CACHE_HOME: join(home, '.cache'),
  TMPDIR: temporary,
  ...(IS_WINDOWS && { TEMP: temporary, TMP: temporary, USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home }),
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CEILING_DIRECTORIES: sandbox,
  npm_config_update_notifier: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
});

export interface Result {
  status: number | null;
  stdout: string;
  stderr: string;
  /** stdout, then stderr. */
  output: string;
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
}

export function run(program: string, args: string[], { cwd = home, env, input = '' }: RunOptions = {}): Result {
  const options = { cwd, env: { ...process.env, ...env }, input, encoding: 'utf8', maxBuffer: 1 << 28 } as const;
  const { status, stdout, stderr, error } = spawn.sync(program, args, options);
  if (error && !['EPIPE', 'EOF'].includes(error.code)) throw error;
  return { status, stdout, stderr, output: stdout + stderr };
}

/** Content by path; null deletes. */
export type Files = Record<string, string | Buffer | null>;

export function writeFiles(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(folder, path);
    if (content === null) {
      rmSync(file, { recursive: true });
    } else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }
}
